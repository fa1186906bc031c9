"""What can be tried: parameters, the rules between them, and the map to and from the unit cube."""

from dialin.space.candidates import Candidates
from dialin.space.parameters import Category, Integer, Levels, Parameter, Real, Value
from dialin.space.space import Params, Ranges, Space
from dialin.space.vector import Vector

__all__ = [
    "Candidates",
    "Category",
    "Integer",
    "Levels",
    "Parameter",
    "Params",
    "Ranges",
    "Real",
    "Space",
    "Value",
    "Vector",
]
