"""The assignment can be solved with what the course teaches, and the lecturer's commands work."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import nirx

assignment = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "tutorials" / "assignment.py"))


@pytest.mark.parametrize("number", [0, 1, 2, 3, 6, 11, 20261234])
def test_the_lessons_find_the_answers(number):
    case = assignment.make_case(number)
    calibration, unknown, later = assignment.data(number)

    spiked = calibration.nir.snv().nir.pca(6).influence.q.idxmax().item()
    assert spiked == case.spiked

    cleaned = calibration.nir.exclude([spiked])
    held_out = cleaned.nir.snv().nir.pls(case.analyte).cv.predictions.to_dataframe()
    misses = (held_out.reference - held_out.predicted).abs().groupby(held_out.specimen).mean()
    swapped = sorted(misses.nlargest(2).index)
    assert swapped == case.swapped

    model = cleaned.nir.exclude(swapped).nir.snv().nir.pls(case.analyte)
    predicted = model.predict(unknown).to_dataframe()
    assert sorted(predicted.q.nlargest(len(case.adulterated)).index) == case.adulterated
    assert assignment.rmsep(case, predicted.predicted) < case.truth.std() / 3
    assert model.validate(later).table.passed["spectral outliers"] != case.has_aged


def test_each_number_has_its_own_data():
    first, again, other = (assignment.data(number)[0] for number in (1, 1, 2))
    assert first.identical(again)
    assert not np.allclose(first, other)


def test_files_give_nothing_away(tmp_path):
    assignment.main(["files", "80417263", str(tmp_path)])
    case, parts = assignment.make_case(80417263), assignment.data(str(tmp_path))
    assert all(part.identical(own) for part, own in zip(parts, case.spectra.values(), strict=True))
    labels = {"sample", "specimen", "wavelength"}
    assert [set(part.coords) - labels for part in parts] == [{case.analyte}, set(), {case.analyte}]
    assert not any(b"80417263" in file.read_bytes() for file in tmp_path.iterdir())


def test_marking_measures_the_error_on_genuine_deliveries(tmp_path, capsys):
    case, path = assignment.make_case(1), tmp_path / "predictions.csv"
    predicted = pd.concat([case.truth + 0.25, pd.Series(99.0, case.adulterated)])
    predicted.rename("predicted").rename_axis("sample").to_csv(path)
    assignment.main(["mark", "1", str(path)])
    lines = capsys.readouterr().out
    assert lines.endswith(" 0.250\n")
    assert case.spiked in lines


@pytest.mark.parametrize(
    ("text", "message"),
    [("sample,predicted\nU001,2\n", "No prediction for U002"), ("sample,fat\nU001,2\n", "needs the columns")],
)
def test_marking_refuses_an_incomplete_file(tmp_path, text, message):
    (tmp_path / "predictions.csv").write_text(text)
    with pytest.raises(nirx.NirxError, match=message):
        assignment.main(["mark", "1", str(tmp_path / "predictions.csv")])
