"""New projects, and the workflow files that they run."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
# A wheel gets its copy from the repository's root when it is built: see pyproject.toml.
FILES = _HERE / "files" if (_HERE / "files").is_dir() else _HERE.parents[2]
SNAKEFILE = FILES / "Snakefile"  # a project's own Snakefile names this, so it cannot be renamed
