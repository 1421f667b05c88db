"""Statistics of finished trials."""
