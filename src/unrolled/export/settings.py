"""The settings of an export."""

from unrolled.settings.base import Name, Settings
from unrolled.settings.study import Study


class Export(Settings):
    int8: bool = False
    """Round the weights to 8 bits, which is smaller and about twice as fast."""
    wheel: str | None = None
    """Also build a package of this name, which pip installs without `unrolled`."""


class ExportSections(Study):
    exports: dict[Name, Export] = {}
    """By task: export its best model to `exports/STUDY/TASK`. See docs/exporting.md."""
