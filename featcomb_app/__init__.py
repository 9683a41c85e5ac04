"""featcomb: a folder of labelled images to a classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featcomb_app.api import load, train
    from featcomb_app.errors import FeatcombError
    from featcomb_app.estimators.iac import IACClassifier
    from featcomb_app.estimators.image import ImageClassifier

__all__ = ["FeatcombError", "IACClassifier", "ImageClassifier", "load", "train"]

_HOMES = {
    "FeatcombError": "errors",
    "IACClassifier": "estimators.iac",
    "ImageClassifier": "estimators.image",
    "load": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    # On demand, so that the command's help loads no numeric library.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
