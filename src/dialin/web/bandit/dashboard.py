"""The dashboard of an A/B test, and what it shows."""

from fastapi import APIRouter, Response

from dialin.bandit.wording import Standing, share_text
from dialin.web.bandit.served import OwnedBandit
from dialin.web.common.replies import Json, page
from dialin.web.common.shapes import REFUSALS

router = APIRouter(tags=["bandits"], responses=REFUSALS)


@router.get("/bandits/{name}/dashboard", include_in_schema=False)
async def dashboard(name: str) -> Response:
    return page("bandit.html")


@router.get("/api/bandits/{name}/overview")
def overview(served: OwnedBandit) -> Json:
    """The verdict and each arm's figures, as text for people."""
    from dialin.bandit.plots import OTHERS, colours

    test = served.bandit
    standing, shares, palette = Standing.of(test), test.weights(), colours(test)
    headline, advice = standing.in_words()
    rows = [
        {"name": name, "retired": arm.retired, "colour": palette.get(name, OTHERS)}
        | {"figures": [*standing.figures(name), share_text(shares[name])]}
        for name, arm in standing.arms.items()
    ]
    return Json(
        {"title": served.title or test.name, "kind": test.kind, "settled": standing.verdict.settled}
        | {"headline": headline, "advice": advice, "header": [*standing.header, "Traffic now"], "arms": rows}
    )


@router.get("/api/bandits/{name}/plots/{kind}", response_class=Response)
def plot(served: OwnedBandit, kind: str, theme: str = "light", width: float = 8) -> Response:
    """The arms' `posteriors`, or their shares of the `traffic`, as a PNG that is `width` inches wide."""
    from dialin.bandit import plots

    return Response(plots.plot(served.bandit, kind, theme, width).png(), media_type="image/png")
