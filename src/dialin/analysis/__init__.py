"""What a study's figures and tables show, as plain data: for matplotlib, terminal and browser alike."""

from dialin.analysis.batch import Suggestion, explain, next_batch
from dialin.analysis.holdout import HeldOut, held_out

__all__ = ["HeldOut", "Suggestion", "explain", "held_out", "next_batch"]
