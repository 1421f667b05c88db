from decimal import Decimal

import numpy as np
import pytest

from capacity.engines.core._engine import supported_kernels


@pytest.fixture(params=supported_kernels())
def kernel(request, monkeypatch):
    monkeypatch.setenv("CAPACITY_KERNEL", request.param)
    return request.param


def _with_exact_ties(random, shape):
    """Full-precision entries that cancel in pairs, up to a last bit here and there."""
    G = random.standard_normal((shape[0], 2))[:, random.randint(2, size=shape[1])]
    G *= random.choice([-1, 1], shape)
    return np.where(random.rand(*shape) < 0.15, np.nextafter(G, np.inf), G)


def _with_blanks(random, shape):
    G = random.standard_normal(shape)
    G[random.rand(shape[0]) < 0.2] = 0
    G[:, random.rand(shape[1]) < 0.3] = 0
    return G


def _labelled_by_a_teacher(random, shape):
    G = random.standard_normal(shape)
    return G * np.sign(G @ random.choice([-1, 1], shape[1]))[:, None]


MATRICES = {
    "gaussian": lambda random, shape: random.standard_normal(shape),
    "signs": lambda random, shape: random.choice([-1, 1], shape),
    "small integers": lambda random, shape: random.randint(-2, 3, shape),
    "tenths": lambda random, shape: random.randint(-9, 10, shape).astype(object) * Decimal("0.1"),
    "float tenths": lambda random, shape: random.randint(-9, 10, shape) / 10,
    "last-bit ties": _with_exact_ties,
    "near ties": lambda random, shape: (
        random.choice([-1, 1], shape)
        + random.standard_normal(shape) * 2.0 ** -random.randint(5, 52, (shape[0], 1))
    ),
    "wild entries": lambda random, shape: np.ldexp(
        random.standard_normal(shape), random.randint(-1060, 1000, shape)
    ),
    "wild columns": lambda random, shape: np.ldexp(
        random.choice([-1.0, 1.0], shape), random.choice([0, -9, -30, -60, -200], shape[1])
    ),
    "extreme rows": lambda random, shape: np.ldexp(
        random.choice([-12.0, -9.0, -6.0, 4.0, 6.0, 12.0], shape),
        random.choice([-1074, -1000, 0, 1020], (shape[0], 1)),
    ),
    "huge integers": lambda random, shape: (
        random.choice([-1, 1], shape).astype(object) * 10**40 + random.randint(-3, 4, shape)
    ),
    "blanks": _with_blanks,
    "teacher": _labelled_by_a_teacher,
}


@pytest.fixture(params=MATRICES)
def matrix(request):
    """matrix(seed, rows, N), of each awkward kind in turn."""
    return lambda seed, *shape: MATRICES[request.param](np.random.RandomState(seed), shape)


@pytest.fixture
def solved_instance():
    return lambda N, t: np.random.RandomState(1000 * N + t).standard_normal((3 * N, N))
