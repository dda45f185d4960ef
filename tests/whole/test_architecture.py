"""The shape of the code, as docs/architecture.md describes it."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from fixtures.commands import run
from fixtures.samples import FIRST

from unrolled.export.sources import PACKAGE
from unrolled.kinds import EMBEDDINGS, FEATURES, TASKS
from unrolled.tasks.model import TaskNetwork, network_of

PAGE = (PACKAGE.parents[1] / "docs/architecture.md").read_text()
FILES = {".".join(f.relative_to(PACKAGE).with_suffix("").parts): f for f in PACKAGE.rglob("*.py")}
TREES = {module: ast.parse(file.read_text()) for module, file in FILES.items()}
BY_TABLE = {  # what these import by the names in kinds.py
    "study": FEATURES,
    "embeddings.interface": [f"embeddings.{k}.{m}" for k in EMBEDDINGS for m in ("spec", "model")],
    "tasks.kind": [f"tasks.{kind}.spec" for kind in TASKS],
    "tasks.model": [f"tasks.{kind}.model" for kind in TASKS],
}


def table(heading):
    """The files that the first column names, in the table under a heading of the page."""
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| `([\w/.]+)` \|", section, re.MULTILINE)


def imports(module):
    """Those for types and those inside functions too."""
    statements = (node for node in ast.walk(TREES[module]) if isinstance(node, ast.ImportFrom))
    return set(FILES) & {
        name.removeprefix("unrolled.")
        for node in statements
        if node.module.partition(".")[0] == "unrolled"
        for name in (node.module, *(f"{node.module}.{one.name}" for one in node.names))
    }


def test_there_is_no_circle():
    graph = {module: imports(module) for module in FILES}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_imports_follow_the_order_of_the_page():
    layers = [name.removesuffix(".py").rstrip("/") for name in table("The layers")]
    assert sorted(layers) == sorted({module.partition(".")[0] for module in FILES})

    def height(module):
        return layers.index(module.partition(".")[0])

    for module, file in FILES.items():
        by_name = set(re.findall(r'"([\w.]+):\w+"', file.read_text())) & set(FILES)
        others = imports(module) | by_name | set(BY_TABLE.get(module, ()))
        assert [other for other in others if height(other) > height(module)] == [], module


def test_the_manual_names_only_files_that_exist():
    root = PACKAGE.parents[1]
    folders = ("src", "tests", "tools", "benchmarks", "examples", "workflow")
    files = [file.as_posix() for folder in folders for file in (root / folder).rglob("*.py")]
    for page in [root / "README.md", *(root / "docs").glob("*.md")]:
        for name in re.findall(r"`([a-z_0-9/]+/[a-z_0-9]+\.py)`", page.read_text()):
            assert any(file.endswith(f"/{name}") for file in files), f"{page.name}: {name}"


def test_a_class_name_is_used_once():
    classes = (n.name for t in TREES.values() for n in t.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in Counter(classes).items() if count > 1] == []


@pytest.mark.parametrize("kind", TASKS)
def test_a_network_is_at_most_three_classes_deep(kind):
    ours = [base for base in network_of(kind).__mro__ if base.__module__.startswith("unrolled.")]
    assert ours[-1] is TaskNetwork and len(ours) <= 3


def test_only_a_kinds_own_folder_compares_with_its_name():
    for module, tree in TREES.items():
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
            if "kind" in ast.unparse(node.left) or "task" in ast.unparse(node.left):
                sides = (side for side in node.comparators if not isinstance(side, ast.Call))
                named = {n.value for s in sides for n in ast.walk(s) if isinstance(n, ast.Constant)}
                assert all(f".{kind}." in module for kind in named & set(TASKS)), module


@pytest.mark.parametrize("model", ["export", "ner"])
def test_a_sentence_goes_the_way_that_the_page_gives(model, tmp_path):
    """Every file whose code runs once the model is open, other than inside a torch network."""
    (text := tmp_path / "text.txt").write_text("Ada visits Oslo.\nWe met Ada in New Haven.\n")
    met = set()

    def trace(frame, event, argument):
        callers = []
        while frame:
            callers.append(frame.f_code)
            frame = frame.f_back
        names, file = {code.co_qualname for code in callers}, Path(callers[0].co_filename)
        is_opening = names & {"opened_model", "kinds_answering", "<module>"} - outside
        is_inside = any(name.startswith("WordNetwork.") for name in names)
        if "tag" in names and not is_opening and not is_inside and file.is_relative_to(PACKAGE):
            met.add(file.relative_to(PACKAGE).as_posix())

    outside = {frame.frame.f_code.co_qualname for frame in inspect.stack()}
    run("tag", FIRST / "models" / model, text)  # so that nothing is imported below
    sys.setprofile(trace)
    try:
        printed = run("tag", FIRST / "models" / model, text)
    finally:
        sys.setprofile(None)
    way = table("The way of a sentence")
    assert "Oslo" in printed and len(way) <= 8
    assert met == set(way) if model == "export" else met < set(way)


def test_the_graph_needs_neither_torch_nor_any_other_slow_library():
    code = "import sys, unrolled.pipeline.graph; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = {"torch", "gensim", "sklearn", "scipy", "mlflow", "matplotlib", "transformers"}
    assert not slow & set(loaded)
