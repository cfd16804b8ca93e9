"""The config's keys and types. Values are converted too: `--config` gives every number as text."""

import inspect
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar

from annotated_types import Ge, Gt, Lt, MinLen
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

T = TypeVar("T")
_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_PER_INCH = {"in": 1, "pt": 72.27, "cm": 2.54, "mm": 25.4}


def _distinct(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("a value is repeated")
    return values


# Names become file names, labels and table cells.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=60)]
CaseName = Annotated[str, Field(pattern=r"^[A-Za-z][\w-]*$")]
Distinct = Annotated[list[T], AfterValidator(_distinct)]

# Types for the options of an experiment's `run`.
Count = Annotated[int, Ge(1)]
Size = Annotated[int, Ge(2)]
Sizes = Annotated[list[Size], MinLen(1)]
Counts = Annotated[list[Count], MinLen(1)]
NotNegative = Annotated[float, Ge(0)]
Positive = Annotated[float, Gt(0)]
Positives = Annotated[list[Positive], MinLen(1)]
Probability = Annotated[float, Gt(0), Lt(1)]
Ladder = Annotated[Distinct[T], MinLen(2)]
"""The values over which an exponent is fitted."""
Deltas = Annotated[list[Probability], MinLen(1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Titanic(Section):
    source: Literal["snapshot", "download"]
    url: str = Field(pattern="^https?://")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    timeout: float = Field(gt=0)


class Panels(Section):
    learners: Distinct[Name] | None = Field(default=None, min_length=1)
    datasets: Distinct[Name] | None = Field(default=None, min_length=1)


class Figures(Section):
    formats: Distinct[Literal["png", "pdf", "svg", "pgf"]] = Field(min_length=1)
    width: float = Field(ge=3, le=20)
    font: str = "sans-serif"
    font_size: float = Field(ge=3, le=24)
    dpi: int = Field(ge=50, le=600)
    smoke: bool = False
    only: Distinct[str] | None = None
    panels: dict[str, Panels] = {}

    @field_validator("width", mode="before")
    @classmethod
    def _in_inches(cls, width: Any) -> Any:
        """A width may have one of TeX's units, as `345pt` has."""
        length = re.fullmatch(r"(\d+\.?\d*) ?(in|pt|cm|mm)", str(width))
        return float(length[1]) / _PER_INCH[length[2]] if length else width


class Synthetic(Section):
    rows: int = Field(default=1000, ge=10, le=1_000_000)


class DatasetEntry(Section):
    kind: str
    params: dict[str, Any] = {}
    resample: bool | None = None


class LearnerEntry(Section):
    kind: str
    params: dict[str, Any] = {}
    classifier: "LearnerEntry | None" = None
    optional: bool = False

    @field_validator("params")
    @classmethod
    def _read_text(cls, value: Any) -> Any:
        """scikit-learn's parameters have no types to convert to, so their text must tell."""
        if isinstance(value, dict):
            return {cls._read_text(k): cls._read_text(v) for k, v in value.items()}
        if isinstance(value, list):
            return [cls._read_text(each) for each in value]
        if not isinstance(value, str):
            return value
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
            return int(value) if value.lstrip("+-").isdigit() else float(value)
        return _WORDS.get(value, value)


class Overrides(BaseModel, extra="allow"):
    """Any other key is checked against the signature of the experiment's `run`."""

    dataset: Name | None = None
    learner: Name | None = None
    repetitions: int | None = Field(default=None, ge=2)


class Experiment(Section):
    datasets: Distinct[Name] = Field(default=[], min_length=1)
    learners: Distinct[Name] = Field(default=[], min_length=1)
    run: Distinct[CaseName] | None = None
    options: Overrides = Overrides()
    cases: dict[CaseName, Overrides] = {}
    repetitions_per_job: int | None = Field(default=None, ge=1)
    cases_per_job: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        if bool(self.datasets) != bool(self.learners):
            raise ValueError("datasets and learners go together")
        return self


class Config(Section):
    seed: int = Field(ge=0)
    standalone: bool = False
    module_folders: list[str] = []
    titanic: Titanic
    figures: Figures
    synthetic: Synthetic = Synthetic()
    datasets: dict[Name, DatasetEntry]
    learners: dict[Name, LearnerEntry]
    studies: dict[str, Experiment]


def checked(
    function: Callable[..., Any], values: dict[str, Any], given: Collection[str] = ()
) -> dict[str, Any]:
    """Convert the values to the types of a section, or of a function's arguments.

    `given` names the arguments that are supplied otherwise.
    """
    section = section_of(_model(function, tuple(given)), values)
    return {name: getattr(section, name) for name in values}


def section_of(kind: type[Section], values: dict[str, Any]) -> Section:
    """The checked values, or an error that names each wrong one."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise ValueError("; ".join(map(_sentence, error.errors()))) from None


@cache
def _model(function: Callable[..., Any], given: tuple[str, ...]) -> type[Section]:
    if isinstance(function, type) and issubclass(function, Section):
        return function
    fields: dict[str, Any] = {
        name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for name, p in inspect.signature(function, eval_str=True).parameters.items()
        if name not in given
    }
    return create_model("Arguments", __base__=Section, **fields)


def _sentence(error: Any) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}"
    if error["type"] == "value_error" and not key:
        return str(error["ctx"]["error"])
    if error["type"] == "missing":
        return f"{key} is missing"
    return f"{key} cannot be {error['input']!r}: {error['msg']}"
