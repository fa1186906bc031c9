"""A paragraph for a paper: what was done in this study, and nothing that was not."""

from collections import Counter
from importlib.metadata import version

from dialin import display
from dialin.display import counted
from dialin.errors import NotFound
from dialin.records import Spec, Trial
from dialin.study import Study


def paragraph(study: Study) -> str:
    spec, trials = study.spec, study.trials
    answered = [trial for trial in trials if trial.state == "answered"]
    return " ".join([*_design(spec, trials, answered), *_choice(spec, trials), *_estimates(study, answered)])


def _design(spec: Spec, trials: list[Trial], answered: list[Trial]) -> list[str]:
    free = counted(sum(each.count > 1 for each in spec.space.parameters.values()), "parameter")
    among = f" among {counted(len(spec.space.candidates), 'candidate')}" if spec.space.candidates else ""
    people = {trial.person for trial in answered} - {None}
    whose = f", with answers from {counted(len(people), 'person', 'people')}" if people else ""
    sentences = [
        f"We used dialin {version('dialin')} (seed {spec.seed}) to search {free}{among}. "
        f"The goal was to {display.aim(spec)}.",
        f"The study has {counted(len(trials), 'trial')} ({display.tally(trials)}){whose}."
        if trials
        else "The study has no trials yet.",
    ]
    if others := {
        trial.feedback.kind: trial.feedback for trial in answered if trial.feedback != spec.feedback
    }:
        sentences.append(f"Some trials asked for {', or '.join(each.asked_for for each in others.values())}.")
    if added := sum(not trial.asked for trial in trials):
        sentences.append(f"{counted(added, 'trial was', 'trials were')} added, not proposed by dialin.")
    if changed := sum(bool(trial.earlier_answers) for trial in trials):
        sentences.append(f"{counted(changed, 'answer was', 'answers were')} corrected or undone.")
    return sentences


def _estimates(study: Study, answered: list[Trial]) -> list[str]:
    try:
        spec, (models, reported) = study.spec, study.engine.account(study.journal.snapshot())
    except NotFound:
        return []
    sentences = [
        f"Estimates{f' of {outcome}' * spec.named} come from {model}." for outcome, model in models.items()
    ]
    if any(trial.feedback.kind != "number" for trial in answered):
        sentences.append(
            "Judgements entered as Thurstonian (probit) statements with a lapse rate, and the posterior was "
            "found by expectation propagation."
        )
    if len({trial.person for trial in answered}) > 1:
        shared = "a function shared by all plus one of their own"
        sentences.append(
            f"Each person was modelled as {shared}, as far as their answers agreed with the others'."
            if spec.pool
            else "Each person's questions and best drew on their own answers alone; for the population's "
            f"best, each person was modelled as {shared}."
        )
    extras = {
        "Each block had its own baseline.": len({trial.block for trial in answered}) > 1,
        "The function was allowed to drift over the trials.": spec.drift,
        f"The best is at the highest {spec.fidelity}; lower values were rough trials.": spec.fidelity,
        "Stated errors of measurement were used.": any(trial.sd is not None for trial in answered),
        "Gradients were used where given.": any(trial.gradient for trial in answered),
        "Earlier studies were used as far as they agreed.": study.learns_from,
    }
    sentences += [sentence for sentence, applies in extras.items() if applies]
    return [*sentences, reported, "Intervals are 95% credible intervals for the true value."]


def _choice(spec: Spec, trials: list[Trial]) -> list[str]:
    if not (asked := Counter((trial.strategy, trial.model) for trial in trials if trial.asked)):
        return []
    ways = [
        f"{strategy or 'a method that the log does not name'}{f' under {model}' * bool(model)} "
        f"({counted(count, 'trial')})"
        for (strategy, model), count in asked.items()
    ]
    sentences = [f"Trials were proposed by {', and by '.join(ways)}."]
    if any(model for _, model in asked):
        if any(trial.state == "failed" for trial in trials):
            sentences.append("A second model learned where trials fail, and those settings were avoided.")
        if sum(trial.cost is not None for trial in trials) > 1:
            sentences.append("Gains were weighed against the predicted cost.")
    if spec.constraints:
        cautious = any(spec.is_cautious(trial.person) for trial in trials)
        how = (
            "trials widened, step by step, the ground shown to be within them"
            if cautious
            else "a trial could cross them"
        )
        learned = f" Limits on outcomes were learned, and {how}." if spec.limits else ""
        sentences.append(f"The constraints were: {'; '.join(spec.constraints)}.{learned}")
    if steps := sorted(set(spec.max_step.values())):
        which = "no setting" if len(steps) == 1 and len(spec.max_step) == len(spec.space.names) else None
        who = which or f"none of {', '.join(spec.max_step)}"
        sentences.append(f"Between a person's trials, {who} moved by more than {steps[-1]:.0%} of its range.")
    return sentences
