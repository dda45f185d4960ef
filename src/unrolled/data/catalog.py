"""The catalog: where each public data set comes from, on what terms, and how it is laid out."""

from pathlib import Path

from unrolled.settings.base import Settings
from unrolled.settings.data import Source
from unrolled.settings.loading import load_yaml
from unrolled.settings.study import Study

CATALOG = Path("data/catalog")
ENTRY = "dataset.yaml"


class Package(Settings):
    """Files that an installed Python package ships."""

    requirement: str  # name==version
    folder: str
    files: list[str]  # names or globs
    sha256: str  # of the lines "<file's SHA-256>  <name>\n", sorted by name


class Archive(Settings):
    """Hundreds of files, which come as one tar file."""

    url: str
    folder: str  # in the archive, below its single top folder
    sha256: str  # as for a package, with each name as a path inside the folder
    files: str = "**/*"  # a glob for those to take


class CatalogEntry(Settings):
    title: str
    terms: str
    citation: str
    restricted: bool = False  # downloaded only after the user opts in
    labelled_by_model: str = ""  # which one; its scores are then called model-labelled
    urls: list[str] = []  # folders, tried in order
    files: dict[str, str] = {}  # name: SHA-256
    kept_in: str = ""  # their folder in a mirror, if it is not the data set's own
    unzip: bool = False  # they are zip files, to be unpacked
    archive: Archive | None = None
    packages: list[Package] = []
    bundled: list[str] = []  # files beside the entry
    layout: dict[str, object] = {}  # defaults for a study's `text` or `data`


def load_entry(folder: Path) -> CatalogEntry:
    return load_yaml(folder / ENTRY, CatalogEntry)


def catalog_overrides(study: Study, source: Source) -> list[str]:
    """A key that the catalog supplies counts once it is written, even with its default."""
    if source.source not in study.datasets:
        return []
    return sorted(source.model_fields_set & set(load_entry(CATALOG / source.source).layout))
