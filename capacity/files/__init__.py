"""Tables and pattern matrices on disk."""
