"""Who may call what. A route names its roles by the type of one argument, such as `served: OwnedStudy`."""

import threading
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from dialin.errors import NotFound, shown
from dialin.web.common.served import Served
from dialin.web.common.tokens import Caller, Role

S = TypeVar("S", bound=Served)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Limiter:
    """Allows each key a burst of requests, and so many a second after that."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._step, self._slack = 1 / per_second, burst / per_second
        self._busy_until: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def count(self, key: Hashable, requests: int = 1) -> None:
        """With 0 requests, it only refuses a key that is past its limit."""
        now = time.monotonic()
        with self._lock:
            until = max(self._busy_until.pop(key, now), now)
            allowed = until - now < self._slack
            self._busy_until[key] = until + self._step * allowed * requests
            if len(self._busy_until) > 100_000:
                del self._busy_until[next(iter(self._busy_until))]  # the one seen longest ago
        if not allowed:
            raise HTTPException(429, "Too many requests. Wait a moment.", {"Retry-After": "1"})


@dataclass(frozen=True)
class Access(Generic[S]):
    served: S
    caller: Caller


def forbidden(reason: str) -> HTTPException:
    return HTTPException(403, reason)


def allow(kind: type[S], *roles: Role) -> Callable[..., Awaitable[Access[S]]]:
    """A dependency for routes with `{name}` in their path. The owner is always allowed."""

    async def check(name: str, request: Request, bearer: Bearer) -> Access[S]:
        registry, token = request.app.state.registry, bearer.credentials if bearer else ""
        served, address = registry.get((kind.section, name)), request.client and request.client.host
        wrong_tokens = request.app.state.limiters["wrong token"]
        # Past the limit a right guess gets the same reply as a wrong one, or guessing could go on.
        if any(each.tokens.could_be_guessed(token) for each in registry.values()):
            wrong_tokens.count(address, 0)
        if served is None and any(each.tokens.caller(token) == Caller("owner") for each in registry.values()):
            known = [each.name for each in registry.values() if each.section == kind.section]
            raise NotFound(f"{shown(name)} is not among this server's {kind.section}: {shown(known)}.")
        caller = served and served.tokens.caller(token)
        if not caller:
            wrong_tokens.count(address, bool(token))
            problem = "This token is not valid here." if token else "Send a token: Authorization: Bearer ..."
            raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
        if caller.role not in ("owner", *roles):
            raise forbidden(f"This needs the owner's token; got one for a {caller.role}.")
        is_abroad = getattr(request.state, "is_from_another_site", False)
        if is_abroad and caller.role == "owner" and not served.is_owned_across_sites:
            raise forbidden(
                "Another site's page may act only as a participant. Keep the owner's token out of it."
            )
        if caller.role in ("participant", "invitation"):
            request.app.state.limiters[caller.role].count((name, caller.person or address))
        request.state.is_owner = caller.role == "owner"
        return Access(served, caller)

    return check


def owned(kind: type[S]) -> Any:
    async def served(access: Annotated[Access[S], Depends(allow(kind))]) -> S:
        return access.served

    return Depends(served)
