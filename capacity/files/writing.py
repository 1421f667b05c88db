"""Output files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capacity.errors import InputError


def check_writable(path: Path, *, replace: bool) -> None:
    """Refuse a bad output path now, so that no long work is done for nothing."""
    try:
        folder = path.resolve().parent
    except RuntimeError:
        raise InputError(f"cannot write {path}: its symbolic links form a loop") from None
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not (replace and path.is_file()):
        raise InputError(f"{path} already exists; choose another name or remove it")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    try:
        _create_draft(path).unlink()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _create_draft(path: Path) -> Path:
    draft = path.resolve().with_name(f".draft-{secrets.token_hex(6)}{path.suffix}")
    draft.touch(exist_ok=False)
    return draft


@contextmanager
def written_whole(path: Path, *, replace: bool) -> Iterator[Path]:
    """Yields a draft with the same suffix, which takes the place of `path` only on success."""
    check_writable(path, replace=replace)
    draft = _create_draft(path)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        # The name may have been taken while the draft was being written.
        check_writable(path, replace=replace)
        draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)
