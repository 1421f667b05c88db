"""Runs of many trials, and the files that store them."""
