"""The `capacity` command, installed as `capacity_cli`."""
