import numpy as np
import pytest

from capacity import theory

# From a separate implementation, at each of these margins.
KAPPAS = (-0.5, 0, 0.5, 1)
REFERENCE = {
    "alpha_star": (1.6788411129170, 0.8330785997396, 0.4556645645424, 0.2707000922935),
    "q": (0.4737691795115, 0.5639490800846, 0.6384133319958, 0.6998846263062),
    "psi": (1.5459583612075, 2.5763513190757, 4.0832280874948, 6.2717331896324),
    "d0": (-1.4285390340, -1.1234203627, -0.9017167646, -0.7377754670),
    "contraction": (0.6663583731, 0.7435239880, 0.8097276565, 0.8627404712),
    "r": (0.5888325045, 0.5443598260, 0.4894806291, 0.4332857315),
    "z0": (-0.5392269665, -0.6693157475, -0.7903907943, -0.8761264948),
    "m_z0": (0.9167726825, 0.9309690245, 1.0147357544, 1.1428613650),
    "lambda0": (-0.1318318636, -0.1909966346, -0.2708555129, -0.3590164933),
    "C1": (-0.8718547485, -0.7178068197, -0.5917314177, -0.4882290855),
    "C2": (4.6492428312, 5.0500768133, 5.7780494142, 6.7910053385),
    "C3": (0.8540734304, 1.1438680439, 1.4267384739, 1.6934265192),
    "I1": (0.2525125584, 0.2475991730, 0.2300021368, 0.2064122995),
    "I2": (0.1814467946, 0.1699731677, 0.1526290811, 0.1336019247),
    "I3": (0.1362874443, 0.1233588483, 0.1080690514, 0.0929377134),
    "bar_11": (-0.0669685476, -0.0460236476, -0.0252300195, -0.0097109323),
    "bar_12": (-0.0437392002, -0.0261237374, -0.0107569191, -0.0002936412),
    "bar_22": (-0.0341569233, -0.0208017472, -0.0098851265, -0.0027039256),
    "star_11": (-0.1243229116, -0.1570777835, -0.1859091465, -0.2075928042),
    "star_12": (-0.0839480982, -0.1011191037, -0.1162357846, -0.1274950203),
    "star_22": (-0.0623458067, -0.0714464613, -0.0791274187, -0.0844708438),
    "bar_det": (0.0003743219, 0.0002749226, 0.0001336906, 0.0000261714),
}


@pytest.mark.parametrize(("column", "kappa"), list(enumerate(KAPPAS)))
def test_reference_values(column, kappa):
    result = theory.conditions(kappa)
    for name, row in REFERENCE.items():
        assert result.values[name] == pytest.approx(row[column], abs=1e-10), name
    assert all(verdict.holds for verdict in result.verdicts)
    assert bool(result.paper) == (kappa == 0)


def test_every_bound_of_the_paper_is_met():
    bounds = theory.conditions(0).paper
    assert len(bounds) == 17
    for bound in bounds:
        assert bound.inside
        # The paper's bounds are tight, so this also catches a sign or a digit copied wrongly.
        assert min(bound.value - bound.low, bound.high - bound.value) < 4e-6


@pytest.mark.parametrize("kappa", np.arange(-40, 41) / 20)
def test_whole_range_against_a_second_quadrature(kappa, trapezoid):
    other = trapezoid(kappa)
    expected = {"alpha_star": other.alpha, "q": other.q, "psi": other.psi, **other.conditions()}
    values = theory.conditions(kappa).values
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-10)


def test_a_condition_can_fail():
    failed = [verdict.quantity for verdict in theory.conditions(1.5).verdicts if not verdict.holds]
    assert failed == ["bar_eigenvalue"]
