"""What counts as best, and when to stop."""

from dialin.feasibility import Request
from dialin.goals.boundary import Boundary
from dialin.goals.front import Front
from dialin.goals.goal import Goal
from dialin.goals.optimum import Optimum
from dialin.models.modelling import Modeller
from dialin.records import History


def goal_of(history: History, request: Request, modeller: Modeller) -> Goal:
    kind = Boundary if history.spec.has_threshold else Front if len(history.spec.objectives) > 1 else Optimum
    return kind(history, request, modeller)
