"""What is in force in a study, kept apart from dialin: from the calls that it accepted, as plain data.

A parameter is a dict with a study file's keys. A trial is `Trial.to_json()`, with its answer by index, and
for a slider `along`: the settings at some positions while it is pending, and then at the answer.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

# Each constraint on parameters that a study may draw: the names that it reads, and the same in Python.
CONSTRAINTS = {
    "u + v <= 1": ("uv", lambda u, v: u + v <= 1 + 1e-12),
    "u + v == 1": ("uv", lambda u, v: abs(u + v - 1) < 1e-8),
    "u < 0.2 or u > 0.8": ("u", lambda u: u < 0.2 or u > 0.8),
    "sum(w) <= 1.5 - w[0]": (["w[0]", "w[1]"], lambda a, b: 2 * a + b <= 1.5 + 1e-12),
    "nonzero(u, v) <= 1": ("uv", lambda u, v: u == 0 or v == 0),
    "extra >= 0.5": (["extra"], lambda extra: extra >= 0.5),
}
# The outcome `burn` is exactly the parameter `heat`, which goes from 0 to 10.
LIMIT, WELL_WITHIN, FAR_PAST = "burn <= 5", 4, 7.5
NEAR_ENOUGH = 0.05  # a model's error in a `burn` that has been measured at every whole `heat`


def is_range(parameter):
    return "low" in parameter


def is_ordered(parameter):
    return is_range(parameter) or parameter["ordered"]


def is_continuous(parameter):
    return is_range(parameter) and parameter.keys().isdisjoint(["step", "integer"]) and has_width(parameter)


def has_width(parameter):
    return len(set(ends_of(parameter))) > 1


def ends_of(parameter):
    if is_range(parameter):
        return parameter["low"], parameter["high"]
    return parameter["values"][0], parameter["values"][-1]


def rank(parameter, value):
    """A number that puts the parameter's values in order."""
    return value if is_range(parameter) else parameter["values"].index(value)


def share(parameter, value):
    """Where a value lies in the declared range."""
    scale = math.log if parameter.get("log") else lambda each: rank(parameter, each)
    low, high = map(scale, ends_of(parameter))
    return (scale(value) - low) / (high - low) if high > low else 0


def distance(parameter, a, b):
    """As a share of the declared range. On a circle, the short way."""
    gap = abs(share(parameter, a) - share(parameter, b))
    return min(gap, 1 - gap) if parameter.get("circular") else gap


def is_between(parameter, low, value, high):
    """On a circle, going upwards from `low`; and its two ends are one value."""
    if not parameter.get("circular"):
        return rank(parameter, low) <= rank(parameter, value) <= rank(parameter, high)
    names = ends_of(parameter) if value in ends_of(parameter) else [value]
    return any(low <= each <= high if low <= high else each >= low or each <= high for each in names)


def by_column(settings):
    """The vector `w` is kept here as the parameters `w[0]` and `w[1]`."""
    return {
        f"{name}[{index}]" if isinstance(value, list) else name: each
        for name, value in settings.items()
        for index, each in enumerate(value if isinstance(value, list) else [value])
    }


def favourite(trial):
    kind, answer = trial["feedback"]["kind"], trial["answer"]
    if answer is None or answer == "tie" or len(trial["options"]) == 1:
        return trial["options"][0]
    if kind in ("slider", "plane"):
        return trial["along"][-1]
    if kind == "marks":
        return trial["options"][answer.index(max(answer))]
    return trial["options"][answer[0] if kind == "ranking" else answer]


