"""The choices that define an experiment: model, disorder and margin."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Literal, get_args

from capacity.errors import InputError
from capacity.model.ensembles import ENSEMBLES, Ensemble

Model = Literal["halfspace", "symmetric"]
Kappa = float | str | Decimal

MODELS: tuple[Model, ...] = get_args(Model)
DISORDERS = tuple(ENSEMBLES)
MAX_DECIMAL_EXPONENT = 400


def parse_kappa(kappa: Kappa) -> Decimal:
    """κ as typed, in one canonical spelling: the float 0.1 and "0.10" both mean one tenth."""
    try:
        value = Decimal(str(kappa).replace("−", "-"))
    except InvalidOperation:
        raise InputError(f"kappa must be a decimal number such as 0.5, not {kappa!r}") from None
    if not value.is_finite():
        raise InputError(f"kappa must be finite, not {kappa}")
    if not value:
        return Decimal(0)
    if abs(value.adjusted()) > MAX_DECIMAL_EXPONENT:
        raise InputError(f"kappa's exponent must lie within ±{MAX_DECIMAL_EXPONENT}, not {kappa}")
    # Decimal.normalize would round to the context's precision.
    digits = f"{value:f}"
    return Decimal(digits.rstrip("0").rstrip(".") if "." in digits else digits)


def parse_model(model: str) -> Model:
    if model not in MODELS:
        raise InputError(f"model must be {' or '.join(MODELS)}, not {model!r}")
    return model


def parse_disorder(disorder: str) -> str:
    if disorder not in DISORDERS:
        raise InputError(f"disorder must be {' or '.join(DISORDERS)}, not {disorder!r}")
    return disorder


def least_field(kappa: Decimal, N: int, model: Model, scale: Fraction = Fraction(1)) -> int:
    """The integer b for which a row a = scale·g of integers is satisfied just when a·x ≥ b.

    The symmetric model also needs −a·x ≥ b.
    """
    margin = Fraction(kappa) * scale * (-1 if model == "symmetric" else 1)
    square = margin * margin * N
    root = math.isqrt(math.floor(square))
    return -root if margin < 0 else root + (root * root < square)


@dataclass(frozen=True, order=True)
class Experiment:
    """Trials may be pooled only when these three agree. `Experiment.of` checks users' values."""

    model: Model = "halfspace"
    disorder: str = "gaussian"
    kappa: Decimal = Decimal(0)

    @classmethod
    def of(
        cls, model: str = "halfspace", disorder: str = "gaussian", kappa: Kappa = 0
    ) -> "Experiment":
        """Checks the names of a `model` and a `disorder`, and takes `kappa` exactly as typed."""
        return cls(parse_model(model), parse_disorder(disorder), parse_kappa(kappa))

    def __str__(self) -> str:
        return f"{self.model} model, {self.disorder.capitalize()} rows, κ = {self.kappa}"

    @property
    def ensemble(self) -> Ensemble:
        return ENSEMBLES[self.disorder]

    def least_field(self, N: int, scale: Fraction = Fraction(1)) -> int:
        return least_field(self.kappa, N, self.model, scale)

    def pass_probability(self, N: int) -> float:
        """The chance p that one random row is satisfied by a given x, so E Z(M) = 2^N p^M."""
        return self.ensemble.pass_probability(self, N)
