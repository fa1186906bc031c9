"""What may be asked. Strategies search only the ground given here, and every proposal is vetted."""

from dialin.feasibility.feasible import Feasible, Request
from dialin.feasibility.ground import Ground

__all__ = ["Feasible", "Ground", "Request"]
