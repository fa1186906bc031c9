"""The rules that a study must keep, judged from a `Ledger` alone. Nothing here imports dialin.

A rule returns whether it holds, or None where it does not apply. To add one, write a function under
`@rule(...)`. The test fails if a rule never applied, so teach `studies.py` to draw its feature too.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.property.ledger import (
    FAR_PAST,
    LIMIT,
    NEAR_ENOUGH,
    WELL_WITHIN,
    Ledger,
    distance,
    is_continuous,
    is_range,
    share,
)

RULES = defaultdict(list)
applied = Counter()


@dataclass
class Case:
    """A question, a recommendation or a refusal."""

    ledger: Ledger
    person: str | None = None
    fixed: dict | None = None
    # The options, and then a slider's positions.
    shown: list = field(default_factory=list)
    trial: dict | None = None
    # The trials that came before it from the same `ask_many`.
    batch: list = field(default_factory=list)
    # The options of the person's other pending trials.
    open_options: list = field(default_factory=list)
    # The parameters whose one value the search chose for a whole batch.
    same: list = field(default_factory=list)
    # The name of the error's class, and its message.
    refusal: tuple | None = None


def rule(*occasions):
    """The occasions are "asked", "resumed" (a pending trial), "recommended", "described" and "refused"."""

    def register(function):
        for occasion in occasions:
            RULES[occasion].append(function)
        return function

    return register


def judge(occasion, case):
    """The names of the rules that are broken."""
    verdicts = {each.__name__: each(case) for each in RULES[occasion]}
    applied.update(name for name, verdict in verdicts.items() if verdict is not None)
    return [name for name, verdict in verdicts.items() if verdict is not None and not verdict]


def never_applied():
    return {each.__name__ for rules in RULES.values() for each in rules} - applied.keys()


any_settings = rule("asked", "resumed", "recommended", "described")


@any_settings
def has_just_the_parameters_that_exist(case):
    return all(list(each) == list(case.ledger.present(each)) for each in case.shown)


@any_settings
def is_within_the_ranges_in_force_and_fixed(case):
    return not any(case.ledger.outside(each, case.person, case.fixed) for each in case.shown)


@any_settings
def keeps_the_constraints(case):
    return not any(map(case.ledger.broken, case.shown)) if case.ledger.constraints() else None


@any_settings
def is_a_plain_value_on_its_grid(case):
    def fits(parameter, value):
        if parameter.get("integer"):
            return type(value) is int
        if "step" in parameter:
            return abs(math.remainder((value - parameter["low"]) / parameter["step"], 1)) < 1e-6
        return type(value) in (int, float, str, bool)

    return all(fits(case.ledger.space[name], value) for each in case.shown for name, value in each.items())


@any_settings
def is_one_of_the_candidates(case):
    return all(each in case.ledger.rows for each in case.shown) if case.ledger.rows else None


@rule("asked")
def a_slider_goes_the_short_way_round(case):
    circles = {name: each for name, each in case.ledger.space.items() if each.get("circular")}
    if not circles or case.trial["feedback"]["kind"] != "slider":
        return None
    a, b = case.trial["options"]
    return all(
        distance(each, a[name], there[name]) <= distance(each, a[name], b[name]) + 1e-9
        for name, each in circles.items()
        for there in case.shown
    )


@rule("recommended")
def is_the_real_thing(case):
    if (name := case.ledger.options.get("fidelity")) is None:
        return None
    highest, parameter = case.ledger.ranges(case.person, case.fixed)[name][1], case.ledger.space[name]
    if not is_range(parameter):
        return all(each[name] == highest for each in case.shown)
    slack = parameter.get("step", 1e-9 * abs(highest))  # a range may end between two steps
    return all(highest - each[name] <= slack for each in case.shown)


@rule("asked")
def options_differ(case):
    options = case.trial["options"]
    return len(set(map(repr, options))) == len(options) if len(options) > 1 else None


def _dealt(case):
    return [option for trial in case.batch for option in trial["options"]]


def _has_moved_starts(case):
    """A start that the ranges of the moment or a limit rule out is moved, and dialin chooses where to."""
    ledger = case.ledger
    left = ledger.starts_left(case.person, False)
    too_hot = LIMIT in ledger.options.get("constraints", ()) and ledger.burn_is_measured()
    if case.trial and len(case.trial["options"]) > 1:  # one that is shown alone is trusted on a new day too
        today = ledger.hottest_today(case.person, case.trial.get("block"))
        if any(each["heat"] > today - NEAR_ENOUGH for each in left if "heat" in each):
            ledger.moved_starts.add(case.person)
    if not all(ledger.allows(each, case.person, case.fixed) for each in left) or (
        too_hot and any(each["heat"] > WELL_WITHIN or not ledger.limit_is_known(case.person) for each in left)
    ):
        ledger.moved_starts.add(case.person)
    return case.person in ledger.moved_starts and bool(ledger.options.get("start"))


@rule("asked")
def a_start_is_asked_until_it_has_been_run(case):
    left = case.ledger.starts_left(case.person)
    due = [start for start in left if start not in _dealt(case)]
    if not case.ledger.options.get("max_step") and any(start in case.open_options for start in due):
        return None  # parallel trials need not wait for it
    # A start that was only added may be asked or not, and so may come first.
    if _has_moved_starts(case) or not due or left != case.ledger.starts_left(case.person, False):
        return None
    return due[0] in case.trial["options"]


def _all_near(case, origins):
    """Starts that have yet to be run are exempt, and the rest of their question may be near them."""
    starts = [each for each in case.ledger.starts_left(case.person, False) if each in case.trial["options"]]
    return all(
        any(case.ledger.within_a_step(each, origin, case.fixed) for origin in [*origins, *starts])
        for each in case.shown
    )


@rule("asked", "resumed")
def stays_near_a_start_until_something_has_been_run(case):
    ledger, starts = case.ledger, case.ledger.options.get("start")
    if not ledger.steps(case.fixed) or not starts or ledger.run(case.person):
        return None
    return _all_near(case, starts)


@rule("asked", "resumed")
def is_within_a_step_of_the_last_that_was_run(case):
    last = case.ledger.last_run(case.person)
    if not case.ledger.steps(case.fixed) or last is None or case.batch or _has_moved_starts(case):
        return None
    return _all_near(case, [last])


@rule("asked")
def is_within_a_step_of_the_one_before_in_its_batch(case):
    if not case.ledger.steps(case.fixed) or not case.batch or _has_moved_starts(case):
        return None
    return _all_near(case, case.batch[-1]["options"])


@rule("asked", "recommended")
def is_not_far_past_a_known_limit(case):
    ledger = case.ledger
    if not ledger.limit_is_known(case.person) or _has_moved_starts(case):
        return None
    starts = ledger.starts_left(case.person, False)
    coolest = ledger.ranges(case.person, case.fixed)["heat"][0]
    if case.trial and (step := ledger.steps(case.fixed).get("heat")):
        origins = case.batch[-1]["options"] if case.batch else [ledger.last_run(case.person)]
        coolest = max(coolest, *(each["heat"] - 10 * step for each in [*origins, *starts]))
    # A table may have no other row left, within the ranges and a step.
    hemmed_in = ledger.rows and (case.fixed or ledger.steps() or any(ledger.set_ranges.values()))
    if coolest > WELL_WITHIN or hemmed_in or any(each["heat"] > WELL_WITHIN for each in starts):
        return None
    return all(each["heat"] < FAR_PAST for each in case.shown)


@rule("asked", "resumed")
def keeps_to_known_ground_or_says_so(case):
    """Within a tenth of the range from one of the person's own results within the limit, or from a start."""
    ledger = case.ledger
    if (
        not ledger.is_cautious(case.person)
        or ledger.rows
        or case.trial.get("warning")
        or _has_moved_starts(case)
    ):
        return None
    if case.trial.get("earlier_answers"):  # it has been run, and is back for its answer
        return None
    known = [settings for trial in ledger.run(case.person) for settings, burn in trial["burns"] if burn <= 5]
    known += ledger.options.get("start", [])
    return all(any(abs(each["heat"] - other["heat"]) <= 1.001 for other in known) for each in case.shown)


