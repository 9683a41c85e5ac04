"""Which class holds the good images."""

import logging
import re
from collections.abc import Sequence

from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import plain_name

logger = logging.getLogger(__name__)

_GOOD_NAMES = re.compile(
    "good|ok|okay|normal|healthy|pass|passed|nominal|intact|undamaged|flawless"
    "|free|defectfree|nodefects?|nondefective|notdefective|okfront|io"
)


def sounds_good(name: str) -> bool:
    return bool(_GOOD_NAMES.fullmatch(plain_name(name)))


def good_class(classes: Sequence[str], named: str | None) -> str | None:
    """The one that was named, in any letter case, or else the only one whose name says so."""
    if named is None:
        if len(likely := list(filter(sounds_good, classes))) != 1:
            return None
        if len(classes) > 1:
            logger.info(
                "Taking %s for the good class. To change that, give --good CLASS or --good none.", likely[0]
            )
        return likely[0]
    matches = [name for name in classes if name == named] or [
        name for name in classes if name.casefold() == named.casefold()
    ]
    if not matches and named.casefold() != "none":
        raise FeatcombError(f"--good names no class: {named!r}. The classes are {', '.join(classes[:20])}.")
    return matches[0] if matches else None
