"""What else can be measured exactly: margins, violated rows, geometry, and teacher and student."""
