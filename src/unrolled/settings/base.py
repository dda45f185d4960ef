"""The base class of all settings, and the types of value that they share."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

# Names become folders, stage names and shell words, so they stay plain.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, lt=1)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
AUTO = 0  # how `auto` is held, so that a size is a number whichever is written


def _from_auto(value: object) -> object:
    if value == AUTO:
        raise ValueError("should be greater than 0, or `auto`.")
    return AUTO if value == "auto" else value


_OR_AUTO = (
    Field(ge=0),
    BeforeValidator(_from_auto),
    PlainSerializer(lambda value: value or "auto"),
)
IntOrAuto = Annotated[int, *_OR_AUTO]
FloatOrAuto = Annotated[float, *_OR_AUTO]


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding. Try utf-8, cp1252 or utf-16.") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Label = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v)]
Patterns = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
    incidental: ClassVar[tuple[str, ...]] = ()  # keys that only say how the work is done

    def without_effect(self) -> tuple[str, ...]:
        """The keys that are no part of a stage's recipe."""
        return self.incidental


def between(least: int, value: float, most: int) -> int:
    """To two significant digits."""
    return min(max(least, round(float(f"{value:.2g}"))), most)
