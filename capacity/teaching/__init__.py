"""The numbers and sentences of the demo."""
