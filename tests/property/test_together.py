"""Any study, and any calls on it in any order: all that is shown keeps every rule in force, a refusal changes
nothing, and a restart changes nothing.

| to add | edit |
|---|---|
| a kind of parameter, feedback or option | `studies.py`, which draws it |
| a call | a method of `Session` below, and its weight in `CALLS` |
| a rule | `rules.py`; and `ledger.py`, if it needs more to be remembered |

A longer search: STUDIES=2000 pytest tests/property. One study again: STUDIES=1 FIRST_SEED=17 pytest ...
"""

import json
import os
import shutil
import warnings
from itertools import product

import numpy as np
import pytest

import dialin
from dialin import protocol
from tests.property import rules
from tests.property.ledger import LIMIT, Ledger, by_column, ends_of, has_width, is_range, rank
from tests.property.rules import Case
from tests.property.studies import HEAT, NONSENSE, UNIT, Draws

USUAL_STUDIES, CALLS_EACH = 70, 14
CALLS = {
    "ask": 14,
    "pick_by_hand": 2.5,
    "add": 2,
    "change": 4,
    "prefer": 1,
    "describe": 0.7,
    "set_range": 3,
    "edit": 3,
    "forget": 0.5,
    "exclude": 0.5,
    "estimate": 1,
    "findings": 1,
    "restart": 1,
}


def plain(trial):
    facts = trial.to_json() | {"answer": trial.answer, "along": []}
    burns = trial.answer.get("burn") if isinstance(trial.answer, dict) else None
    facts["burns"] = [] if burns is None else list(zip(trial.options, np.atleast_1d(burns)))
    facts["asked_as"] = facts["feedback"]
    if "outcomes" in facts["feedback"]:  # the first outcome shapes the question
        facts |= {
            "feedback": facts["feedback"]["outcomes"]["y"],
            "answer": trial.answer and trial.answer["y"],
        }
    if facts["feedback"]["kind"] == "slider":
        places = np.linspace(0, 1, 9) if trial.state == "pending" else [facts["answer"] or 0]
        facts["along"] = list(map(trial.at, places))
    if facts["feedback"]["kind"] == "plane":
        places = (
            product([0, 0.3, 0.5, 1], repeat=2) if trial.state == "pending" else [facts["answer"] or (0, 0)]
        )
        facts["along"] = list(map(trial.at, places))
    for name in "options", "along", "suggested":
        facts[name] = facts[name] and list(map(by_column, facts[name]))
    return facts


def typed(text):
    return json.loads(text) if text in ("true", "false") or text[-1].isdigit() else text


