"""What all settings share."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field

# Names become folders, stage names and shell words, so they stay plain.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, lt=1)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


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
