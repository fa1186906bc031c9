"""What to ask: the strategies, and the choice among them."""

from functools import partial

from dialin.acquisition import rules
from dialin.feedback import Number
from dialin.strategies.checking import Check, Weighing
from dialin.strategies.fidelity import Fidelity
from dialin.strategies.improvement import BY_RULE, CustomScore, ExpectedImprovement, HypervolumeImprovement
from dialin.strategies.knowledge import KnowledgeGradient
from dialin.strategies.levels import BoundaryLearning, TargetImprovement
from dialin.strategies.narrowing import NarrowingDown
from dialin.strategies.opening import Planned, RandomSearch, SpaceFilling, Start
from dialin.strategies.points import Replication, ThompsonSampling, may_be_quirks
from dialin.strategies.screening import Neighbours, Screening, is_a_screen
from dialin.strategies.sets import BestOption, Challengers
from dialin.strategies.spans import BestSpan
from dialin.strategies.strategy import Situation, Strategy
from dialin.tuned import TUNED


def strategy_for(situation: Situation, usual: bool = False, rough: bool = True) -> Strategy:
    """With `usual`, the one that scores settings by the model, whatever is due next."""
    spec, feedback = situation.answers.frame.spec, situation.feedback
    rule = spec.acquisition
    if not usual:
        if feedback.size == 1 and situation.feasible.starts:
            return Start(situation)
        if hasattr(situation.scorer, "planned"):
            return Planned(situation)
        if isinstance(rule, rules.Random):
            return RandomSearch(situation)
        if rough and spec.fidelity and situation.feasible.reach.free[spec.space.names.index(spec.fidelity)]:
            return Fidelity(situation, partial(strategy_for, rough=False))
        if feedback.size > 1 and (len(spec.objectives) > 1 or spec.levels):
            return Challengers(situation)
        if isinstance(rule, rules.Auto) and NarrowingDown.suits(situation):
            return next(each for each in (Check, Weighing, NarrowingDown) if each.suits(situation))(situation)
        if feedback.geometry.axes and isinstance(rule, rules.Auto):
            return BestSpan(situation)
        if feedback.size > 1:
            return (BestOption if isinstance(rule, rules.Auto | rules.Custom) else Challengers)(situation)
        if SpaceFilling.suits(situation):
            return SpaceFilling(situation)
        if len((replication := Replication(situation)).propose()):
            return replication
        if isinstance(rule, rules.Custom | rules.Thompson):
            return (CustomScore if isinstance(rule, rules.Custom) else ThompsonSampling)(situation)
    if len(spec.objectives) > 1:
        return HypervolumeImprovement(situation)
    if spec.levels and isinstance(rule, rules.Auto):
        return (BoundaryLearning if spec.has_threshold else TargetImprovement)(situation)
    noisy = not isinstance(feedback, Number) or not (situation.model.exact or may_be_quirks(situation))
    if noisy and isinstance(rule, rules.Auto) and TUNED.looks_ahead:
        return KnowledgeGradient(situation)
    if isinstance(rule, rules.Auto) and is_a_screen(situation):
        return (Neighbours if not usual and Neighbours.suits(situation) else Screening)(situation)
    return BY_RULE.get(type(rule), ExpectedImprovement)(situation)
