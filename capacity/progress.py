"""How a long call reports on its way."""

from collections.abc import Callable

# Called now and then with the fraction done and a line of text.
Progress = Callable[[float, str], None]
