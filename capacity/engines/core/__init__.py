"""What every engine stands on: rows in whole numbers, threads, and the choice of kernel."""
