"""The combiners, by name."""

from functools import partial

from featcomb_app.learning.methods import Method, PaperMethod, PlainAverage
from featcomb_app.learning.rivals.averages import average, cv_weights, dominant_set_weights
from featcomb_app.learning.rivals.best_single import best_single
from featcomb_app.learning.rivals.cg_boost import cg_boost
from featcomb_app.learning.rivals.iac_variants import by_pipeline
from featcomb_app.learning.rivals.lp_boost import lp_b, lp_beta
from featcomb_app.learning.rivals.problem import Combiner
from featcomb_app.learning.rivals.product import product
from featcomb_app.learning.rivals.simple_mkl import simple_mkl

COMBINERS: dict[str, Combiner] = {
    "best-single": best_single,
    "average": average,
    "product": product,
    "cv-weights": cv_weights,
    "dominant-set-weights": dominant_set_weights,
    "simple-mkl": simple_mkl,
    "cg-boost": cg_boost,
    "lp-beta": lp_beta,
    "lp-b": lp_b,
    "average-least-squares": partial(by_pipeline, PlainAverage()),
    "iac": partial(by_pipeline, PaperMethod()),
    **{
        f"iac-{order}": partial(by_pipeline, PaperMethod(order=order))
        for order in ("ascending", "mixed", "random")
    },
    "iac-closed-form": partial(by_pipeline, Method()),
}
