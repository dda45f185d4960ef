"""docs/python.md: it is complete and current, and its examples run."""

import doctest
import json
import re
import runpy
import shutil
from dataclasses import is_dataclass
from inspect import isclass

import pytest
from fixtures.samples import MODELS
from fixtures.tiny_study import ROOT

import unrolled

TOOL = runpy.run_path(str(ROOT / "tools/python_reference.py"))
ENTRIES = list(TOOL["entries"]())
PAGE = (ROOT / "docs/python.md").read_text("utf-8")
STAND_INS = {
    "best/starter/ner": "ner",
    "best/starter/translation": "translator",
    "best/bank/intent": "moods",
    "best/bank/topics": "multilabel",
    "results/starter/embeddings/bilm": "bilm",
    "results/starter/embeddings/word2vec": "word2vec",
    "results/starter/language_models/trained/kn5": "kn",
}


def test_the_page_is_current():
    assert TOOL["page"]() == PAGE, "Run `make generate`."


def test_it_has_every_public_name():
    assert sorted(TOOL["PUBLIC"]) == sorted(unrolled.__all__)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_each_entry_has_its_arguments_its_result_and_an_example(entry):
    target, sections = entry.target, entry.sections
    arguments = list(dict.fromkeys(name for each in entry.signatures for name in each.parameters))
    if isclass(target) and TOOL["public_base"](target) and "__init__" not in vars(target):
        arguments = []  # they stand under its base
    assert sections[""]
    assert list(entry.items("Attributes" if is_dataclass(target) else "Args")) == arguments
    assert isclass(target) or sections.get("Returns")
    assert ">>> " in sections.get("Example", "")


class SameTypes(doctest.OutputChecker):
    """A tiny model gives other values, and may find nothing. Types and fields must agree."""

    def check_output(self, want, got, optionflags):
        def start(text):
            return re.sub(r"[-\d]", "0", text[:1].replace('"', "'"))

        def names(text):
            return set(re.findall(r"\w+[(=]|'\w+':", text))

        return start(got) == start(want) and names(got) <= names(want)


def test_the_examples_run_on_tiny_models(tmp_path, monkeypatch):
    for path, model in STAND_INS.items():
        shutil.copytree(MODELS / model, tmp_path / path)
    words = tmp_path / "results/starter/embeddings/word2vec/vocabulary.json"
    vocabulary = json.loads(words.read_text())
    vocabulary["words"][:4] = ["france", "he", "his", "she"]  # those that the examples look up
    words.write_text(json.dumps(vocabulary))
    monkeypatch.chdir(tmp_path)
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {"unrolled": unrolled}, "page", None, 0)
    failed, attempted = doctest.DocTestRunner(SameTypes(), verbose=False).run(test)
    assert not failed and attempted >= len(ENTRIES)
