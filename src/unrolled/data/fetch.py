"""The fetch stages: put a catalog data set, or the user's own files, into the study's folder."""

import hashlib
import os
import shutil
import time
from importlib import metadata
from pathlib import Path

from unrolled.data.catalog import Entry, Package, load_entry
from unrolled.data.dataset import ABOUT, visible_files
from unrolled.errors import InputError, UserError
from unrolled.job import Job
from unrolled.storage import write_json

DOWNLOADS = Path("data/downloads")
RETRY_PAUSES = (1, 4)  # seconds
TIMEOUT = 30


def fetch_dataset(job: Job, entry_folder: Path) -> None:
    entry = load_entry(entry_folder)
    paths = [_obtain(entry_folder.name, entry, name) for name in entry.files]
    paths += [path for package in entry.packages for path in _installed(package)]
    paths += [entry_folder / name for name in entry.bundled]
    for path in paths:
        shutil.copyfile(path, job.output / path.name)
    about = entry.model_dump(include={"title", "terms", "citation", "labelled_by_model", "layout"})
    write_json(job.output / ABOUT, about)


def copy_files(job: Job, path: Path) -> None:
    folder, files = (path, visible_files(path)) if path.is_dir() else (path.parent, [path])
    if not files:
        raise InputError(path, None, "holds no files. Check the path under `files`.")
    for file in files:
        copy = job.output / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    write_json(job.output / ABOUT, {"origin": str(folder)})


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _obtain(dataset: str, entry: Entry, name: str) -> Path:
    """A checked copy of one file: from the mirror, an earlier download, or the network."""
    mirror = os.environ.get("UNROLLED_DATA_MIRROR")
    places = [Path(folder) / dataset / name for folder in (mirror, DOWNLOADS) if folder]
    expected = entry.files[name]
    remedy = f"Get {entry.urls[-1]}/{name} (SHA-256 {expected}) and put it at {places[0]}."
    for path in places:
        if path.is_file():
            if (found := _sha256(path)) != expected:
                raise InputError(path, None, f"has the wrong checksum ({found}). {remedy}")
            return path
    accepted = os.environ.get("UNROLLED_ACCEPT_TERMS", "").replace(",", " ").split()
    if entry.restricted and dataset not in accepted:
        raise UserError(
            f"{dataset} has restricted terms, so it was not downloaded. {entry.terms}\n"
            f"If you may use it, set UNROLLED_ACCEPT_TERMS={dataset} and run again. Or: {remedy}"
        )
    failure = _download([f"{url}/{name}" for url in entry.urls], expected, places[-1])
    if failure:
        raise UserError(f"Could not download {name} for {dataset}: {failure}\n{remedy}")
    return places[-1]


def _download(urls: list[str], sha256: str, path: Path) -> Exception | None:
    """Try each address, several times over. Returns the last failure if none gave the file."""
    import pooch

    failure = None
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT)
    for pause in (0, *RETRY_PAUSES):
        time.sleep(pause)
        for url in urls:
            try:
                pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
            except (OSError, ValueError) as error:  # the network, or the checksum
                failure = error
            else:
                return None
    return failure


def _installed(package: Package) -> list[Path]:
    remedy = f"Run `pip install --force-reinstall --no-deps {package.requirement}`."
    try:
        distribution = metadata.distribution(package.requirement.partition("==")[0])
    except metadata.PackageNotFoundError:
        raise UserError(f"This data comes from a package that is missing. {remedy}") from None
    folder = Path(str(distribution.locate_file(package.folder)))
    paths = sorted({path for pattern in package.files for path in folder.glob(pattern)})
    listing = "".join(f"{_sha256(path)}  {path.name}\n" for path in paths)
    if (found := hashlib.sha256(listing.encode()).hexdigest()) != package.sha256:
        raise InputError(folder, None, f"its files have the wrong checksum ({found}). {remedy}")
    return paths