class Session:
    def __init__(self, seed, folder):
        self.draws, self.path, self.transcript = Draws(seed), folder / f"{seed}.db", []
        self.ledger, self.pick, self.maybe = self.draws.ledger, self.draws.pick, self.draws.maybe

    def play(self):
        draws, ledger = self.draws, self.ledger
        earlier = dialin.Study(self.written(ledger.space), goal=draws.goal, feedback=draws.feedback)
        for _ in range(self.pick([0, 0, 0, 1, 6])):
            options = [draws.settings() for _ in range(draws.size)]
            earlier.add(options, draws.answer(draws.feedback, options))
        self.transcript.append(f"Study({ledger.space}, **{ledger.options}), learning from {earlier.trials}")
        lessons = [earlier] if earlier.trials else []
        self.study = dialin.Study(
            self.written(ledger.space), **ledger.options, learn_from=lessons, storage=self.path
        )
        if LIMIT in ledger.options["constraints"] and self.maybe(0.8):
            self.call("add_many", [row for person in draws.people for row in draws.sweep_of_heat(person)])
        elif self.maybe(0.4):
            self.add()
        weights = np.array(list(CALLS.values()))
        for name in [
            *draws.rng.choice(list(CALLS), CALLS_EACH, p=weights / weights.sum()),
            "estimate",
            "restart",
        ]:
            getattr(self, name)()

    def written(self, space):
        if "w[0]" in space:
            vector = space["w[0]"] | {"size": 2}
            return {name: each for name, each in space.items() if "[" not in name} | {"w": vector}
        return dialin.Candidates(self.ledger.rows) if self.ledger.rows else space

    def state(self):
        return self.study.version, self.study.trials, [self.study.ranges(p) for p in self.draws.people]

    def attempt(self, text, function):
        """The result, or the error if it is a refusal. Any other exception or warning fails the test."""
        self.transcript.append(text)
        before = self.state()
        try:
            with warnings.catch_warnings(action="error"):
                result = function()
        except (dialin.Invalid, dialin.NotFound, dialin.Conflict, dialin.Exhausted) as error:
            self.transcript.append(f"    {error!r}")
            assert self.state() == before
            return error
        if self.study.version != before[0]:
            self.ledger.follow(list(map(plain, self.study.trials)))
        return result

    def call(self, method, *arguments, **keywords):
        """None after a refusal, which is then in `self.refusal`."""
        text = f"{method}(*{arguments}, **{keywords})"
        result = self.attempt(text, lambda: getattr(self.study, method)(*arguments, **keywords))
        self.refusal = result if isinstance(result, dialin.Error) else None
        return None if self.refusal else result

    def judge(self, occasion, person, fixed, **facts):
        facts["shown"] = list(map(by_column, facts.get("shown", ())))
        broken = rules.judge(occasion, Case(self.ledger, person, fixed, **facts))
        assert not broken, f"{broken} when {occasion}: {facts.get('shown') or facts}"

    def context(self):
        name, value = self.pick(list(self.draws.settings().items()))
        return self.pick(self.draws.people), {name: value} if self.maybe(0.15) else None

    def ask(self):
        person, fixed = self.context()
        block = self.pick([None, None, "day 1", "day 2"])
        for trial in self.judged_ask(
            self.pick([1, 1, 1, 3]), person, fixed, *self.draws.other_feedback(), block
        ):
            self.end(trial, self.pick([*["tell"] * 6, "fail", "skip", "skip", None]))

    def pick_by_hand(self):
        """Whole settings or one value, anywhere or as last run."""
        person, settings = self.pick(self.draws.people), self.draws.settings()
        name = "heat" if "heat" in settings else self.pick(list(settings))
        last = self.ledger.last_run(person) or settings
        fixed = self.pick([settings, last, last | {name: settings[name]}, {name: settings[name]}])
        asked = self.judged_ask(1, person, fixed, None, self.draws.size, None)
        if offer := str(self.refusal).partition("settings allowed now are ")[2].removesuffix("."):
            nearest = {name: typed(text) for name, text in (each.split("=") for each in offer.split(", "))}
            asked = self.judged_ask(1, person, nearest, None, self.draws.size, None)
            assert "The nearest" not in str(self.refusal)
        for trial in asked:
            self.end(trial, self.pick(["tell", "tell", None]))

    def judged_ask(self, count, person, fixed, feedback, size, block):
        request, known, batch = (person, fixed, feedback, block), {t.id for t in self.study.trials}, []
        waiting = [each for t in self.study.trials_of(person) if t.state == "pending" for each in t.options]
        same = [self.pick(list(self.ledger.space))] if count > 1 and self.maybe(0.2) else []
        asked = self.call("ask_many", count, *request, same) if count > 1 else [self.call("ask", *request)]
        if self.refusal and feedback is None and not same:
            self.judge("refused", person, fixed, refusal=(type(self.refusal).__name__, str(self.refusal)))
        for trial in () if self.refusal else map(plain, asked):
            self.transcript.append(f"    {trial['id']}: {trial['options']}")
            assert (trial["state"], trial["person"]) == ("pending", person)
            facts = {"shown": trial["options"] + trial["along"], "trial": trial}
            if trial["id"] in known:
                self.judge("resumed", person, (trial["fixed"] or {}) | (fixed or {}), **facts)
            else:
                assert len(trial["options"]) == size
                pinned = {name: v for name, v in [*batch, trial][0]["options"][0].items() if name in same}
                self.judge(
                    "asked",
                    person,
                    (fixed or {}) | pinned or None,
                    batch=batch,
                    open_options=waiting,
                    same=[name for name in same if name not in (fixed or {})],
                    **facts,
                )
            batch.append(trial)
        return batch

    def end(self, trial, how, used=None):
        if how in ("tell", "correct"):
            options = used or trial["options"]
            answer = self.draws.answer(trial["asked_as"], options)
            details = self.draws.details(trial["asked_as"], options) | {"params": used}
            if told := self.call(how, trial["id"], answer, **details):
                assert self.call(how, trial["id"], answer, **details) == told
        elif how:
            self.call(how, trial["id"])

    def add(self):
        rows = [self.draws.row(self.pick(self.draws.people)) for _ in range(self.pick([1, 1, 2, 6, 12]))]
        if len(rows) > 1:
            self.call("add_many", rows)
        else:
            self.call("add", rows[0].pop("params"), **rows[0])

    def change(self):
        if not self.study.trials:
            return
        trial = plain(self.pick(self.study.trials))
        how = self.pick(["tell", "correct", "fail", "skip", "undo", "undo", "nonsense"])
        if how == "undo":
            self.call("undo", trial["person"])
        elif how == "nonsense":
            detail = {self.pick(["sd", "params", "gradient", "cost", "tags"]): self.pick(NONSENSE)}
            self.call("tell", trial["id"], self.pick(NONSENSE))
            self.call("tell", trial["id"], self.draws.answer(trial["asked_as"], trial["options"]), **detail)
            self.call("ask", **{self.pick(["fixed", "feedback"]): self.pick(NONSENSE[:3])})
        else:
            self.end(
                trial, how, [self.draws.settings() for _ in trial["options"]] if self.maybe(0.4) else None
            )

    def prefer(self):
        person, settings = self.pick(self.draws.people), self.draws.settings()
        if name := self.ledger.options["fidelity"]:
            settings[name] = ends_of(self.ledger.space[name])[1]
        if self.call("prefer", settings, person) and not (
            name and self.ledger.ranges(person)[name][1] != settings[name]
        ):
            self.judge("recommended", person, None, shown=[settings])
            if best := self.call("best", person):
                assert by_column(best.params) == settings

    def describe(self):
        """By the numbers in the settings, by noise, by one look for all, or by what is no look."""
        rng, looks = self.draws.rng, self.pick(["numbers", "numbers", "noise", "same", "nonsense"])

        def look(**params):
            numbers = [v for v in by_column(params).values() if not isinstance(v, str)]
            if looks == "numbers":
                return np.resize(np.arcsinh(np.array([*numbers, 0], float)), 3)
            return {"noise": rng.random(2), "same": 1, "nonsense": self.pick(NONSENSE)}[looks]

        person = self.pick(self.draws.people)
        if described := self.call("describe", look, 24):
            assert 0 <= described.explained <= 1 and self.study.description.looks == described.looks
        shared = self.study.ranges(person) == self.study.ranges() and LIMIT not in self.study.spec.constraints
        if (settings := self.call("settings_to_describe", 20)) and shared:
            self.judge("described", person, None, shown=settings)

    def set_range(self):
        name, parameter = self.pick(list(self.ledger.space.items()))
        ends = [self.draws.value(parameter) for _ in range(2)]
        low, high = sorted(ends, key=lambda value: rank(parameter, value))
        if parameter.get("circular"):
            low, high = ends if ends[0] - ends[1] < 360 else (ends[0], ends[0])
        elif is_range(parameter) and self.maybe(0.4) and parameter["high"] > 1e-200:  # or no digit is left
            low, high = self.pick([(low - 1, high), (low, high * 2 + 1), (low, low)])
        self.call("set_range", name, low, high, person := self.pick([None, *self.draws.people]))
        if not self.refusal:
            self.ledger.set_ranges[person][name] = low, high

    def edit(self):
        """The study's call again, by a script that changes a little and leaves most options out."""
        draws, space = self.draws, dict(self.ledger.space)
        name, parameter = self.pick(list(space.items()))
        harmless = [{}, {"unit": parameter.get("unit", "mm")}, {"hunch": draws.value(parameter)}]
        change = self.pick(harmless)
        if is_range(parameter) and has_width(parameter) and name != "heat" and self.maybe(0.25):
            change = {"high": draws.value(parameter, 0.7)}
        if "[" in name or ("high" in change and parameter.get("circular")):
            change = {}
        space[name] = parameter if self.ledger.rows else parameter | change
        changes = [{"constraints": []}, {"constraints": draws.constraints()}, {"start": []}]
        changes += [{"start": draws.starts()}, {"max_step": None}, {"max_step": draws.max_step()}]
        options = self.pick(changes) if self.maybe(0.4) else {}
        study = self.attempt(
            f"Study({space}, **{options})",
            lambda: dialin.Study(self.written(space), goal=draws.goal, storage=self.path, **options),
        )
        if isinstance(study, dialin.Error):
            assert change not in harmless or any(options.values())
            return
        self.ledger.edit(space, options)
        self.study = self.pick([study, self.study])
        for person in draws.people:
            expected = self.ledger.ranges(person)
            assert all(ends == expected[name] for name, ends in self.study.ranges(person).items())

    def forget(self):
        for person in self.study.people[:1]:
            others = [trial for trial in self.study.trials if trial.person != person]
            self.call("forget", person)
            self.ledger.forget(person)
            assert self.study.trials == others
            assert f'"{person}"'.encode() not in self.path.read_bytes()

    def exclude(self):
        for person in self.study.people[-1:]:
            trials, is_out = self.study.trials, person in self.study.journal.snapshot().excluded
            (protocol.include if is_out else protocol.exclude)(self.study, person)
            assert self.study.trials == trials

    def estimate(self):
        person, fixed = self.context()
        if best := self.call("best", person, fixed):
            self.judge("recommended", person, fixed, shown=[best.params])
        if front := self.call("pareto", person):
            self.judge("recommended", person, None, shown=[each.params for each in front])
        for each in [*filter(None, [best]), *(front or ())]:
            figures = [
                list(x.values()) if isinstance(x, dict) else [x] for x in (each.low, each.value, each.high)
            ]
            assert np.isfinite(figures).all() and (np.diff(figures, axis=0) >= 0).all() and str(each), each
        some = [self.draws.settings() for _ in range(3)]
        if guess := self.call("predict", some, person):
            assert np.isfinite([guess.low, guess.mean, guess.high, guess.sd]).all(), guess
            assert (guess.low <= guess.mean).all() and (guess.mean <= guess.high).all(), guess
        if (promise := self.call("promise", some, person)) is not None:
            assert ((promise >= 0) & (promise <= 1)).all()

    def findings(self):
        person, outcome = self.pick(self.draws.people), self.pick([None, *self.study.spec.signs])
        shares, skill = self.call("importance", person, outcome), self.call("skill", person)
        for each in [*(shares or {}).values(), *filter(None, [skill])]:
            assert 0 <= each["low"] <= each["value"] <= each["high"] <= 1, each
        assert not shares or list(shares) == self.study.space.names
        assert not skill or skill.beats_chance == (skill.low > 0)
        if groups := self.call("groups"):
            named = [name for group in groups for name in group.people]
            assert len(set(named)) == len(named) and set(named) <= set(self.study.people)
            self.judge("recommended", None, None, shown=[group.best.params for group in groups])
        if shares and self.maybe(0.3):
            assert dialin.Study.open(self.path).importance(person, outcome) == shares

    def restart(self):
        """A copy asks what the study asks. The session goes on in a new `Study`."""
        copy = dialin.Study.open(shutil.copy(self.path, self.path.with_name("copy.db")))
        person = self.pick(self.draws.people)
        assert (copy.trials, copy.ranges(person)) == (self.study.trials, self.study.ranges(person))
        for trial in self.judged_ask(1, person, None, None, self.draws.size, None):
            again = copy.ask(person)
            assert (again.id, plain(again)["options"]) == (trial["id"], trial["options"])
        self.study = dialin.Study.open(self.path)


