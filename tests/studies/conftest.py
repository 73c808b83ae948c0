import holoviews as hv
import pytest

import nirx


@pytest.fixture(scope="session")
def meat():
    return nirx.datasets.load("tecator")


@pytest.fixture(scope="session")
def corn(shared):
    """80 specimens, each on three instruments."""
    return nirx.read(shared / "data" / "corn.csv", unit="nm")


@pytest.fixture(scope="session")
def wines(shared):
    """37 specimens, each scanned three times."""
    return nirx.read(shared / "data" / "wines.csv", unit="cm-1")


@pytest.fixture
def says_simulated():
    """The answers that a report's tables, panels and summaries give, as a set."""

    def answers(report):
        titles = [hv.render(panel).title.text for panel in report.plot().values()]
        assert len(titles) == sum(map(len, report.figures.values()))
        texts = [table.to_csv() for table in report.tables.values()]
        return {"simulated" in text for text in (*titles, *texts, repr(report), report._repr_html_())}

    return answers
