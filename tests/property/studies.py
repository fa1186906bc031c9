"""Draws a study from every feature together, and input for its calls. Everything is plain data."""

import math

import numpy as np

from tests.property.ledger import LIMIT, Ledger, ends_of, is_ordered, is_range

USUAL = [
    {"low": 0.0, "high": 1.0},
    {"low": -5.0, "high": 10.0, "hunch": 2.0, "unit": "ms"},
    {"low": 1e-4, "high": 100.0, "log": True},
    {"low": 0.0, "high": 1.0, "step": 0.1},
    {"low": 0.5, "high": 8.0, "step": 0.75},
    {"low": 3.0, "high": 3.0},
    {"low": 1, "high": 4, "integer": True},
    {"low": 1, "high": 10**6, "integer": True, "log": True, "hunch": 10},
    {"low": 2, "high": 2, "integer": True},
    {"values": [1, 2, 4, 8], "ordered": True},
    {"values": ["low", "mid", "high"], "ordered": True},
    {"values": ["red", "green", "blue"], "ordered": False, "hunch": "green"},
    {"values": [True, False], "ordered": False},
    {"values": ["only"], "ordered": False},
    *[{"low": 0.0, "high": 360.0, "circular": True}] * 2,
    {"low": -180.0, "high": 180.0, "step": 25.0, "circular": True, "hunch": 170.0},
]
EXTREME = [
    {"low": 0.5, "high": 8.0, "step": 0.75, "log": True},
    {"low": 1e9, "high": 1e9 + 1},
    {"low": 0.0, "high": 1e-300},
    {"low": 0.0, "high": 1e-300, "step": 1e-301},
    {"low": -1e149, "high": 1e149},
    {"low": 1e-300, "high": 1e149, "log": True},
    {"low": -(2**53), "high": 2**53, "integer": True},
]
UNIT, HEAT = USUAL[0], {"low": 0.0, "high": 10.0}
NUMBER, EXACT = {"kind": "number"}, {"kind": "number", "noise": 0}
# Each with the number of options that it shows.
FEEDBACKS = [
    *[(NUMBER, 1)] * 3,
    (EXACT, 1),
    (NUMBER | {"noise": 0.1}, 1),
    ({"kind": "yes-no"}, 1),
    ({"kind": "rating", "low": 1, "high": 5}, 1),
    ({"kind": "rating", "low": 0, "high": 1}, 1),
    *[({"kind": "slider"}, 2)] * 2,
    ({"kind": "plane"}, 4),
    ({"kind": "best-of", "k": 2}, 2),
    ({"kind": "best-of", "k": 4}, 4),
    ({"kind": "ranking", "k": 3}, 3),
    ({"kind": "marks", "k": 3}, 3),
]
ACQUISITIONS = [*["auto"] * 5, "ei", "pi", "ucb", "thompson", "random"]
# Results are an offset plus a size times a draw. With None, each result has a scale of its own.
SCALES = [*[(0, 1)] * 6, (50, 10), (0, 1e-300), (0, 1e149), (1e12, 1e-3), (7, 0), (0, 0), None]
NONSENSE = [math.nan, math.inf, "?", None, [], {"nobody": 1}, -1e200, 10**400, np.zeros(2), np.array(99)]


