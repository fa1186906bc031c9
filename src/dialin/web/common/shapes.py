"""The shapes of requests and replies, for OpenAPI. The values in them are checked by `Study` alone."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    create_model,
    model_validator,
)

from dialin.details import DETAILS


def described(types: str, description: str) -> WithJsonSchema:
    return WithJsonSchema({"type": types.split(), "description": description})


# MATLAB writes a list of one as that one.
AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])

Person = Annotated[Any, described("string integer null", "Whose trial it is. A participant's token says.")]
Block = Annotated[Any, described("string integer null", "A day or a batch, with a baseline of its own.")]
Fixed = Annotated[Any, described("object null", "Parameters to pin, by name.")]
Kind = Annotated[Any, described("object string null", 'Another feedback, like {"kind": "best-of", "k": 2}.')]
Settings = Annotated[
    Any, described("object array null", "Values by name, or a list with those of each option.")
]
End = Annotated[Any, described("number string boolean", "Equal ends lock the parameter.")]
Answer = Annotated[
    Any,
    described(
        "number boolean string array object null",
        'A number, numbers by outcome, true or false, a label like "B", "tie", labels best first, or marks.',
    ),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Null, and MATLAB's [], are the same as leaving a field out."""
        return {k: v for k, v in given.items() if v not in (None, [])} if isinstance(given, dict) else given

    def given(self, *but: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set if name not in but}


class Whose(Body):
    person: Person = None


class Ask(Whose):
    fixed: Fixed = None
    feedback: Kind = None
    block: Block = None


class AskMany(Ask):
    n: Annotated[Any, described("integer", "How many trials.")]
    same: Annotated[list[str], AS_LIST] = Field(
        [], description="Parameters of which the batch shares one value."
    )


_DETAILS: dict[str, Any] = {
    name: (Annotated[Any, described(f"{each.types} null", each.about)], None)
    for name, each in DETAILS.items()
}
Details: Any = create_model("Details", __base__=Body, **_DETAILS)


class Tell(Details):  # type: ignore[misc]
    answer: Answer
    params: Settings = None


class Add(Details, Whose):  # type: ignore[misc]
    params: Settings
    answer: Answer = None
    feedback: Kind = None
    block: Block = None
    key: Annotated[Any, described("string integer null", "The same key again adds nothing.")] = None
    state: Literal["answered", "failed", "skipped", "pending"] = "answered"


class Prefer(Whose):
    params: dict[str, Any]
    key: Annotated[Any, described("string integer null", "The same key again adds nothing.")] = None


class AddMany(Body):
    rows: Annotated[list[Add], AS_LIST]


class Fail(Body):
    reason: str | None = None


class Undo(Whose):
    trial: int | None = Field(None, description="The trial meant. With it, a repeated request is harmless.")


class SetRange(Whose):
    name: str
    low: End
    high: End


class Points(Whose):
    params: Annotated[list[dict[str, Any]], AS_LIST, Field(description="The settings to look at.")]


class Predict(Points):
    outcome: str | None = None


class Trial(create_model("Told", **_DETAILS)):  # type: ignore[misc]
    id: int
    options: list[dict[str, Any]]
    params: dict[str, Any] | None = Field(None, description="The option, where there is only one.")
    feedback: dict[str, Any]
    state: Literal["pending", "answered", "failed", "skipped"]
    answer: Answer
    person: str | None
    block: str | None
    key: str | None
    fixed: dict[str, Any] | None
    suggested: list[dict[str, Any]] | None
    earlier_answers: list[Answer]
    asked: bool
    strategy: str | None
    model: str | None
    predicted: list[dict[str, dict[str, float]]] | None
    risk: float | None
    warning: str | None
    asked_at: str | None
    answered_at: str | None


class Estimate(BaseModel):
    params: dict[str, Any]
    value: float | dict[str, float]
    low: float | dict[str, float]
    high: float | dict[str, float]
    tried: bool
    settled: bool
    effect: bool


class Prediction(BaseModel):
    mean: list[float]
    sd: list[float]
    low: list[float]
    high: list[float]


class Refusal(BaseModel):
    error: str
    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. Nothing was changed."},
    503: {"model": Refusal, "description": "The database cannot be reached. Try again."},
}
