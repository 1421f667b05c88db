"""Real and structured matrices. Each seed draws other classes, thresholds, shuffles and entries."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets

Matrix = NDArray[Any]
Named = Iterator[tuple[str, Matrix]]

# Most pairs of digits are separable, and so easy. Two in three are drawn from these harder ones.
CONFUSED_DIGITS = [(1, 8), (3, 8), (8, 9), (3, 9), (5, 9), (1, 9), (2, 8), (5, 8), (1, 2), (7, 9)]


def _labelled(X: Matrix, first_class: NDArray[np.bool_], random: np.random.Generator) -> Matrix:
    return random.permutation(np.where(first_class[:, None], X, -X))


def _with_bias(X: Matrix) -> Matrix:
    return np.column_stack([X, np.ones(len(X))])


def _digits(random: np.random.Generator) -> Named:
    pixels, digit = datasets.load_digits(return_X_y=True)
    for form in ["±1", "±1", "0/1", "raw", "centred"]:
        for bias, confused in [(False, True), (True, True), (bool(random.integers(2)), False)]:
            pairs = CONFUSED_DIGITS if confused else list(combinations(range(10), 2))
            pair, threshold = pairs[random.integers(len(pairs))], random.integers(4, 11)
            chosen = np.isin(digit, pair)
            X = pixels[chosen]
            forms = {"±1": np.where(X > threshold, 1.0, -1.0), "0/1": 1.0 * (X > threshold)}
            name = f"{form} over {threshold}" if form in forms else form
            X = (forms | {"raw": X, "centred": X - X.mean(axis=0)})[form]
            G = _labelled(_with_bias(X) if bias else X, digit[chosen] == pair[0], random)
            yield f"digits {pair[0]} and {pair[1]}, {name}{', bias' * bias}", G
    signs = np.where(pixels > 7, 1.0, -1.0)
    yield "digits even and odd, ±1 over 7", _labelled(signs, digit % 2 == 0, random)
    yield "digits low and high, 0/1 over 7", _labelled(1.0 * (signs > 0), digit < 5, random)


def _other_data(random: np.random.Generator) -> Named:
    X, y = datasets.load_breast_cancer(return_X_y=True)
    yield "breast cancer, raw, bias", _labelled(_with_bias(X), y == 0, random)
    yield "breast cancer, standardised", _labelled((X - X.mean(0)) / X.std(0), y == 0, random)
    terciles = np.hstack([np.where(X > q, 1.0, -1.0) for q in np.quantile(X, [1 / 3, 2 / 3], 0)])
    yield "breast cancer, ±1 at terciles", _labelled(terciles, y == 0, random)
    X, y = datasets.load_wine(return_X_y=True)
    quintiles = np.hstack([1.0 * (X > q) for q in np.quantile(X, [0.2, 0.4, 0.6, 0.8], 0)])
    yield "wine, 0/1 at quintiles, bias", _labelled(_with_bias(quintiles), y == 1, random)
    X, y = datasets.load_iris(return_X_y=True)
    yield "iris, centred, bias", _labelled(_with_bias(X - X.mean(0)), y == 2, random)
    X, y = datasets.load_diabetes(return_X_y=True)
    products = np.column_stack([X, *(10 * a * b for a, b in combinations(X.T, 2))])
    yield "diabetes, with products", _labelled(products, y > np.median(y), random)


def _synthetic(random: np.random.Generator) -> Named:
    normal = random.standard_normal
    yield "rank 5 and noise, N = 48", normal((150, 5)) @ normal((5, 48)) + 0.3 * normal((150, 48))
    factors = random.integers(-2, 3, (150, 12)), random.integers(-2, 3, (12, 56))
    yield "rank 12 in integers, N = 56", 1.0 * factors[0] @ factors[1]
    yield "mean 3, N = 48", (3 + normal((150, 48))) * random.choice([-1, 1], (150, 1))
    for N, entries, kind in [
        (96, 3, "±1"),
        (80, 7, "±1"),
        (96, 5, "Gaussian"),
        (64, 10, "Gaussian"),
    ]:
        G = normal((4 * N, N)) * random.permuted(
            np.tile(np.arange(N) < entries, (4 * N, 1)), axis=1
        )
        yield f"{entries} {kind} entries a row, N = {N}", np.sign(G) if kind == "±1" else G
    G = normal((150, 24))[:, random.integers(24, size=72)] * random.choice([-1, 1], 72)
    yield "24 columns repeated, N = 72", G
    G = normal((120, 40))[np.sort(random.integers(120, size=2000))]
    yield "120 rows repeated, N = 40", G * 2.0 ** random.integers(-3, 4, (2000, 1))
    G = normal((84, 28))
    G[:, :2] = 1e9 * np.sign(G[:, :2])
    yield "two columns of ±10⁹, N = 28", G
    G = normal((1110, 96))
    G[:1100] *= np.sign(G[:1100] @ random.choice([-1, 1], 96))[:, None]
    yield "1,100 rows of a teacher, then 10 others, N = 96", G


def matrices(seed: int) -> list[tuple[str, Matrix]]:
    random = np.random.default_rng(seed)
    return [*_digits(random), *_other_data(random), *_synthetic(random)]
