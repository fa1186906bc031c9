"""Rewards and counts as a caller gives them, checked against the test's kind."""

from dialin.bandit.settings import checked_amount
from dialin.bandit.tally import Arm
from dialin.errors import Invalid, listed, shown, whole

MAX_EXPOSURES = 10**12


def checked_value(kind: str, amount: object) -> float:
    if kind == "amount":
        return checked_amount("amount", amount)
    if amount is not None:
        raise Invalid(
            f"This test counts clicks, so a reward takes no amount; got {shown(amount)}. "
            "Report only the visitors who click, or make a test with kind='amount'."
        )
    return 1.0


def checked_counts(kind: str, successes: object, exposures: object, amounts: object) -> Arm:
    seen = whole("exposures", exposures, 0, MAX_EXPOSURES)
    if kind == "amount" and amounts is None and not successes:
        amounts = []
    if (kind == "amount") != (amounts is not None):
        wanted = "amounts, a list of what each paying visitor paid" if kind == "amount" else "successes"
        raise Invalid(f"Counts for a test of {kind}s are exposures and {wanted}.")
    if amounts is None:
        clicks = whole("successes", successes, 0, seen)
        return Arm("", exposures=seen, successes=clicks, total=clicks, squares=clicks)
    paid = [value for amount in listed("amounts", amounts) if (value := checked_amount("amounts", amount))]
    if len(paid) > seen or successes not in (None, len(paid)):
        raise Invalid(
            f"amounts has {len(paid)} above zero, which must be the successes and at most the exposures; "
            f"got {shown(successes)} and {seen}."
        )
    return Arm("", exposures=seen, successes=len(paid), total=sum(paid), squares=sum(y * y for y in paid))
