"""What the declarations of stages ask about a source of data."""

from collections.abc import Iterator

from unrolled.data.catalog import CATALOG, load_entry
from unrolled.data.tokenizer import fault_of_language
from unrolled.settings.data import Source
from unrolled.settings.loading import Problem, Where
from unrolled.settings.study import Study


def catalog_overrides(study: Study, source: Source) -> list[str]:
    """A key that the catalog supplies counts once it is written, even with its default."""
    if source.source not in study.datasets:
        return []
    return sorted(source.model_fields_set & set(load_entry(CATALOG / source.source).layout))


def bad_language(where: Where, source: Source) -> Iterator[Problem]:
    """Not a check of the settings themselves, since a saved model with such a name must open."""
    if fault := fault_of_language(source.language):
        yield (*where, "language"), fault
