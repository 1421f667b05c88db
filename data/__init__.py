"""The reference data set, installed as `capacity_data`."""
