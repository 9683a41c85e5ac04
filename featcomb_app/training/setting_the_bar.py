"""The operating point that was asked for, from held-out scores."""

import logging
import math

import numpy as np

from featcomb_app.errors import FeatcombError
from featcomb_app.learning.targets.operating_point import Scored
from featcomb_app.model.summary import Inspection

logger = logging.getLogger(__name__)


def inspection_at(
    scored: Scored, good: str, max_missed: float | None, max_rejected: float | None
) -> Inspection:
    """Without either rate, there is no bar, and the figures are those at even odds."""
    bar, is_promised = None, True
    if (rate := max_missed or max_rejected) is not None:
        kind, option = ("bad", "--max-missed") if max_missed else ("good", "--max-rejected")
        count, needed = (
            len(np.unique(scored.groups[scored.is_bad == bool(max_missed)])),
            math.ceil(1 / rate - 1 - 1e-9),
        )
        if count < 2:
            raise FeatcombError(
                f"{option} needs {kind} images that can be held out, and there are {count}. Add some."
            )
        bar, is_promised = scored.bar_for(missed=max_missed, rejected=max_rejected), count >= needed
        if not is_promised:
            logger.warning(
                "There are too few images to promise %s %s: that takes %d unrelated %s images, and "
                "there are %d. "
                "The bar is an estimate; go by its interval.",
                *(
                    "missing at most" if max_missed else "rejecting at most",
                    f"{100 * rate:g}%",
                    needed,
                    kind,
                    count,
                ),
            )
    return Inspection(
        good,
        bar,
        max_missed,
        max_rejected,
        is_promised,
        scored.auroc(),
        scored.at(bar or 0.0),
        scored.tradeoffs(),
    )
