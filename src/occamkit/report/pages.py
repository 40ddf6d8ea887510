"""HTML from templates. Everything put into one is escaped."""

import base64
import hashlib
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from occamkit.notes import mends, remarks


class Script(NamedTuple):
    """One of our own scripts. A page allows only the script with this ``digest`` to run."""

    code: Markup
    digest: str


def script_of(name: str) -> Script:
    code = (files("occamkit.report") / "templates" / name).read_text("utf-8")
    return Script(Markup(code), base64.b64encode(hashlib.sha256(code.encode()).digest()).decode())


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("occamkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(mends=mends, remarks=remarks)
    return environment.get_template(template).render(**values)