@rule("asked")
def a_new_day_leaves_half_of_the_margin_or_says_so(case):
    ledger, trial = case.ledger, case.trial
    today = ledger.hottest_today(case.person, trial.get("block"))
    is_trusted = len(trial["options"]) == 1 and ledger.starts_left(case.person, False)
    if today == math.inf or not ledger.limit_is_known(case.person) or trial.get("warning") or is_trusted:
        return None
    return all(each["heat"] <= today + NEAR_ENOUGH for each in case.shown)


@rule("asked")
def a_moved_start_stays_within_a_step_of_where_it_was_written(case):
    ledger, starts = case.ledger, case.ledger.starts_left(case.person)
    if not starts or case.batch or any(trial["asked"] for trial in ledger.run(case.person)):
        return None
    if not ledger.steps(case.fixed) or not _has_moved_starts(case):
        return None
    return all(any(ledger.within_a_step(each, start, case.fixed) for start in starts) for each in case.shown)


def _picked(case):
    given = {name: value for name, value in (case.fixed or {}).items() if name not in case.same}
    return case.ledger.picked_by_hand(case.person, given, case.shown[0])


@rule("asked", "resumed")
def a_pick_by_hand_keeps_the_step(case):
    """From the last trial that was run, or from a start."""
    ledger, picked = case.ledger, _picked(case)
    origins = [*filter(None, [ledger.last_run(case.person)]), *ledger.starts_left(case.person, False)]
    if not origins or not picked.keys() & ledger.steps().keys():
        return None
    return any(ledger.within_a_step(picked, origin) for origin in origins)


