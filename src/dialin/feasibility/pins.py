"""Which pinned values were picked by hand, and so must keep the steps and the cautious ground.

The others are a context, such as a slope, which nobody chooses and no rule can hold back.
"""

from collections.abc import Collection, Iterator

import numpy as np

from dialin.acquisition.search import nearby
from dialin.feasibility.ground import Ground
from dialin.gp.linalg import Array
from dialin.records import History
from dialin.space import Category, Params, Space


def picked_by_hand(history: History, person: str | None, fixed: Params, present: Collection[str]) -> Params:
    """`present` names the parameters that exist where these values hold."""
    spec = history.spec
    if fixed in _of_their_conditions(history, person):  # the study's own design, like a start
        return {}
    if not _left_open(spec.space, present, fixed):
        names = set(present)
    else:
        ordered = [name for name, each in spec.space.parameters.items() if not isinstance(each, Category)]
        # One share for all is stored by name too, so only a choice among them singles any out.
        singled_out = spec.max_step if _left_open(spec.space, ordered, spec.max_step) else {}
        names = {*singled_out, *_searched(history, person)} - {spec.fidelity}
    return {name: value for name, value in fixed.items() if name in names and name in present}


def _left_open(space: Space, names: Collection[str], given: Collection[str]) -> set[str]:
    return {name for name in names if name not in given and space[name].count > 1}


def _of_their_conditions(history: History, person: str | None) -> list[Params]:
    conditions = history.protocol.get("conditions", {})
    orders = [
        step.get("order", ()) for step in history.steps.get(person or "", ()) if step["step"] == "assign"
    ]
    return [Space.flat(conditions.get(name, {}).get("fixed", {})) for order in orders for name in order]


def _searched(history: History, person: str | None) -> set[str]:
    """What the search has been left to choose for this person; or for a newcomer, for everyone else."""

    def of(who: str | None) -> set[str]:
        asked = [trial for trial in history.trials_of(who) if trial.asked and trial.state != "skipped"]
        return set().union(
            *(_left_open(history.space, Space.flat(t.options[0]), t.fixed or ()) for t in asked)
        )

    if own := of(person):
        return own
    others = list(filter(None, map(of, history.ids_by_person)))
    return set.intersection(*others) if others else set()


def nearest_first(ground: Ground, wanted: Params) -> Iterator[Params]:
    """Values for these parameters on that ground: the nearest, then some further in; rounded and exact."""
    region, rng = ground.region, np.random.default_rng(0)
    space, names = region.space, list(wanted)
    columns = [space.names.index(name) for name in names]
    target = np.array([space[name].positions([value])[0] for name, value in wanted.items()])

    def aimed(rows: Array) -> Array:
        moved = rows.copy()
        moved[:, columns] = target
        return space.near(moved, rows)

    def ranked(rows: Array) -> Array:
        gaps = aimed(rows) - rows
        return np.asarray(
            rows[np.argsort(np.where(ground.unordered, gaps != 0, gaps**2).sum(1), kind="stable")]
        )

    rows = some = ranked(ground.sample(256, rng))
    for _ in range(6):
        best = np.repeat(rows[:1], 32, axis=0)
        onward = best + np.geomspace(1e-3, 1, 32)[:, None] * ~ground.unordered * (aimed(best) - best)
        around = nearby(ground, best, 128, rng, 0.003, 0.1)
        rows = ranked(np.vstack([rows[:1], ground.legal(np.vstack([aimed(best[:1]), onward, around]))]))
    inner = space.near(some[[len(some) // 2]], rows[:1])
    inward = rows[:1] + np.array([0.01, 0.03, 0.1, 0.3, 1])[:, None] * ~ground.unordered * (inner - rows[:1])
    for rounded in (True, False):
        for settings in map(Space.flat, region.decode(np.vstack([rows[:1], ground.legal(inward)]))):
            values = {name: settings[name] for name in names if name in settings}
            yield {n: _rounded(space, n, v) for n, v in values.items()} if rounded else values


def _rounded(space: Space, name: str, value: object) -> object:
    """To the fewest digits that move it by under a two-thousandth of the range, so that it can be typed."""
    each = space[name]
    if not isinstance(value, float) or each.count < np.inf:
        return value
    shorter = [float(f"{value:.{digits}g}") for digits in range(1, 18)]
    at, here = each.positions(shorter), each.positions([value])
    return shorter[int(((abs(at - here) < 5e-4) & (at >= 0) & (at <= 1) | (at == here)).argmax())]
