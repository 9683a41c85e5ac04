"""Fills a template, so that no name can act as markup and the page can reach nothing outside itself."""

import math
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from markupsafe import Markup

from featcomb_app.reports.context import PageContext
from featcomb_app.reports.policy import policy_hash
from featcomb_app.reports.thumbnails import Thumbnails
from featcomb_app.text import printable

LONGEST_TEXT = 300


def _displayable(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup | Undefined):
        return value
    if len(value) > LONGEST_TEXT:
        value = f"{value[: LONGEST_TEXT // 2]}…{value[-LONGEST_TEXT // 2 :]}"
    return printable(value)


def _percent(share: float | None, digits: int = 1) -> str:
    return "\N{EN DASH}" if share is None or math.isnan(share) else f"{share:.{digits}%}"


def _counted(number: int, singular: str = "", plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 or not singular else plural or singular + 's'}".rstrip()


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s" if seconds >= 0.001 else "<0.001 s"


@cache
def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _policy_hash(text: str) -> Markup:
    return Markup(policy_hash(text))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_displayable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, counted=_counted, seconds=_seconds, policy_hash=_policy_hash)
    environment.globals["asset"] = _asset
    return environment


def render(template: str, context: PageContext = PageContext(), **values: object) -> str:
    page = _environment().get_template(template)
    return page.render(thumbnail=Thumbnails(context.view), path_of=context.path_of, **values)
