"""Branch and bound on a linear program, for rows that are far from random."""
