"""The exact engines, and the plan that chooses between them."""