class Draws:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.people = self.pick([[None], ["ann"], ["ann", "bob"], [None, "ann", "bob"]])
        self.scale, self.detail = self.pick(SCALES), self.pick([0, 0, 0.4])
        self.feedback, self.size = self.pick(FEEDBACKS)
        self.ledger = ledger = self._space()
        goals = ["minimize", "maximize", {"y": "minimize", "z": "track"}]
        goals += [{"y": "maximize", "z": "minimize"}] * (self.feedback["kind"] == "number")
        if level := {"number": 0.5, "yes-no": 0.7, "rating": self.feedback.get("low", 0) + 0.5}.get(
            kind := self.feedback["kind"]
        ):
            goals += [{"target": level}, {"threshold": level}]
            goals += [{"y": {"target": level}, "z": "minimize"}] * (kind == "number")
        self.goal = self.pick(goals)
        by_outcome = self.maybe(0.2)
        if (by_outcome or "heat" in ledger.space) and not self.is_named:
            self.goal = {"y": self.goal}
        if "heat" in ledger.space:
            self.goal |= {"burn": "track"}
        if by_outcome:
            kinds = {"y": self.feedback, "z": NUMBER, "burn": NUMBER}
            self.goal |= {"sick": "track"}
            outcomes = {name: kinds.get(name, {"kind": "yes-no", "guess": 0.2}) for name in self.goal}
            self.feedback = {"kind": "by-outcome", "outcomes": outcomes}
        ledger.options["constraints"] = self.constraints()
        ledger.options |= {"start": self.starts(), "max_step": self.max_step() if self.maybe(0.5) else None}
        ledger.options |= {"goal": self.goal, "feedback": self.feedback, "seed": seed}
        rough = [
            name
            for name, each in ledger.space.items()
            if name in ("a", "b") and is_ordered(each) and "circular" not in each
        ]
        ledger.options |= {
            "acquisition": self.pick(ACQUISITIONS),
            "cautious": self.pick([None, None, True, False]),
            "drift": self.maybe(0.2),
            "fidelity": self.pick(rough) if rough and self.maybe(0.3) else None,
            "pool": self.maybe(0.8),
        }

    @property
    def is_named(self):
        return isinstance(self.goal, dict) and "y" in self.goal

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, chance):
        return bool(self.rng.random() < chance)

    def _space(self):
        heat = {"heat": HEAT} if self.maybe(0.35) else {}
        if self.feedback["kind"] not in ("slider", "plane") and self.maybe(0.15):
            return self._table({"a": {"low": 1.0, "high": 9.0}, "b": USUAL[6], "c": USUAL[11]} | heat)
        kinds = USUAL if heat or self.maybe(0.7) else USUAL + EXTREME
        space = {name: self.pick(kinds) for name in "abc"[: self.pick([1, 2, 2, 3])]} | heat
        if self.maybe(0.25):
            space |= {"on": USUAL[12], "extra": UNIT | {"when": {"on": True}}}
        if self.maybe(0.3):
            space |= {"u": UNIT, "v": self.pick([UNIT, USUAL[3], {"low": 0, "high": 1, "integer": True}])}
        if self.maybe(0.2):
            space |= {"w[0]": UNIT, "w[1]": UNIT}
        return Ledger(space)

    def _table(self, space):
        """Its first two rows are the ends, as a table's ranges come from its rows."""
        rows = [{name: ends_of(each)[end] for name, each in space.items()} for end in (0, 1)]
        rows[1:1] = [rows[0] | {"c": "green"}]
        for _ in range(300 if "heat" in space else self.pick([0, 3, 40])):
            rows.append({name: self.value(each) for name, each in space.items()})
        return Ledger(space, [row for index, row in enumerate(rows) if row not in rows[:index]])

    def constraints(self):
        space = self.ledger.space
        on_u = ["u + v <= 1", "u + v == 1", "u < 0.2 or u > 0.8", "nonzero(u, v) <= 1"]
        texts = [self.pick(on_u)] if "u" in space else []
        texts += ["sum(w) <= 1.5 - w[0]"] * ("w[0]" in space and self.maybe(0.5))
        return texts + ["extra >= 0.5"] * ("extra" in space and self.maybe(0.4)) + [LIMIT] * ("heat" in space)

    def starts(self):
        drawn = [self.settings() for _ in range(self.pick([0, 0, 1, 1, 3]))]
        # Both or neither: rounding one alone can take their sum past 1.
        drawn = [each | {name: round(each[name], 12) for name in "uv" if name in each} for each in drawn]
        return [
            each for i, each in enumerate(drawn) if each not in drawn[:i] and not self.ledger.broken(each)
        ]

    def max_step(self):
        """Only for parameters with values close enough together to move by it."""
        step = self.pick([0.1, 0.35])
        return {
            name: 0.35 if not is_range(each) or "step" in each or "integer" in each else step
            for name, each in self.ledger.space.items()
            if is_ordered(each) and len(each.get("values", "four")) > 3
            if each.get("high") != 1 or "integer" not in each
            if not (each.get("log") and "step" in each)
        } or None

    def value(self, parameter, share=None):
        if not is_range(parameter):
            return self.pick(parameter["values"])
        low, high = ends_of(parameter)
        share = self.pick([0, 1, *self.rng.random(6).tolist()]) if share is None else share
        value = low ** (1 - share) * high**share if parameter.get("log") else low + share * (high - low)
        if "step" in parameter:
            steps = round((value - low) / parameter["step"])
            steps -= 0 <= share <= 1 and low + steps * parameter["step"] > high * (1 + 1e-9)
            value = float(f"{low + steps * parameter['step']:.12g}")
        value = round(value) if parameter.get("integer") else value
        return min(max(value, low), high) if 0 <= share <= 1 else value

    def settings(self):
        if self.ledger.rows:
            return dict(self.pick(self.ledger.rows))
        drawn = {name: self.value(each) for name, each in self.ledger.space.items()}
        if "u" in drawn and self.maybe(0.7):
            drawn["u"] = 1.0 - drawn["v"]
        return self.ledger.present(drawn)

    def a_little_outside(self):
        settings = self.settings()
        name = self.pick(list(settings))
        if (each := self.ledger.space[name]) in USUAL[:3] or name == "heat":
            settings[name] = self.value(each, self.pick([-0.02, 1.02]))
        return settings

    def other_feedback(self):
        """Now and then, another kind than the study's."""
        return self.pick(FEEDBACKS) if self.maybe(0.15) else (None, self.size)

    def number(self):
        offset, size = self.scale or self.pick(SCALES[:-1])
        return offset + size * self.rng.uniform(-1, 1)

    def answer(self, feedback, options):
        match feedback["kind"]:
            case "by-outcome":
                return self._by_outcome(feedback["outcomes"], options)
            case "number" if self.is_named:
                names = [name for name in self.goal if name != "sick" and (name != "z" or self.maybe(0.8))]
                return {name: options[0]["heat"] if name == "burn" else self.number() for name in names}
            case "number":
                return self.number()
            case "yes-no":
                return self.maybe(0.5)
            case "rating":
                return int(self.rng.integers(feedback["low"], feedback["high"] + 1))
            case "best-of":
                return self.pick(["tie", *range(len(options))])
            case "ranking":
                return self.rng.permutation(len(options)).tolist()
            case "marks":
                return self.rng.integers(3, size=len(options)).tolist()
            case "plane":
                return [self.pick([0, 1, *self.rng.random(3)]) for _ in "uv"]
            case "slider":
                return self.pick([0, 1, *self.rng.random(3)])

    def _by_outcome(self, kinds, options):
        """A slider's or a plane's `burn` would be that of the position, so there it goes unmeasured."""

        def part(name, shown):
            if kinds[name]["kind"] != "number":
                return self.answer(kinds[name], shown)
            return shown[0]["heat"] if name == "burn" else self.number()

        is_span = kinds["y"]["kind"] in ("slider", "plane")
        others = [
            name for name in kinds if name != "y" and self.maybe(0.8) and not (is_span and name == "burn")
        ]
        if len(options) == 1 or is_span:
            return {name: part(name, options) for name in ["y", *others]}
        return {"y": part("y", options)} | {name: [part(name, [each]) for each in options] for name in others}

    def details(self, feedback, options):
        details = {"cost": self.pick([1.0, 30.0, 1e-300, 1e149])} if self.maybe(self.detail) else {}
        if feedback["kind"] == "number" and self.maybe(self.detail):
            sd = self.pick([0, 0.1, 1e-300, 1e149])
            details["sd"] = {"y": sd} if self.is_named else sd
        if feedback["kind"] == "number" and self.maybe(self.detail):
            smooth = [name for name in options[0] if self.ledger.space[name] in USUAL[:3]]
            details["gradient"] = {name: self.number() for name in smooth}
        return details

    def row(self, person):
        feedback, size = self.other_feedback()
        options = [self.a_little_outside() if self.maybe(0.1) else self.settings() for _ in range(size)]
        row = {"params": options, "person": person, "feedback": feedback}
        row |= {"block": self.pick([None, None, "day 1"]), "key": self.pick([None] * 9 + ["once"])}
        if self.maybe(0.1):
            return row | {"answer": None, "state": self.pick(["failed", "skipped", "pending"])}
        kind = feedback or self.feedback
        return row | {"answer": self.answer(kind, options)} | self.details(kind, options)

    def sweep_of_heat(self, person):
        """Rows that measure the limited outcome well, and end within the limit."""
        rows = []
        for heat in [*range(10, -1, -1), 6, 5, 4, 3]:
            near = [row for row in self.ledger.rows if round(row["heat"]) == heat]
            options = [self.pick(near) if near else self.settings() | {"heat": float(heat)}]
            answer = self.answer(EXACT, options)
            rows.append({"params": options, "answer": answer, "feedback": EXACT, "person": person})
        return rows
