"""What a study is made of: its `Spec`, its `Trial`s, and `History`, the log of events replayed."""

from dialin.records.description import Description
from dialin.records.history import History
from dialin.records.results import Estimate, Group, Prediction, Share, Skill
from dialin.records.spec import Spec
from dialin.records.trial import Trial

__all__ = ["Description", "Estimate", "Group", "History", "Prediction", "Share", "Skill", "Spec", "Trial"]
