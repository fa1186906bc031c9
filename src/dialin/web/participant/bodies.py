"""What the participant's page sends."""

from typing import Annotated, Any, Literal

from pydantic import Field

from dialin.web.common import shapes

Key = Annotated[str, Field(min_length=16, max_length=200, description="Random text, made by the caller.")]


class Join(shapes.Body):
    key: Key
    person: str | None = Field(None, description="The value of the `person_from` parameter.")
    consent: bool = False
    resume: bool = Field(False, description="Only look: `token` is null unless this key has joined.")


class Step(shapes.Body):
    key: Key | None = Field(None, description="With one, a repeat is harmless even after an undo.")


class Consent(Step):
    do: Literal["consent"]


class Answer(Step):
    do: Literal["answer"]
    trial: int
    answer: shapes.Answer = None
    measured: Annotated[list[dict[str, Any]] | None, shapes.AS_LIST] = Field(
        None, description="What the task measured, for each option."
    )
    seconds: float | None = Field(None, ge=0, description="From the options being drawn to the answer.")


class Mark(Step):
    do: Literal["skip", "fail", "undo"]
    trial: int


class Narrow(Step):
    do: Literal["narrow"]
    name: str
    low: shapes.End
    high: shapes.End


class Adopt(Step):
    do: Literal["adopt"]
    params: dict[str, Any]
    key: Key


class Continue(Step):
    do: Literal["continue"]
    stage: int
    answers: dict[str, Any] | None = Field(None, description="A form's, by item.")
    params: dict[str, Any] | None = Field(None, description="The settings made by hand.")


class Rehearse(Step):
    """In the owner's walk-through only: leap over a stage, or restart in another order of conditions."""

    do: Literal["leap", "restart"]
    order: int = Field(0, ge=0)


Parameters = dict[Annotated[str, Field(max_length=200)], Annotated[str, Field(max_length=2000)]]


class Turn(shapes.Whose):
    step: Consent | Answer | Mark | Narrow | Adopt | Continue | Rehearse | None = Field(
        None, discriminator="do"
    )
    parameters: Parameters = Field({}, max_length=50, description="The URL parameters of the person's link.")