def test_all_that_is_shown_keeps_every_rule(tmp_path):
    first, count = int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("STUDIES", USUAL_STUDIES))
    failures = []
    rules.applied.clear()
    for seed in range(first, first + count):
        session = Session(seed, tmp_path)
        try:
            session.play()
        except Exception as error:
            error.add_note("\n".join([f"Seed {seed}:", *session.transcript]))
            failures.append((seed, error))
    if failures:
        failures[0][1].add_note("\n".join(f"Seed {seed} failed: {error!r:.200}" for seed, error in failures))
        raise failures[0][1]
    assert count < USUAL_STUDIES or not rules.never_applied()


def trial_at(*options, state="answered", answer=None):
    facts = {"options": list(options), "state": state, "answer": answer, "feedback": {"kind": "number"}}
    facts["burns"] = [(options[0], answer["burn"])] if isinstance(answer, dict) else []
    return facts | {"id": id(facts), "person": None, "asked": True, "suggested": None, "block": None}


HALF, STEP = {"u": 0.5}, {"max_step": {"u": 0.1}}
SWEEP = [trial_at({"heat": heat}, answer={"burn": heat}) for heat in range(11)]


@pytest.mark.parametrize(
    ("ledger", "past", "options", "broken"),
    [
        (Ledger({"u": UNIT}), [], [{"u": 1.01}], "is_within_the_ranges_in_force_and_fixed"),
        (Ledger({"u": UNIT}), [], [HALF, HALF], "options_differ"),
        (Ledger({"u": UNIT | {"step": 0.2}}), [], [HALF], "is_a_plain_value_on_its_grid"),
        (Ledger({"u": UNIT}, [{"u": 0.4}]), [], [HALF], "is_one_of_the_candidates"),
        (Ledger({"u": UNIT, "v": UNIT}), [], [HALF], "has_just_the_parameters_that_exist"),
        (
            Ledger({"u": UNIT}, [], {"constraints": ["u < 0.2 or u > 0.8"]}),
            [],
            [HALF],
            "keeps_the_constraints",
        ),
        (
            Ledger({"u": UNIT}, [], {"start": [{"u": 0.1}]}),
            [trial_at({"u": 0.1}, state="skipped")],
            [HALF],
            "a_start_is_asked_until_it_has_been_run",
        ),
        (
            Ledger({"u": UNIT}, [], STEP | {"start": [HALF]}),
            [],
            [HALF, {"u": 0.7}],
            "stays_near_a_start_until_something_has_been_run",
        ),
        (
            Ledger({"u": UNIT}, [], STEP),
            [trial_at({"u": 0.35}), trial_at({"u": 0.45}, state="skipped")],
            [HALF],
            "is_within_a_step_of_the_last_that_was_run",
        ),
        (
            Ledger({"heat": HEAT}, [], {"constraints": [LIMIT]}),
            SWEEP,
            [{"heat": 8}],
            "is_not_far_past_a_known_limit",
        ),
        (
            Ledger({"heat": HEAT}, [], {"constraints": [LIMIT], "cautious": True}),
            SWEEP[:2],
            [{"heat": 3}],
            "keeps_to_known_ground_or_says_so",
        ),
    ],
)
def test_the_checker_notices(ledger, past, options, broken):
    ledger.follow(past)
    assert rules.judge("asked", Case(ledger, shown=options, trial=trial_at(*options))) == [broken]


def test_the_checker_notices_a_new_day_that_begins_near_the_limit():
    ledger, near = Ledger({"heat": HEAT}, [], {"constraints": [LIMIT], "cautious": True}), {"heat": 3}
    ledger.follow(SWEEP)
    case = Case(ledger, shown=[near], trial=trial_at(near) | {"block": "day 2"})
    assert rules.judge("asked", case) == ["a_new_day_leaves_half_of_the_margin_or_says_so"]


@pytest.mark.parametrize(
    ("options", "broken"),
    [
        ({"max_step": {"heat": 0.1}}, "a_pick_by_hand_keeps_the_step"),
        ({"constraints": [LIMIT], "cautious": True}, "a_pick_by_hand_keeps_to_known_ground"),
    ],
)
def test_the_checker_notices_a_jump_by_hand(options, broken):
    ledger, far = Ledger({"heat": HEAT}, [], options), {"heat": 4}
    ledger.follow(SWEEP[:2])
    case = Case(ledger, fixed=far, shown=[far], trial=trial_at(far) | {"warning": "It may cross."})
    assert rules.judge("asked", case) == [broken]
