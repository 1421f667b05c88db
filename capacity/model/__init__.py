"""What a constraint is, and which matrix a trial has."""