@dataclass
class Ledger:
    space: dict
    rows: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    set_ranges: dict = field(default_factory=lambda: defaultdict(dict))
    # Those that are no longer pending, by id, in the order that they ended.
    ended: dict = field(default_factory=dict)
    # People who were asked a start that had to be moved, so that which ones they have run is not plain.
    moved_starts: set = field(default_factory=set)

    def edit(self, space, options):
        """An option left out stays. A new declared range replaces the shared one, and cuts a person's."""
        for name, parameter in space.items():
            if (ends := ends_of(parameter)) != ends_of(self.space[name]):
                self.set_ranges[None].pop(name, None)
                for ranges in self.set_ranges.values():
                    if name in ranges:
                        ranges[name] = max(ranges[name][0], ends[0]), min(ranges[name][1], ends[1])
        self.space, self.options = space, self.options | options

    def follow(self, trials):
        ended = {trial["id"]: trial for trial in trials if trial["state"] != "pending"}
        self.ended = {id_: ended[id_] for id_ in [*self.ended, *ended] if id_ in ended}

    def forget(self, person):
        self.set_ranges.pop(person, None)
        self.moved_starts.discard(person)

    def ranges(self, person, fixed=None):
        declared = {name: ends_of(parameter) for name, parameter in self.space.items()}
        pinned = {name: (value, value) for name, value in (fixed or {}).items()}
        return declared | self.set_ranges[None] | self.set_ranges[person] | pinned

    def outside(self, settings, person, fixed=None):
        """The parameters that are outside the ranges in force."""
        ranges = self.ranges(person, fixed)
        return [
            name
            for name, value in settings.items()
            if not is_between(self.space[name], ranges[name][0], value, ranges[name][1])
        ]

    def constraints(self):
        return [text for text in self.options.get("constraints", ()) if text != LIMIT]

    def broken(self, settings):
        """A constraint that names an absent parameter does not apply."""
        return [
            text
            for text in self.constraints()
            for names, holds in [CONSTRAINTS[text]]
            if settings.keys() >= set(names) and not holds(*(settings[name] for name in names))
        ]

    def allows(self, settings, person, fixed=None):
        return not self.outside(settings, person, fixed) and not self.broken(settings)

    def present(self, settings):
        """Without the parameters that `when` rules out."""
        return {
            name: settings.get(name)
            for name, parameter in self.space.items()
            if all(settings[other] == value for other, value in parameter.get("when", {}).items())
        }

    def run(self, person):
        return [t for t in self.ended.values() if t["person"] == person and t["state"] != "skipped"]

    def last_run(self, person):
        """The settings that a step counts from, if any."""
        return favourite(run[-1]) if (run := self.run(person)) else None

    def starts_left(self, person, counting_added=True):
        run = [trial for trial in self.run(person) if trial["asked"] or counting_added]
        seen = [
            option
            for trial in run
            for option in [*trial["options"][: 1 if trial.get("tags") else None], *(trial["suggested"] or ())]
        ]
        return [start for start in self.options.get("start", ()) if start not in seen]

    def steps(self, fixed=None):
        """The largest step of each parameter, but for those given."""
        steps = self.options.get("max_step") or {}
        return {name: step for name, step in steps.items() if name not in (fixed or {})}

    def picked_by_hand(self, person, fixed, settings):
        """The pins that are plainly no context: all of whole settings, or those that have been searched."""
        pins = {name: value for name, value in (fixed or {}).items() if name in settings}
        if pins.keys() == settings.keys():
            return pins
        asked = [trial for trial in self.run(person) if trial["asked"]]
        names = {name for t in asked for name in t["options"][0] if name not in (t.get("fixed") or {})}
        if any(is_ordered(p) and has_width(p) and name not in self.steps() for name, p in self.space.items()):
            names |= set(self.steps())
        names = {name for name in names - {self.options.get("fidelity")} if has_width(self.space[name])}
        return {name: value for name, value in pins.items() if name in names}

    def within_a_step(self, settings, origin, fixed=None):
        return all(
            distance(self.space[name], settings[name], origin[name]) <= step + 1e-6
            for name, step in self.steps(fixed).items()
            if name in settings and name in origin
        )

    def out_of_reach(self, origin, person):
        """The parameters whose whole range in force is more than a step away."""
        return [
            name
            for name, step in self.steps().items()
            if name in origin and "when" not in (parameter := self.space[name])
            for low, high in [self.ranges(person)[name]]
            if not is_between(parameter, low, origin[name], high)
            and min(distance(parameter, origin[name], end) for end in (low, high)) > step + 1e-6
        ]

    def burn_is_measured(self):
        return any(trial["burns"] for trial in self.ended.values())

    def is_cautious(self, person):
        chosen, on_a_person = (
            self.options.get("cautious"),
            any([person, *map(self.options.get, ["start", "max_step"])]),
        )
        return LIMIT in self.options.get("constraints", ()) and (on_a_person if chosen is None else chosen)

    def hottest_today(self, person, block):
        """What leaves half of the margin that the block's results have left, if others came before them."""
        burns = [(t["block"] == block, burn) for t in self.run(person) for _, burn in t["burns"]]
        if block is None or not self.is_cautious(person) or all(today for today, _ in burns):
            return math.inf
        margins = [5 - burn for today, burn in burns if today] or [max(5 - burn for _, burn in burns)]
        return 5 - max(min(margins), 0) / 2

    def limit_is_known(self, person):
        """Whether this person's `burn` has been measured at every whole `heat`."""
        heats = {round(settings["heat"]) for trial in self.run(person) for settings, _ in trial["burns"]}
        return LIMIT in self.options.get("constraints", ()) and heats >= set(range(11))
