"""Exact solution counts and capacities of the Ising perceptron."""

import logging

import lazy_loader

logging.getLogger(__name__).addHandler(logging.NullHandler())

# The names in __init__.pyi load on first use, so that a run never waits for SciPy or pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
