"""`Bandit`'s methods over HTTP. The values are checked by `Bandit` alone."""

import json
from collections.abc import Callable, Coroutine
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError

from dialin.bandit import ArmSummary, Offer, Traffic, Verdict
from dialin.bandit.settings import checked_delay
from dialin.errors import Invalid
from dialin.tables.bandits import csv_parts
from dialin.tables.writing import for_excel
from dialin.web.bandit.served import AsScript, AsSite, OwnedBandit, ServedBandit
from dialin.web.common.access import forbidden
from dialin.web.common.replies import Json, root_of
from dialin.web.common.shapes import AS_LIST, REFUSALS, Body, described
from dialin.web.common.tokens import same

router = APIRouter(prefix="/api/bandits/{name}", tags=["bandits"], responses=REFUSALS)

At = Annotated[Any, described("number null", "When, in seconds since 1970, if not now. For the owner only.")]
VisitorName = Annotated[Any, described("string integer", "The same each time that this visitor comes.")]
ArmName = Annotated[Any, described("string", "The arm's name.")]


class Visit(Body):
    visitor: VisitorName
    at: At = None


class Reward(Visit):
    amount: Annotated[Any, described("number null", "For a test of amounts.")] = None
    event: Annotated[Any, described("string integer null", "An order's number. Each counts once.")] = None


class Arrival(Body):
    visitor: VisitorName
    among: Annotated[Any, AS_LIST, described("array null", "The arms that the page can show.")] = None


class Ticket(BaseModel):
    """An offer, signed so that a page cannot choose its own arm."""

    arm: str
    probability: float
    counted: bool
    signature: str


class Offered(BaseModel):
    arms: list[str]
    offer: Ticket | None


class Sighting(Body):
    visitor: VisitorName
    offer: Ticket
    clicked: bool = False
    after: Annotated[Any, described("number null", "The seconds between seeing and clicking.")] = None


class Counts(Body):
    arm: ArmName
    exposures: Annotated[Any, described("integer", "How many visitors saw the arm.")]
    successes: Annotated[Any, described("integer null", "How many of them clicked.")] = None
    amounts: Annotated[Any, AS_LIST, described("array null", "What each paying visitor paid.")] = None
    key: Annotated[Any, described("string integer null", "The same key again adds nothing.")] = None
    at: At = None


class Named(Body):
    name: ArmName


class Assigned(BaseModel):
    arm: str


class Counted(BaseModel):
    counted: bool


class _Direct(APIRoute):
    """Checks the token and body itself: FastAPI's solving of dependencies would double a call's cost."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual, shape = super().get_route_handler(), self.endpoint.__annotations__["body"]
        as_site = self.endpoint.__annotations__["access"].__metadata__[0].dependency
        bearer = HTTPBearer(auto_error=False)

        async def handle(request: Request) -> Response:
            access = await as_site(request.path_params["name"], request, await bearer(request))
            try:
                body = shape.model_validate(await request.json())
            except ValidationError:
                return await usual(request)  # which words the refusal
            reply: Response = await self.endpoint(access, body)
            return reply

        return handle


def _time(access: AsSite, body: Visit) -> Any:
    # The site's token is public, and a false time would upset what the test learns about delays.
    if body.at is not None and access.caller.role != "owner":
        raise forbidden("Only the owner may give at.")
    return body.at


async def assign(access: AsSite, body: Visit) -> Json:
    """The visitor's arm, which never changes. Open to the site's token."""
    call = partial(access.served.bandit.assign, body.visitor, at=_time(access, body))
    return Json({"arm": await access.served.writer.submit(body.visitor, call)})


async def reward(access: AsSite, body: Reward) -> Json:
    """A click or an amount. A repeat, or one after the window, is not counted. Open to the site's token."""
    bandit, at = access.served.bandit, _time(access, body)
    call = partial(bandit.reward, body.visitor, body.amount, event=body.event, at=at)
    return Json({"counted": await access.served.writer.submit(body.visitor, call)})


def _signature(served: ServedBandit, visitor: object, arm: str, probability: float) -> str:
    return served.tokens.sign(json.dumps(["offer", str(visitor), arm, probability]))


