from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Tests that use it skip where it is absent."""
    if not SHARED.is_dir():
        pytest.skip("the shared folder is absent")
    return SHARED
