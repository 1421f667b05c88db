"""Self-contained HTML pages, from templates that escape whatever they are given."""

import re
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from capacity.errors import InputError
from capacity.files.writing import check_writable, written_whole


def _typeset(text: str) -> Markup:
    """A sentence written for the terminal, with its M_N, powers and `commands` set as HTML."""
    html = str(escape(text)).replace("M_N", "M<sub>N</sub>")
    html = re.sub(r"\^(?:\((.+?)\)|(\w+))", r"<sup>\1\2</sup>", html)
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", html))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("capacity.presentation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["typeset"] = _typeset


def check_page_path(path: Path) -> None:
    # Pages may be replaced, so the suffix is what keeps a slip from overwriting data.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: the name must end in .html")
    check_writable(path, replace=True)


def save_page(template: str, path: Path, **values: object) -> None:
    page = _TEMPLATES.get_template(template).render(values)
    with written_whole(path, replace=True) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
