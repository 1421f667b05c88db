"""The files that hold trials: their layouts, and writing, reading and merging them."""
