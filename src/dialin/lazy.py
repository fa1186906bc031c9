"""`cached_property`, without the lock that Python 3.11 shares among all instances of a class.

Under that lock, one person's question would wait for another's model.
"""

import functools
import sys
from typing import TYPE_CHECKING, Any, TypeVar

__all__ = ["cached_property"]

T = TypeVar("T")

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property[T]):
        def __get__(self, instance: Any, owner: type[Any] | None = None) -> Any:
            if instance is None:
                return self
            # Threads that race all get the first value.
            return vars(instance).setdefault(self.attrname, self.func(instance))
