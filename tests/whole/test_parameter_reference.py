"""docs/parameters.md, read as a user would, against the JSON schema of a study."""

import re
import subprocess
import sys
from collections import Counter
from typing import NamedTuple

from fixtures.tiny_study import ROOT

from unrolled.study import WholeStudy

PAGE = ROOT / "docs/parameters.md"


class Row(NamedTuple):
    anchor: str  # of its heading
    key: str
    value: str
    meaning: str


def rows():
    for section in PAGE.read_text().split("\n## ")[1:]:
        heading, *lines = section.splitlines()
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for line in lines:
            if line.startswith("| `"):
                key, value, _, meaning = map(str.strip, re.split(r"(?<!\\)\|", line)[1:-1])
                yield Row(anchor, key.strip("`"), value, meaning)


def test_the_page_is_current():
    page = subprocess.check_output([sys.executable, ROOT / "tools/parameter_reference.py"])
    assert page == PAGE.read_bytes(), "Run `make generate`."


def test_the_links_lead_from_the_top_level_to_every_key_and_to_no_other():
    schema, by_place = WholeStudy.model_json_schema(), {row[:2]: row for row in rows()}
    reached = set()

    def visit(anchor, settings):
        for key, field in settings["properties"].items():
            assert (anchor, key) in by_place
            reached.add((anchor, key))
            for name in set(re.findall(r"#/\$defs/([\w-]+)", str(field))):
                (below,) = set(re.findall(r"\]\(#(.*?)\)", by_place[anchor, key].value))
                visit(below, schema["$defs"][name])

    visit("the-top-level", schema)
    assert reached == set(by_place)


def test_every_key_has_a_meaning_for_each_kind_that_takes_it():
    def says_nothing(line):
        """It is empty, or only points elsewhere."""
        said = re.sub(r"\*+.*?[:.]\*+ |See \[.*|Likewise.*", "", line)
        return len(said.split()) < 3

    silent = [row[:2] for row in rows() if any(map(says_nothing, row.meaning.split("<br>")))]
    assert not silent, "Give each field a docstring that says what it does."


def test_no_key_is_repeated():
    in_a_table = Counter((row.anchor, row.key) for row in rows())
    on_the_page = Counter((row.key, row.meaning) for row in rows())
    repeated = [key for key, count in (in_a_table + on_the_page).items() if count > 1]
    assert not repeated, "Declare it in a base class that both share, or say what differs."
