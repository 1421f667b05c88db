"""Predictions for N → ∞, after Huang, "Capacity Threshold for the Ising Perceptron".

Equation numbers are the paper's. Every value is floating-point evidence, not proof.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
