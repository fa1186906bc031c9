"""A user study's design, procedure and analysis, as paragraphs for a paper."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from dialin.display import counted, text
from dialin.evaluation.records import Record, records_of
from dialin.protocol import Protocol, views
from dialin.protocol.protocol import OWN, POPULATION
from dialin.protocol.stages import BLIND, Stage
from dialin.records import Spec
from dialin.study import Study


def paragraphs(study: Study) -> list[str]:
    """A study without stages has only its exclusions to tell."""
    history = study.journal.snapshot()
    if not (protocol := Protocol.stored(history)).stages:
        left_out = counted(len(history.excluded), "person", "people")
        return [f"The answers of {left_out} were excluded from the estimates."] if history.excluded else []
    everyone = [each for each in records_of(history, protocol) if each.order is not None]
    parts = [
        [*_participants(everyone), *_design(history.spec, protocol)],
        _procedure(protocol),
        _analysis(history.spec, protocol),
    ]
    return [" ".join(sentences) for sentences in parts if sentences]


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _participants(everyone: Sequence[Record]) -> list[str]:
    statuses = Counter("had not finished" if each.status == "going" else each.status for each in everyone)
    told = [
        f"{n} {('was ' if n == 1 else 'were ') * (status == 'excluded')}{status}"
        for status, n in statuses.items()
    ]
    sentences = [
        f"{counted(len(everyone), 'person', 'people')} began the study{f': {_listed(told)}' if told else ''}."
    ]
    if reasons := Counter(
        each.exclusion or "no reason given" for each in everyone if each.status == "excluded"
    ):
        sentences.append(
            f"The reasons for exclusion were: {'; '.join(f'{why} ({n})' for why, n in reasons.items())}."
        )
    if checked := [each.checks for each in everyone if each.checks]:
        sentences.append(
            f"Of {len(checked)} who met attention checks, {sum(map(all, checked))} passed every one."
        )
    if repeats := [same for each in everyone for same in each.passed("repeat")]:
        sentences.append(
            f"{sum(repeats)} of {counted(len(repeats), 'repeated question')} got the same answer again."
        )
    return sentences


def _design(spec: Spec, protocol: Protocol) -> list[str]:
    if not protocol.conditions:
        return []
    names = _listed([f"{name}{_options(spec, each)}" for name, each in protocol.conditions.items()])
    how = "within people, in orders from a balanced Latin square" if protocol.within else "between people"
    sentences = [
        f"The conditions were {names}. They varied {how}, and were not named to participants.",
        f"Each newcomer got the {'order' if protocol.within else 'condition'} that fewest had, with "
        f"ties drawn by lot; someone excluded, or idle for {protocol.drop_out_minutes:g} minutes, "
        "was replaced.",
        "No condition's model saw another's answers.",
    ]
    if cohorts := protocol.cohort_count(spec):
        sentences.append(f"Answers were pooled only within each of {counted(cohorts, 'cohort')}.")
    return sentences


def _options(spec: Spec, options: Mapping[str, Any]) -> str:
    said = [f"{name} fixed at {text(value)}" for name, value in options.get("fixed", {}).items()]
    if "acquisition" in options:
        said.append(f"acquisition {views.spec_with(spec, options).acquisition.kind}")
    if "feedback" in options:
        said.append(f"asking for {spec.check_feedback(options['feedback']).asked_for}")
    if "pool" in options:
        said.append("with pooling" if options["pool"] else "without pooling")
    return f" ({', '.join(said)})" if said else ""


def _procedure(protocol: Protocol) -> list[str]:
    stages = [stage for stage in protocol.stages if stage.kind != "end"]
    marked = [index for index, stage in enumerate(stages) if stage.conditions]
    steps = ["gave consent"] * bool(protocol.consent)
    for index, stage in enumerate(stages):
        if 0 < len(stage.conditions) < len(protocol.conditions):
            steps.append(f"in {_listed(stage.conditions)}, {_did(stage)}")
        else:
            steps.append(
                "in each condition, " * (protocol.within and marked[0] <= index <= marked[-1]) + _did(stage)
            )
    sentences = [f"Participants {'; '.join(steps)}."] if steps else []
    if protocol.measures:
        sentences.append(f"With each option they did a task, which measured {_listed(protocol.measures)}.")
    return sentences


def _did(stage: Stage) -> str:
    names = {OWN: "their own result", POPULATION: "the population's best"}
    designs = _listed([names.get(name, name) for name in stage.designs]) if stage.designs else ""
    blind = f"unlabelled and in random order ({counted(stage.rounds, 'round')})"
    settles = f", or fewer once the best had settled after {stage.settle_after}" * bool(stage.settle_after)
    return {
        "text": "read instructions",
        "break": f"rested for at least {counted(stage.seconds, 'second')}",
        "practice": f"answered {counted(stage.questions, 'practice question')}, which did not count",
        "tune": f"answered {counted(stage.questions, 'tuning question')}{settles}",
        "hand": "set the parameters by hand, with sliders",
        "check": "met an attention check",
        "repeat": f"answered {counted(stage.questions, 'earlier question')} again",
        "form": f"filled in a questionnaire of {counted(len(stage.items), 'item')}",
        "compare": f"chose between each pair of {designs}, {blind}",
        "rate": f"rated {designs} from {stage.scale[0]} to {stage.scale[1]}, {blind}",
    }[stage.kind]


def _analysis(spec: Spec, protocol: Protocol) -> list[str]:
    if all(stage.kind not in BLIND for stage in protocol.stages):
        return []
    unit = "cohort, as people in one shared a model" if protocol.cohort_count(spec) else "person"
    return [
        "Each blind stage was analysed for those who completed it and were not excluded.",
        f"The unit of analysis was the {unit}.",
        "Intervals for differences come from inverting permutation tests (sign flips for paired "
        "differences), with a Bonferroni correction to 95% over the contrasts of conditions, and apart from "
        "those, over the contrasts of designs.",
    ]
