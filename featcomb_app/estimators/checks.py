"""scikit-learn's complaints about input, as featcomb's own error."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from sklearn.exceptions import NotFittedError

from featcomb_app.errors import FeatcombError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def as_featcomb_errors(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(method)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return method(*arguments, **keywords)
        except (FeatcombError, NotFittedError):
            raise
        except ValueError as error:
            raise FeatcombError(str(error)) from error

    return checked
