"""Self-contained HTML pages, from templates that escape whatever they are given."""

from pathlib import Path

import jinja2

from capacity.errors import InputError
from capacity.files.writing import check_writable, written_whole

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("capacity.presentation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def check_page_path(path: Path) -> None:
    # Pages may be replaced, so the suffix is what keeps a slip from overwriting data.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: the name must end in .html")
    check_writable(path, replace=True)


def save_page(template: str, path: Path, **values: object) -> None:
    page = _TEMPLATES.get_template(template).render(values)
    with written_whole(path, replace=True) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
