"""The commands of an A/B test."""

from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import dialin
from dialin.cli.common import File, Json, Storage, open_source, print_json, remark
from dialin.cli.printing import print_table
from dialin.cli.signatures import Argument, Option
from dialin.display import text
from dialin.errors import Invalid, shown

if TYPE_CHECKING:
    from dialin.bandit import Bandit
    from dialin.web.served import ServedBandit

Visitor = Annotated[str, Argument(metavar="VISITOR", help="The same each time that they come.")]
Arm = Annotated[str, Argument(metavar="ARM", help="The arm's name.")]
At = Annotated[str | None, Option(metavar="TIME", help="2027-01-31T09:00Z, or seconds since 1970.")]


def _open(file: str, storage: str | None) -> "Bandit":
    if not isinstance(test := open_source(file, storage), dialin.Bandit):
        raise Invalid(
            f'{file} is a study, and this command is for an A/B test: a file with arms = ["A", "B"].'
        )
    return test


def _time(written: str | None) -> float | datetime | None:
    if written is None:
        return None
    try:
        return float(written) if written.replace(".", "", 1).isdigit() else datetime.fromisoformat(written)
    except ValueError:
        raise Invalid(f"--at must be like 2027-01-31T09:00Z, or seconds; got {shown(written)}.") from None


def assign(
    file: File, visitor: Visitor, at: At = None, storage: Storage = None, as_json: Json = False
) -> None:
    """Print a visitor's arm."""
    arm = _open(file, storage).assign(visitor, at=_time(at))
    print_json({"arm": arm}) if as_json else print(arm)


def reward(
    file: File,
    visitor: Visitor,
    amount: Annotated[float | None, Argument(metavar="[AMOUNT]", help="For a test of amounts.")] = None,
    event: Annotated[str | None, Option(metavar="ID", help="An order's number. Each counts once.")] = None,
    at: At = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Record a visitor's click or amount."""
    counted = _open(file, storage).reward(visitor, amount, event=event, at=_time(at))
    if as_json:
        print_json({"counted": counted})
    else:
        print("Counted." if counted else "Not counted: it is a repeat, or came after the window.")


def add_counts(
    file: File,
    arm: Arm,
    exposures: Annotated[int, Option(help="How many visitors saw the arm.")],
    successes: Annotated[int | None, Option(help="How many of them clicked.")] = None,
    amounts: Annotated[
        list[float] | None,
        Option("--amounts", "--amount", help="What one visitor paid. Repeat for more."),
    ] = None,
    key: Annotated[str | None, Option(help="The same key again adds nothing.")] = None,
    at: At = None,
    storage: Storage = None,
    as_json: Json = False,
) -> None:
    """Add counts gathered elsewhere."""
    test = _open(file, storage)
    test.add_counts(arm, successes, exposures, amounts=amounts or None, key=key, at=_time(at))
    _print_summary(test, as_json)


def add_arm(file: File, arm: Arm, storage: Storage = None, as_json: Json = False) -> None:
    """Start an arm, or bring back a retired one."""
    (test := _open(file, storage)).add_arm(arm)
    _print_weights(test, as_json)


def retire(file: File, arm: Arm, storage: Storage = None, as_json: Json = False) -> None:
    """Give an arm no new visitors."""
    (test := _open(file, storage)).retire(arm)
    _print_weights(test, as_json)


def weights(file: File, storage: Storage = None, as_json: Json = False) -> None:
    """Print the share of traffic that each arm should get."""
    _print_weights(_open(file, storage), as_json)


def summary(file: File, storage: Storage = None, as_json: Json = False) -> None:
    """Print each arm's rate and its chance of being best."""
    _print_summary(_open(file, storage), as_json)


def _print_weights(test: "Bandit", as_json: bool) -> None:
    shares = test.weights()
    print_json(shares) if as_json else print_table([[arm, f"{share:.1%}"] for arm, share in shares.items()])


def _print_summary(test: "Bandit", as_json: bool) -> None:
    from dialin.bandit.wording import Standing

    if as_json:
        return print_json({name: asdict(arm) for name, arm in test.summary().items()})
    standing = Standing.of(test)
    print_table([["Arm", *standing.header], *([name, *standing.figures(name)] for name in standing.arms)])
    return print(f"\n{text('. '.join(standing.in_words()))}")


def print_best(test: "Bandit", as_json: bool) -> None:
    from dialin.bandit.wording import Standing

    if as_json:
        print_json(asdict(test.best()))
    else:
        print(text(". ".join(Standing.of(test).in_words())))


def print_site(served: "ServedBandit", root: str, as_json: bool) -> None:
    """What `dialin link` gives for an A/B test."""
    site = served.site(root)
    print_json(site) if as_json else print(site["snippet"])
    if not as_json:
        remark(f"If the site has a Content-Security-Policy, add to it: {site['policy']}")
    if not site["origins"]:
        remark('No site may use it yet. In the study file, add origins = ["https://your.site"] under [page].')
