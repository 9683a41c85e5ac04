"""Learning finders: from good and bad images, from good ones alone, or for a small subject."""

from featcomb_app.training.finding.defects import is_worth_learning, learn_defects
from featcomb_app.training.finding.normal import learn_normal
from featcomb_app.training.finding.photos import Finding, Photos
from featcomb_app.training.finding.subject import find_subject

__all__ = ["Finding", "Photos", "find_subject", "is_worth_learning", "learn_defects", "learn_normal"]
