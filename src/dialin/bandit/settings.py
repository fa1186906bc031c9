"""What the owner of an A/B test chose, checked."""

import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from dialin.errors import Conflict, Invalid, finite, label, listed, one_of, shown, whole

MAX_ARMS = 500
MAX_AMOUNT = 1e15
YEAR_3000 = 32_503_680_000

Visitor = str | int
Time = float | datetime | None


@dataclass(frozen=True)
class Settings:
    arms: list[str]  # as written: `add_arm` and `retire` do not change this
    kind: str
    goal: str
    policy: str
    prior: list[float] | None
    window: float | None
    seed: int | None
    min_share: float = 0.0

    def revised(self, new: "Settings", left_out: Collection[str], has_data: bool) -> "Settings":
        """The settings to resume with."""
        for field in ("kind", "goal", "window") if has_data else ():
            if (stored := getattr(self, field)) != getattr(new, field):
                raise Conflict(
                    f"{field} is {stored!r} in the stored test, whose counts depend on it; "
                    f"got {getattr(new, field)!r}. Put it back, or start a test with another name."
                )
        return replace(new, **{field: getattr(self, field) for field in left_out})

    def check_shares(self, running: int) -> None:
        if self.min_share * running > 1 + 1e-9:
            raise Invalid(
                f"With {running} arms running, min_share can be at most {1 / running:.3g}; "
                f"it is {self.min_share:g}. Lower it, or retire an arm."
            )

    def seeded(self) -> "Settings":
        return replace(self, seed=secrets.randbits(53)) if self.seed is None else self


def checked_settings(
    arms: object,
    kind: object,
    goal: object,
    policy: object,
    prior: object,
    window: object,
    seed: object,
    min_share: object,
) -> Settings:
    names = [label("An arm", arm) for arm in listed("arms", arms)]
    if not 2 <= len(names) <= MAX_ARMS:
        raise Invalid(f"arms must have 2 to {MAX_ARMS} names; got {len(names)}.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Invalid(f"arms has {repeated[0]!r} twice. Give each arm its own name.")
    pair = None if prior is None else _prior(prior)
    if pair and kind == "amount":
        raise Invalid("prior is for clicks. Leave it out with kind='amount'.")
    return Settings(
        arms=names,
        kind=one_of("kind", kind, ["click", "amount"]),
        goal=one_of("goal", goal, ["maximize", "minimize"]),
        policy=one_of("policy", "auto" if policy is None else policy, ["auto", "thompson"]),
        prior=pair or None,
        window=None if window is None else _window(window),
        seed=None if seed is None else whole("seed", seed, 0, 2**64),
        min_share=0.0 if min_share is None else _min_share(min_share),
    )


def _prior(prior: object) -> list[float]:
    pair = [finite("prior", number) for number in listed("prior", prior)]
    if len(pair) not in (0, 2) or not all(0.01 <= number <= 1e9 for number in pair):
        raise Invalid(f"prior must be two numbers from 0.01 to 1e9, such as (1, 1); got {shown(prior)}.")
    return pair


def _min_share(min_share: object) -> float:
    if not 0 <= (share := finite("min_share", min_share)) <= 0.5:
        raise Invalid(f"min_share must be from 0 to 0.5, such as 0.05 for 5%; got {shown(min_share)}.")
    return share


def _window(window: object) -> float:
    if (seconds := finite("window", window)) <= 0:
        raise Invalid(f"window must be a positive number of seconds; got {shown(window)}.")
    return seconds


def checked_delay(after: object) -> float:
    if (seconds := finite("after", after)) < 0:
        raise Invalid(f"after must be seconds, 0 or more; got {shown(after)}.")
    return seconds


def checked_amount(field: str, value: object) -> float:
    if not 0 <= (amount := finite(field, value)) <= MAX_AMOUNT:
        raise Invalid(f"{field} must be from 0 to {MAX_AMOUNT:g}; got {shown(value)}.")
    return amount


def moment(at: Time) -> float:
    if at is None:
        return time.time()
    seconds = at.timestamp() if isinstance(at, datetime) else finite("at", at)
    if not 0 <= seconds <= YEAR_3000:
        raise Invalid(f"at must be a datetime, or seconds (not milliseconds) since 1970; got {shown(at)}.")
    return seconds
