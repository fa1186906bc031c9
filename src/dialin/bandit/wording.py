"""An A/B test's result in plain words, for the dashboard and the command line."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dialin.bandit.posterior import ArmSummary, Verdict

if TYPE_CHECKING:
    from dialin.bandit import Bandit

FEW_REWARDS = 10  # in all, below which a lead is not worth naming
FEW_VISITORS = 20  # of one arm, below which its estimate is mostly the prior
TOO_EARLY = "too early"


def rate_text(value: float, kind: str) -> str:
    if kind == "click":
        return f"{float(f'{100 * value:.3g}'):g}%"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def share_text(share: float) -> str:
    return "none" if not share else "under 0.1%" if share < 0.001 else f"{share:.1%}"


@dataclass(frozen=True)
class Standing:
    """The headline and the table are worded together, so that neither claims more than the other."""

    verdict: Verdict
    arms: dict[str, ArmSummary]
    kind: str
    goal: str

    @classmethod
    def of(cls, test: "Bandit") -> "Standing":
        return cls(test.best(), test.summary(), test.kind, test.goal)  # in this order, as arms may join

    @property
    def header(self) -> list[str]:
        clicks = self.kind == "click"
        counts = ["Visitors", "Clicks" if clicks else "Buyers"]
        estimate = "Estimated rate" if clicks else "Estimated amount a visitor"
        return [*counts, estimate, "95% interval", "Chance of being best", "Expected loss"]

    def figures(self, name: str) -> list[str]:
        """An arm's row, under `header`."""
        arm = self.arms[name]
        values = arm.rate, arm.low, arm.high, round(arm.expected_loss / arm.scale, 5) * arm.scale
        rate, low, high, loss = (rate_text(value, self.kind) for value in values)
        estimates = [rate, f"{low} to {high}"] if _is_estimated(arm) else [TOO_EARLY] * 2
        odds = [TOO_EARLY] * 2 if self._is_early else [self._chance(arm), loss]
        return [
            f"{arm.exposures:,}",
            f"{arm.successes:,}",
            *estimates,
            "retired" if arm.retired else odds[0],
            odds[1],
        ]

    def in_words(self) -> tuple[str, str]:
        """A headline, and what to do about it."""
        name, leader = f'"{self.verdict.arm}"', self.arms[self.verdict.arm]
        rewards = "clicks" if self.kind == "click" else "sales"
        if len(self._running) == 1:
            return f"Only {name} is running", "Every new visitor gets it. Add an arm to compare it with."
        if not any(arm.exposures for arm in self._running):
            return (
                "No visitors yet",
                "The arms share the traffic evenly until there is something to learn from.",
            )
        if self._has_few_rewards:
            return "Too early to say", f"Too few {rewards} have had time to come in. Keep the test running."
        if self._is_early:
            return "Too early to say", "Some arms have too few visitors to compare. Keep the test running."
        rate = rate_text(leader.rate, self.kind)
        estimate = (
            f"Its click rate is estimated at {rate}. "
            if self.kind == "click"
            else f"It brings an estimated {rate} a visitor. "
        )
        estimate *= _is_estimated(leader)
        if not self.verdict.settled:
            return (
                f"{name} leads, but it is not settled",
                f"{estimate}Its chance of being best is now {self._chance(leader)}, but such leads come and "
                "go by luck while a test runs. Keep the test running.",
            )
        bound = "more than 102" if self.goal == "maximize" else "fewer than 98"
        unit = " clicks" if self.kind == "click" else ""
        return (
            f"Choose {name}",
            f"{estimate}It is the best arm, or nearly: for every 100{unit} that it brings, no other would "
            f"bring {bound}. Such a verdict is right at least 19 times in 20, so you can stop the test.",
        )

    @property
    def _running(self) -> list[ArmSummary]:
        return [arm for arm in self.arms.values() if not arm.retired]

    @property
    def _is_early(self) -> bool:
        """A lead takes an estimate of the leader, and of an arm that it leads."""
        compared = sum(map(_is_estimated, self._running)) >= min(2, len(self._running))
        has_lead = compared and _is_estimated(self.arms[self.verdict.arm])
        return self._has_few_rewards or not (has_lead or self.verdict.settled)

    @property
    def _has_few_rewards(self) -> bool:
        few = sum(arm.successes for arm in self._running) < FEW_REWARDS
        return not self.verdict.settled and (few or not any(map(_is_estimated, self._running)))

    def _chance(self, arm: ArmSummary) -> str:
        """Near certainty is for a settled test: before that, it is often luck."""
        unsure = not self.verdict.settled and max(each.chance_best for each in self._running) > 0.9
        edge = 0.1 if unsure else 0.01
        if arm.chance_best > 1 - edge:
            return f"over {1 - edge:.0%}"
        return f"under {edge:.0%}" if arm.chance_best < edge else f"{arm.chance_best:.0%}"


def _is_estimated(arm: ArmSummary) -> bool:
    # Visitors whose rewards are still to come are among the exposures, but not yet in the posterior.
    return min(arm.exposures, arm.alpha + arm.beta) >= FEW_VISITORS
