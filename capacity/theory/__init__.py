"""Predictions for N → ∞."""
