"""Find the best settings in the fewest tries: Bayesian optimisation with a human in the loop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dialin.errors import Conflict, Error, Exhausted, Invalid, NotFound, StorageError

if TYPE_CHECKING:
    from dialin import acquisition as acquisition
    from dialin import descriptions as descriptions
    from dialin import gp as gp
    from dialin.bandit import Bandit as Bandit
    from dialin.feedback import BestOf as BestOf
    from dialin.feedback import Marks as Marks
    from dialin.feedback import Number as Number
    from dialin.feedback import Plane as Plane
    from dialin.feedback import Ranking as Ranking
    from dialin.feedback import Rating as Rating
    from dialin.feedback import Slider as Slider
    from dialin.feedback import YesNo as YesNo
    from dialin.loop import Result as Result
    from dialin.loop import maximize as maximize
    from dialin.loop import minimize as minimize
    from dialin.records import Description as Description
    from dialin.records import Estimate as Estimate
    from dialin.records import Group as Group
    from dialin.records import Prediction as Prediction
    from dialin.records import Share as Share
    from dialin.records import Skill as Skill
    from dialin.records import Trial as Trial
    from dialin.records.aims import Target as Target
    from dialin.records.aims import Threshold as Threshold
    from dialin.simulator import SimulatorFit as SimulatorFit
    from dialin.simulator import fit_simulator as fit_simulator
    from dialin.space import Candidates as Candidates
    from dialin.space import Category as Category
    from dialin.space import Integer as Integer
    from dialin.space import Levels as Levels
    from dialin.space import Real as Real
    from dialin.space import Vector as Vector
    from dialin.study import Study as Study

# Each part loads on first use, so that a command or an A/B test pays only for what it needs.
_NAMES = {
    "bandit": ["Bandit"],
    "feedback": ["BestOf", "Marks", "Number", "Plane", "Ranking", "Rating", "Slider", "YesNo"],
    "loop": ["Result", "maximize", "minimize"],
    "records": ["Description", "Estimate", "Group", "Prediction", "Share", "Skill", "Trial"],
    "records.aims": ["Target", "Threshold"],
    "simulator": ["SimulatorFit", "fit_simulator"],
    "space": ["Candidates", "Category", "Integer", "Levels", "Real", "Vector"],
    "study": ["Study"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

__all__ = ["Conflict", "Error", "Exhausted", "Invalid", "NotFound", "StorageError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in ("acquisition", "descriptions", "gp", "gpyopt", "optuna"):
        return import_module(f"dialin.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'dialin' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"dialin.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
