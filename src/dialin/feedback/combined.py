"""An answer that holds several outcomes, each with a kind of its own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from dialin.errors import Invalid, listed, shown, table
from dialin.feedback.geometry import POINT, Geometry
from dialin.feedback.kind import Feedback, typed_words


@dataclass(frozen=True)
class ByOutcome(Feedback):
    """In a gallery, an outcome that is about one option has a list, with an entry or None for each.

    On a slider or a plane, it is about the position that was chosen.
    """

    kind, names_outcomes = "by-outcome", True
    outcomes: Mapping[str, Feedback] = field(hash=False)

    def __post_init__(self) -> None:
        if not self.outcomes or any(isinstance(each, ByOutcome) for each in self.outcomes.values()):
            raise Invalid(f"feedback by outcome needs one kind for each; got {shown(self.outcomes)}.")
        if len({each.geometry for each in self.outcomes.values()} - {POINT}) > 1:
            raise Invalid(
                f"The outcomes' comparisons must show the same options; got {shown(self.outcomes)}."
            )

    def __repr__(self) -> str:
        return repr(self.outcomes)

    def of(self, outcome: str) -> Feedback | None:
        return self.outcomes.get(outcome)

    @property
    def geometry(self) -> Geometry:
        return max((each.geometry for each in self.outcomes.values()), key=lambda each: each.size)

    @property
    def asked_for(self) -> str:
        return " and ".join(f"{each.asked_for} for {name}" for name, each in self.outcomes.items())

    @property
    def prompt(self) -> str:
        return "; ".join(
            f"{name}: {each.prompt}{' (for each option)' * self.is_listed(each)}"
            for name, each in self.outcomes.items()
        )

    def is_listed(self, kind: Feedback) -> bool:
        return kind.size < self.size and not self.geometry.axes

    def _each(self, answer: object, method: Callable[[Feedback], Callable[[Any], Any]]) -> dict[str, Any]:
        """That method of each outcome's kind, on its part of the answer."""
        parts = {}
        for name, given in table("The answer", answer, self.outcomes).items():
            convert = method(kind := self.outcomes[name])
            try:
                if given is not None and not self.is_listed(kind):
                    parts[name] = convert(given)
                elif given is not None:
                    if len(entries := listed("With several options, it", given, 100)) != self.size:
                        raise Invalid(
                            f"It needs an entry for each of {self.size} options; got {shown(given)}."
                        )
                    parts[name] = [None if each is None else convert(each) for each in entries]
            except Invalid as error:
                raise Invalid(f"The answer for {name}: {error}") from None
        return {name: part for name, part in parts.items() if part != [None] * self.size}

    def check(self, answer: object) -> dict[str, Any]:
        return self._whole(self._each(answer, lambda kind: kind.check))

    def check_labelled(self, answer: object) -> dict[str, Any]:
        return self._whole(self._each(answer, lambda kind: kind.check_labelled))

    def _whole(self, answer: dict[str, Any]) -> dict[str, Any]:
        if not answer or any(isinstance(part, dict) for part in answer.values()):
            raise Invalid(
                f"The answer needs one or more of {shown(list(self.outcomes))}; got {shown(answer)}."
            )
        if self.geometry.axes and self._comparison(answer) is None:
            raise Invalid("The answer needs the position too, as the other outcomes are about it.")
        return answer

    def labelled(self, answer: Any) -> Any:
        return self._each(answer, lambda kind: kind.labelled)

    def in_words(self, answer: Any) -> Any:
        return self._each(answer, lambda kind: kind.in_words)

    def parse_part(self, outcome: str, text: str) -> Any:
        """One outcome's part, as typed. In a list, "-" is an option that was not measured."""
        kind = self.outcomes[next(iter(table("The answer", {outcome: text}, self.outcomes)))]
        if not self.is_listed(kind):
            return kind.parse(text)
        return [None if word == "-" else kind.parse(word) for word in typed_words(text)]

    def parse(self, text: str) -> Any:
        raise Invalid(
            f"The answer takes NAME=VALUE for any of {shown(list(self.outcomes))}; got {shown(text)}."
        )

    def _comparison(self, answer: Mapping[str, Any]) -> str | None:
        return next((name for name, each in self.outcomes.items() if each.size > 1 and name in answer), None)

    def preferred(self, answer: Any) -> Any:
        name = self._comparison(answer)
        return 0 if name is None else self.outcomes[name].preferred(answer[name])

    def parts(self, answer: Any) -> Iterator[tuple[str, Feedback, int | None, Any]]:
        """Each outcome, its kind, which option it is about if it is in a list, and its answer."""
        for name, part in answer.items():
            kind = self.outcomes[name]
            entries = enumerate(part) if self.is_listed(kind) else [(None, part)]
            yield from ((name, kind, index, each) for index, each in entries if each is not None)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "outcomes": {name: each.to_json() for name, each in self.outcomes.items()}}
