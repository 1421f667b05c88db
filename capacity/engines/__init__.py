"""The two exact engines, and the choice between them."""
