"""Branch and bound for rows that look random. Start at _search.pyx."""
