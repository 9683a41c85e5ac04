"""Fills a template, so that no name can act as markup and the page can reach nothing outside itself."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from markupsafe import Markup

from featcomb_app.reports import confusion, figures, tables
from featcomb_app.reports.advice.advice import Advice
from featcomb_app.reports.assets import assets, policy_hash
from featcomb_app.reports.context import Context
from featcomb_app.reports.thumbnails import Thumbnails
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.text import amount, counted, percent, printable

LONGEST_TEXT = 300


def _displayable(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup | Undefined):
        return value
    if len(value) > LONGEST_TEXT:
        value = f"{value[: LONGEST_TEXT // 2]}…{value[-LONGEST_TEXT // 2 :]}"
    return printable(value)


def _whole(text: str) -> Markup:
    """Our own sentences and commands, which must not be cut short."""
    return Markup.escape(printable(text))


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
    environment.filters.update(
        amount=amount, percent=percent, counted=counted, whole=_whole, policy_hash=policy_hash
    )
    environment.globals.update(assets=assets, tables=tables, figures=figures, confusion=confusion)
    return environment


def render(
    template: str, context: Context, advice: Advice, shown: Iterable[Prediction] = (), **values: object
) -> str:
    """The pictures of the ``shown`` predictions get their heatmaps and boxes."""
    thumbnail = Thumbnails(context.view, shown, context.trained.good_label if context.trained else None)
    values |= {"thumbnail": thumbnail, "path_of": context.path_of, "now": datetime.now()}
    return _environment().get_template(template).render(values, context=context, advice=advice)
