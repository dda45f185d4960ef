"""What a user wrote into an export's folder, carried over to the export that replaces it."""

import shutil
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path

from unrolled.errors import InputError
from unrolled.saved.folders import MANIFEST, checksum
from unrolled.storage import link_or_copy, read_json

CARD = "README.md"


class Earlier:
    """The export that a folder already has, if any."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else {}
        self.sums: dict[str, str] = manifest.get("files", {})
        self.generated: str | None = manifest.get("card")  # before any edit

    def with_edits(self, card: str) -> str:
        if self.generated is None or not (self.folder / CARD).is_file():
            return card
        edited = (self.folder / CARD).read_text("utf-8", "surrogateescape")
        texts = (self.generated, edited, card)
        return "".join(f"{line}\n" for line in merged(*(text.splitlines() for text in texts)))

    def carry_files(self, target: Path) -> list[str]:
        """All that the export did not write. Gives what there is to say."""
        ours = {MANIFEST, ".snakemake_timestamp", CARD, *self.sums}
        for path in self.folder.iterdir() if self.folder.is_dir() else ():
            if path.name in ours:
                continue
            if (new := target / path.name).exists():
                raise InputError(path, None, "has the name of a file of the new export. Rename it.")
            if path.is_symlink():
                new.symlink_to(path.readlink())
            elif path.is_dir():
                shutil.copytree(path, new, symlinks=True, copy_function=link_or_copy)
            else:
                link_or_copy(path, new)
        card = self.folder / CARD
        if (
            self.generated is not None
            or not card.is_file()
            or checksum(card) == self.sums.get(CARD)
        ):
            return []
        # Nothing tells which of its lines are the user's, and the others may now be wrong.
        names = (target / f"README.edited-{number}.md" for number in count(1))
        shutil.copyfile(card, kept := next(path for path in names if not path.exists()))
        return [f"Your edited card is now {kept.name}. Edits to the new {CARD} will stay in it."]


def merged(base: list[str], edited: list[str], new: list[str]) -> list[str]:
    """The new lines, less those that the user removed, with those that the user wrote.

    Where both changed a line, both versions stay.
    """
    places, unchanged = [len(new)] * (len(base) + 1), set[int]()  # of each base line among the new
    for change, a0, a1, b0, b1 in SequenceMatcher(None, base, new, autojunk=False).get_opcodes():
        places[a0:a1] = [min(b0 + step, b1) for step in range(a1 - a0)]
        if change == "equal":
            unchanged.update(range(a0, a1))
    added, removed = defaultdict[int, list[str]](list), set[int]()
    for change, a0, a1, b0, b1 in SequenceMatcher(None, base, edited, autojunk=False).get_opcodes():
        if change != "equal":
            added[places[a1]] += edited[b0:b1]
            removed.update(places[line] for line in range(a0, a1) if line in unchanged)
    lines = []
    for place in range(len(new) + 1):
        lines += added[place]
        if place < len(new) and place not in removed:
            lines.append(new[place])
    return lines