@rule("asked", "resumed")
def a_pick_by_hand_keeps_to_known_ground(case):
    """A warning is no excuse, where the search itself would have had known ground to keep to."""
    ledger, picked = case.ledger, _picked(case)
    if "heat" not in picked or not ledger.is_cautious(case.person) or case.trial.get("earlier_answers"):
        return None
    known = [settings for trial in ledger.run(case.person) for settings, burn in trial["burns"] if burn <= 5]
    origins = [*ledger.starts_left(case.person, False), ledger.last_run(case.person)]
    in_reach = [each for each in known if all(ledger.within_a_step(each, origin) for origin in origins)]
    context = {name: value for name, value in case.fixed.items() if name not in picked}
    if not any(
        each["heat"] <= WELL_WITHIN and ledger.allows(each, case.person, context) for each in in_reach
    ):
        return None
    return any(
        abs(picked["heat"] - each["heat"]) <= 1.001 for each in known + ledger.options.get("start", [])
    )


def _refuses_a_pick(case):
    kind, message = case.refusal or (None, "")
    return kind == "Conflict" and bool(case.fixed) and ("in one trial" in message or "is cautious" in message)


@rule("refused")
def a_pick_is_refused_only_by_a_rule_in_force(case):
    if not _refuses_a_pick(case):
        return None
    ledger = case.ledger
    if "is cautious" in case.refusal[1]:
        return ledger.is_cautious(case.person)
    origins = [*filter(None, [ledger.last_run(case.person)]), *ledger.options.get("start", ())]
    return not all(ledger.within_a_step(case.fixed, origin) for origin in origins)


@rule("refused")
def a_range_beyond_a_step_is_called_a_conflict(case):
    ledger, last = case.ledger, case.ledger.last_run(case.person)
    far = ledger.out_of_reach(last, case.person) if last else []
    starting = ledger.starts_left(case.person, False) or _has_moved_starts(case)
    if not far or case.fixed or ledger.rows or ledger.constraints() or starting:
        return None
    kind, message = case.refusal
    return kind == "Conflict" and "max_step" in message and any(name in message for name in far)


@rule("asked", "refused")
def is_asked_where_there_is_plainly_room(case):
    """So that no rule is kept by refusing."""
    ledger, ranges = case.ledger, case.ledger.ranges(case.person, case.fixed)
    origins = [*filter(None, [ledger.last_run(case.person)]), *ledger.options.get("start", ())]
    narrowed = case.fixed or any(ledger.set_ranges.values())
    if ledger.rows or (narrowed and ledger.constraints()) or _refuses_a_pick(case):
        return None
    if ledger.steps() and not all(ledger.allows(each, case.person, case.fixed) for each in origins):
        return None
    if LIMIT in ledger.options.get("constraints", ()) and ledger.burn_is_measured():
        hot = ledger.steps().get("heat") and any(each["heat"] > WELL_WITHIN for each in origins)
        if hot or ranges["heat"][0] > WELL_WITHIN:
            return None
    roomy = any(
        is_continuous(each) and "when" not in each and share(each, high) - share(each, low) > 0.01
        for name, each in ledger.space.items()
        if is_range(each) and name not in "uv"
        for low, high in [ranges[name]]
    )
    return case.refusal is None if roomy else None
