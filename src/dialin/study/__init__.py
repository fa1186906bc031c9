"""A study: its public calls, and the transactions on its log."""

from dialin.study.study import MAX_ADDED, MAX_BATCH, Study

__all__ = ["MAX_ADDED", "MAX_BATCH", "Study"]
