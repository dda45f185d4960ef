"""Imports point one way, and reading a study needs no torch."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from unrolled.export.sources import PACKAGE

LAYERS = [  # each may import from those before it, and from itself
    "errors kinds processes storage export_folder",
    "settings",
    "declaration model_kinds model_folder nn data scoring training",
    "language",
    "embeddings gradients",
    "runtime",
    "tasks probes teaching annotating",
    "reporting export",
    "study project",
    "pipeline",
    "api commands cli __init__",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def imports():
    """By module, those for types and those inside functions too. The tables name everything."""
    files = {
        ".".join(f.relative_to(PACKAGE).with_suffix("").parts): f for f in PACKAGE.rglob("*.py")
    }
    return {
        module: {
            name.removeprefix("unrolled.")
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("unrolled.")
            for name in (node.module, *(f"{node.module}.{one.name}" for one in node.names))
        }
        & set(files)
        for module, file in files.items()
        if module != "kinds"
    }


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(imports()).static_order())) > 200


def test_no_import_points_up():
    def height(module):
        return HEIGHT[module.partition(".")[0]]

    pairs = ((module, other) for module, others in imports().items() for other in others)
    assert [pair for pair in pairs if height(pair[1]) > height(pair[0])] == []


def test_the_graph_needs_neither_torch_nor_any_other_slow_library():
    code = "import sys, unrolled.pipeline.graph; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {
        "torch",
        "gensim",
        "sklearn",
        "scipy",
        "mlflow",
        "matplotlib",
        "transformers",
    } & set(loaded)
