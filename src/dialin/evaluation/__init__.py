"""A user study before and after: planning by simulation, tidy tables, and the comparison of conditions."""

from dialin.evaluation.comparison import Contrast, compare
from dialin.evaluation.tidy import tidy_table

__all__ = ["Contrast", "compare", "tidy_table"]
