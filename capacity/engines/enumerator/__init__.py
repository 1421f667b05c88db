"""The vector loops of capacity/_enumerate.pyx, and its parts of the cube."""
