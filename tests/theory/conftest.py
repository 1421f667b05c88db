import numpy as np
import pytest
from scipy.optimize import brentq, fsolve, minimize_scalar
from scipy.special import entr, expit, log_ndtr, logit

STEP = 0.005
Z = np.arange(-2200, 2201) * STEP
WEIGHTS = STEP * np.exp(-Z * Z / 2) / np.sqrt(2 * np.pi)


def mean(values):
    return values @ WEIGHTS


def mills(u):
    return np.exp(-u * u / 2 - log_ndtr(-u)) / np.sqrt(2 * np.pi)


class Trapezoid:
    """The paper's formulas as printed (less the misprints), sharing no code with the library.

    It uses the trapezoid rule, and solves for α and q together.
    """

    def __init__(self, kappa, alpha=None):
        self.kappa = kappa

        def residuals(unknowns):
            self.settle(np.exp(unknowns[0]), expit(unknowns[1]))
            last = self.entropy if alpha is None else self.alpha - alpha
            return mean(np.tanh(self.h_dot) ** 2) - self.q, last

        rough = -0.6 / log_ndtr(-kappa) / (1 + 0.2 * kappa)
        share = (alpha or rough) / rough
        guess = [np.log(share * rough), logit(share * (0.53 + 0.15 * kappa))]
        root = fsolve(residuals, guess, xtol=1e-13, full_output=True)[0]
        assert np.abs(residuals(root)).max() < 1e-13

    def settle(self, alpha, q):
        self.alpha, self.q, self.b = alpha, q, 1 - q
        self.h_hat = np.sqrt(q) * Z
        self.u = (self.kappa - self.h_hat) / np.sqrt(self.b)
        self.F = mills(self.u) / np.sqrt(self.b)
        self.psi = alpha * mean(self.F**2)
        self.h_dot = np.sqrt(self.psi) * Z
        spins = mean(np.log(2 * np.cosh(self.h_dot))) - self.b * self.psi / 2
        self.entropy = spins + alpha * mean(log_ndtr(-self.u))

    def conditions(self):
        alpha, q, cosh2 = self.alpha, self.q, np.cosh(self.h_dot) ** 2
        slope = -mills(self.u) * (mills(self.u) - self.u) / self.b

        def g(z):
            return -slope / (1 + self.b * slope - mean(1 / (z + cosh2)) * slope)

        def composed(q):
            self.settle(alpha, q)
            return mean(np.tanh(self.h_dot) ** 2)

        z0 = brentq(lambda z: alpha * mean((z + cosh2) ** -2) * mean(g(z) ** 2) - 1, -0.99, 1)
        differences = [composed(q + h) - composed(q - h) for h in (1e-4, 2e-4)]
        self.settle(alpha, q)
        return {
            "contraction": (8 * differences[0] - differences[1]) / 12e-4,
            "entropy_slope": mean(log_ndtr(-self.u)),
            "r": alpha * mean(cosh2**-2) * mean(slope**2),
            "d0": alpha * mean(slope),
            "z0": z0,
            "m_z0": mean(1 / (z0 + cosh2)),
            "lambda0": z0 - alpha * mean(g(z0)) - alpha * mean(slope),
        }

    def S(self, lambda1, lambda2):
        """(7) as a function of s."""
        profile = np.tanh(lambda1 * self.h_dot + lambda2 * np.tanh(self.h_dot))
        entropy = mean(entr((1 + profile) / 2) + entr((1 - profile) / 2))
        a1, a2 = mean(self.h_dot * profile), mean(np.tanh(self.h_dot) * profile)
        U = self.kappa - a2 * self.h_hat / self.q - a1 * self.F / self.psi
        U /= np.sqrt(1 - a2**2 / self.q)
        return lambda s: (
            s * s * self.psi / 2 + entropy + self.alpha * mean(log_ndtr(-U - s * self.F))
        )

    def landscape(self, lambda1, lambda2):
        """S⋆ and S̄, with s kept below 100."""
        S = self.S(lambda1, lambda2)
        return minimize_scalar(S, bounds=(0, 100), options={"xatol": 1e-9}).fun, S(np.sqrt(self.b))


@pytest.fixture
def trapezoid():
    return Trapezoid
