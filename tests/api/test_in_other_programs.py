"""A model in someone else's program: pickled, forked, fed lazily, and shown."""

import copy
import itertools
import json
import multiprocessing
import pickle
import re
import shutil
import subprocess
import sys
import threading
from html.parser import HTMLParser

import pandas
import pytest
from fixtures.commands import run
from fixtures.samples import FIRST
from fixtures.tiny_study import ROOT
from hypothesis import given
from hypothesis import strategies as st

import unrolled
from unrolled.runtime.showing import Masker, as_html

EXPORT, TEXTS = FIRST / "models/export", ["Ada visits Oslo.", "", "Chen leaves Lima."]
CATS = """
import json, spacy
(nlp := spacy.blank("en")).add_pipe("my_topics")
print(json.dumps(nlp("Oslo visits Oslo").cats))
"""
POOLS = """
import multiprocessing, threading, my_ner

def tag(texts):
    return model.tag(texts)

def busy():
    for number in range(10**9):
        model.tag(f"Ada visits w{number}. " * 50)

if __name__ == "__main__":
    model, texts = my_ner.load(), ["Ada visits Oslo.", "Chen leaves Lima."]
    threading.Thread(target=busy, daemon=True).start()
    for method, function in [("fork", tag), ("fork", model.tag)] * 3 + [("spawn", model.tag)]:
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map_async(function, [texts] * 4).get(60) == [model.tag(texts)] * 4
    import os, spacy
    nlp, text = spacy.blank("en"), "Ada visits Oslo. Chen leaves:Lima_ today"
    nlp.add_pipe("my_ner")
    found = [(span.start_char, span.end_char, span.label_) for span in nlp(text).ents]
    assert found == [(span.start, span.end, span.label) for span in model.tag(text)] != []
    os._exit(0)
"""


@pytest.mark.parametrize("name", ["export", "ner", "student"])
def test_a_copy_or_a_pickle_gives_the_same_answers(name):
    model = unrolled.load(FIRST / "models" / name)
    for other in (copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert type(other) is type(model)
        assert other.tag(TEXTS) == model.tag(TEXTS)
    assert pickle.loads(pickle.dumps(model.tag(TEXTS[0]))).text == TEXTS[0]


def test_a_pickle_refuses_another_model_in_its_folder(tmp_path):
    pickled = pickle.dumps(unrolled.load(shutil.copytree(EXPORT, tmp_path / "model")))
    shutil.rmtree(tmp_path / "model")
    shutil.copytree(FIRST / "models/ner", tmp_path / "model")
    with pytest.raises(unrolled.UserError, match="no longer holds the model that was pickled"):
        pickle.loads(pickled)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_fork_waits_for_the_thread_that_holds_the_model():
    model, started = unrolled.load(EXPORT), threading.Event()
    scorer, wanted = model._predictor.scorer, model.tag(TEXTS)
    real = scorer._part

    def slow(*arguments):
        if not started.is_set():
            started.set()
            threading.Event().wait(0.3)
        return real(*arguments)

    scorer._part = slow
    threading.Thread(target=model.tag, args=[TEXTS]).start()
    started.wait()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(model.tag(TEXTS) != wanted), daemon=True
    )
    child.start()
    child.join(20)
    assert child.exitcode == 0


def test_texts_are_read_lazily_and_a_table_is_refused():
    model = unrolled.load(EXPORT)
    assert next(model.stream(itertools.cycle(TEXTS))) == model.predict(TEXTS[0])
    assert model.tag(pandas.Series(TEXTS, index=[7, 8, 9])) == model.tag(iter(TEXTS))
    with pytest.raises(unrolled.UserError, match="Give one column"):
        model.tag(pandas.DataFrame({"text": TEXTS}))


def test_a_threshold_is_the_command_lines():
    model = unrolled.load(EXPORT)
    lower, higher = sorted(span.confidence for span in model.tag(TEXTS[0]))
    (span,) = model.tag(TEXTS[0], threshold=(lower + higher) / 2)
    assert run("tag", EXPORT, "--threshold", (lower + higher) / 2, given=TEXTS[0]).split()[4:] == [
        span.text
    ]


def test_the_cache_shrinks_again_after_a_sentence_of_more_words_than_it_holds(monkeypatch):
    monkeypatch.setattr("unrolled.runtime.exported._MOST_WORDS", 50)
    model = unrolled.load(EXPORT)
    cache = model._predictor.scorer.cache
    model.tag(" ".join(f"w{number}" for number in range(200)))
    assert {len(table) for table in cache.tables.values()} == {50}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.labels = [], "", []
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_endtag(self, tag):
        assert self.tags.pop() == tag

    def handle_data(self, data):
        if self.tags[-1] == "small":
            self.labels.append(data)
        else:
            self.text += data


PARTS = st.lists(st.sampled_from(["<script>", "</mark>", "&amp;", '"', "{}", "a", " "]), min_size=1)


@given(PARTS.map("".join), st.data())
def test_users_text_stays_text_in_html(text, data):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    marks = [(*pair, "<b>{}") for pair in data.draw(st.lists(edges, max_size=4))]
    page = Page(as_html(text, marks))
    assert (page.text, page.labels, page.tags) == (text, ["<b>{}"] * len(marks), [])


def test_a_name_has_one_placeholder_and_no_part_of_a_span_shows():
    mask = Masker()
    assert mask("Ada met Bo", [(0, 3, "PER"), (8, 10, "PER")]) == "[PER_1] met [PER_2]"
    assert (
        mask("BO at Bank of Oslo Ltd.", [(0, 2, "X"), (6, 18, "ORG"), (14, 22, "LOC")])
        == "[PER_2] at [ORG_1]."
    )


def test_tag_masks_and_shows_a_file(file):
    path = file("Ada visits Oslo.\r\n\r\nAda visits Lima.")
    masked = run("tag", EXPORT, path, "--format", "masked")
    assert re.fullmatch(r"\[PER_1] visits \[LOC_1]\.\s+\[PER_1] visits \[LOC_2]\.", masked)
    page = run("tag", EXPORT, path, "--format", "html")
    assert "<i>" not in run("tag", EXPORT, "--format", "html", given="<i>Ada</i>")
    assert unrolled.load(EXPORT).tag(TEXTS[0])._repr_html_() in page


@pytest.mark.ci
@pytest.mark.slow
def test_a_wheel_in_a_fresh_environment_runs_in_pools_and_in_the_recipes(tmp_path):
    run("export", FIRST / "models/student", tmp_path / "out", "--wheel", "my_ner")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run(["tar", "-xJf", FIRST / "unchecked.tar.xz", "-C", tmp_path], check=True)
    run("export", tmp_path / "student", tmp_path / "out2", "--wheel", "my_topics")
    python, wheels = tmp_path / "env/bin/python", tmp_path.glob("out*/*.whl")
    hosts = ["pandas", "spacy", "presidio-analyzer"]
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-compile", *wheels, *hosts], check=True
    )

    def printed(code):
        (tmp_path / "program.py").write_text(code)
        return subprocess.check_output(
            [python, "-E", "program.py"], cwd=tmp_path, text=True, timeout=300
        )

    printed(POOLS)
    cats = json.loads(printed(CATS))
    verdicts = unrolled.load(tmp_path / "out2").rank("Oslo visits Oslo", top=3)
    assert cats == pytest.approx({one.label: one.confidence for one in verdicts})
    recipes = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text())
    assert list(map(printed, recipes)) == ["[['Ada', 'Oslo'], [], ['Chen', 'Lima']]\n"] * 4
