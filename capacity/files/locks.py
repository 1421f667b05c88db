"""One writer at a time. The system drops a lock when its process dies."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capacity.errors import InputError

log = logging.getLogger(__name__)


@contextmanager
def locked(path: Path, guarded: Path | None = None) -> Iterator[io.FileIO]:
    """The file, open for appending. Messages name the `guarded` file that it stands for, if any."""
    from filelock import lock_descriptor  # It is slow to import.

    name = guarded or path
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    try:
        file = io.FileIO(path, "a+")
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None
    with file:
        try:
            ours = lock_descriptor(file.fileno(), blocking=False)
        except OSError as error:
            log.warning("%s cannot be locked (%s); start no second run on it", name, error.strerror)
            ours = True
        # Another run may have replaced or removed the file between the opening and the locking.
        if not (ours and path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat())):
            raise InputError(f"another run is writing {name}; wait for it, or choose another file")
        yield file
