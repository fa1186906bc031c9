"""Simulated participants who go through stages without a browser."""

import numpy as np

import dialin
from dialin.protocol import checking, participation_of

SPACE = {"x": (0, 1), "y": (0, 1)}


def staged(page, feedback=dialin.BestOf(2), **options):  # noqa: B008
    study = dialin.Study(SPACE, feedback=feedback, **{"seed": 0} | options)
    protocol = checking.install(study, page)
    return study, lambda person: participation_of(study, protocol, person)


def take_part(who, favourite=(0.3, 0.7), until="end", by_hand=None):
    """They answer from the distance to their favourite. Gives every state that they saw."""
    states = [who.state()]
    while (state := states[-1])["screen"] != until:
        if trial := state["trial"]:
            gaps = [np.hypot(*np.subtract([each["x"], each["y"]], favourite)) for each in trial["options"]]
            is_rating = trial["feedback"]["kind"] == "rating"
            who.answer(trial["id"], max(7 - round(8 * gaps[0]), 1) if is_rating else "ABCD"[np.argmin(gaps)])
        else:
            answers = {item["name"]: item["scale"][1] for item in state.get("items", ()) if item["scale"]}
            who.go_on(state["stage"], answers=answers, params=by_hand or dict(zip(SPACE, favourite)))
        states.append(who.state())
    return states
