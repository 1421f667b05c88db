"""The errors that the library raises on purpose. Each message is one line that names the cause."""


class CapacityError(Exception):
    """Work that was rightly asked for could not be done."""


class InputError(CapacityError, ValueError):
    """An argument or a file is unusable, or past a stated limit."""


class Stopped(CapacityError):
    """A solve was told to stop before it had its answer."""
