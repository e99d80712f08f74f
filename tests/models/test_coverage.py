import pytest

from tests.simulate import FITS, coverage


@pytest.mark.parametrize("weight", [0.2, 0.5, 0.85])
@pytest.mark.parametrize(("family", "method"), FITS)
def test_default_intervals_cover(con, family, method, weight):
    assert coverage(con, family, method, 5, weight)[0] >= 0.90
    for units in (10, 30, 100, 1000):
        share, width = coverage(con, family, method, units, weight)
        assert 0.92 <= share <= 0.98, units
    assert width <= 1.03 * coverage(con, family, method, 1000, weight, plug_in=True)[1]
