import pytest


@pytest.fixture(autouse=True)
def _trials_share_their_bounds(remembered):
    pass
