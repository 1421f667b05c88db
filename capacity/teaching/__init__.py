"""The numbers behind the demo."""
