"""Runs of many trials, on this machine or a cluster."""