async def offer(access: AsScript, body: Arrival) -> Json:
    """An arm to show, and the names of all arms. Nothing is recorded until `seen`. For the site's script."""
    served, bandit = access.served, access.served.bandit

    def draw() -> tuple[Offer | None, list[str]]:
        return bandit.offer(body.visitor, body.among), list(bandit.weights())

    drawn, arms = await served.writer.submit(body.visitor, draw)
    signed = drawn and asdict(drawn) | {
        "signature": _signature(served, body.visitor, drawn.arm, drawn.probability)
    }
    return Json({"arms": arms, "offer": signed})


async def seen(access: AsScript, body: Sighting) -> Json:
    """Count a visitor who was shown their offer, and their click, once each. The reply is their arm."""
    served, bandit, ticket = access.served, access.served.bandit, body.offer
    if not same(ticket.signature, _signature(served, body.visitor, ticket.arm, ticket.probability)):
        raise Invalid("offer must be the one that /offer gave this visitor, unchanged.")
    if body.clicked and bandit.kind != "click":
        raise Invalid("This test counts amounts, not clicks. Report each with /reward, from your server.")
    after = None if body.after is None else checked_delay(body.after)

    def record() -> str:
        arm = bandit.assign(body.visitor, offer=Offer(ticket.arm, ticket.probability))
        if body.clicked and arm == ticket.arm:
            bandit.reward(body.visitor, after=after)
        return arm

    return Json({"arm": await served.writer.submit(body.visitor, record)})


_DIRECT: dict[Callable[..., Any], type] = {assign: Assigned, reward: Counted, offer: Offered, seen: Assigned}
for _call, _reply in _DIRECT.items():
    router.add_api_route(
        f"/{_call.__name__}", _call, methods=["POST"], response_model=_reply, route_class_override=_Direct
    )


@router.post("/add-counts", response_model=dict[str, ArmSummary])
def add_counts(served: OwnedBandit, body: Counts) -> Json:
    """Counts gathered elsewhere. The reply is the summary."""
    served.bandit.add_counts(**body.given())
    return summary(served)


@router.post("/add-arm", response_model=dict[str, float])
def add_arm(served: OwnedBandit, body: Named) -> Json:
    """Start an arm, or bring back a retired one. The reply is the weights."""
    served.bandit.add_arm(body.name)
    return weights(served)


@router.post("/retire", response_model=dict[str, float])
def retire(served: OwnedBandit, body: Named) -> Json:
    """Give an arm no new visitors. The reply is the weights."""
    served.bandit.retire(body.name)
    return weights(served)


@router.get("/weights", response_model=dict[str, float])
def weights(served: OwnedBandit) -> Json:
    """The probability of each arm for the next new visitor."""
    return Json(served.bandit.weights())


@router.get("/summary", response_model=dict[str, ArmSummary])
def summary(served: OwnedBandit) -> Json:
    """Each arm's counts, rate, chance of being best and expected loss."""
    return Json({name: asdict(arm) for name, arm in served.bandit.summary().items()})


@router.get("/best", response_model=Verdict)
def best(served: OwnedBandit) -> Json:
    """The leading arm, and whether the test can stop."""
    return Json(asdict(served.bandit.best()))


@router.get("/traffic", response_model=list[Traffic])
def traffic(served: OwnedBandit) -> Json:
    """The exposures of each arm over time."""
    return Json([asdict(period) for period in served.bandit.traffic()])


@router.get("/export", response_class=StreamingResponse)
def export(served: OwnedBandit) -> Response:
    """Every visitor as CSV, with the probability that their arm had."""
    parts = csv_parts(served.bandit)
    return StreamingResponse(chain([for_excel(next(parts))], parts), media_type="text/csv")


@router.get("/site")
def site(served: OwnedBandit, request: Request, root: str = "") -> Json:
    """The site's token, the origins allowed, the script to paste and the security `policy` that it needs.

    `root` is this server's address.
    """
    return Json(served.site(root.rstrip("/") or root_of(request)))
