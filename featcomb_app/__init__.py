"""featcomb: a folder of labelled images to a classifier. Start with ``help(featcomb_app.train)``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featcomb_app.api import audit, compare, evaluate, label, load, suggest, train
    from featcomb_app.errors import FeatcombError
    from featcomb_app.estimators.iac import IACClassifier
    from featcomb_app.estimators.image import ImageClassifier, ImageRegressor
    from featcomb_app.images.opening import BGR, Channels

__all__ = ["BGR", "Channels", "FeatcombError", "IACClassifier", "ImageClassifier", "ImageRegressor"]
__all__ += ["audit", "compare", "evaluate", "label", "load", "suggest", "train"]

_HOMES = {
    "BGR": "images.opening",
    "Channels": "images.opening",
    "FeatcombError": "errors",
    "IACClassifier": "estimators.iac",
    "ImageClassifier": "estimators.image",
    "ImageRegressor": "estimators.image",
}


def __getattr__(name: str) -> Any:
    # On demand, so that the command's help loads no numeric library.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
