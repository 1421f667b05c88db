"""Predictions for N → ∞, after Huang, "Capacity Threshold for the Ising Perceptron".

Equation numbers are the paper's. `certify` gives proofs; all else is floating-point evidence.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
