"""A project with a made-up study that is small enough to run many times."""

import csv
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import get_args
from unittest import mock

import yaml
from pydantic import BaseModel

ROOT = Path(__file__).resolve().parent.parent
RUNNERS = {"snakemake": ["snakemake", "--printshellcmds"], "dvc": ["dvc", "repro"]}
PEOPLE = ["Ada", "Bruno Diaz", "Chen", "Dara Okoro"]
PLACES = ["Lima", "New Haven", "Oslo"]
VERBS = ["visits", "leaves", "likes", "paints"]
COLOURS = {"red": "rouge", "green": "vert", "blue": "bleu", "black": "noir", "grey": "gris"}

SPELLING = {"size": 4, "filters": {2: 4, 3: 4}, "highways": 1, "max_bytes": 8}
PARAMETERS = {
    "name": "tiny",
    "compute": {"device": "cpu"},
    "datasets": [],
    "files": {"text": "inputs/text.txt", "names": "inputs/names.conll", "pairs": "inputs/pairs"},
    "corpora": {"plain": {"text": "text"}},
    "word2vec": {"word2vec": {"corpus": "plain", "size": 8, "epochs": 2, "min_count": 1}},
    "bilm": {
        "bilm": {
            "corpus": "plain",
            "model": {
                "hidden": 8,
                "characters": SPELLING,
                "samples": 8,
                "tied_words": True,
                "dropout": 0.1,
            },
            "training": {"batch_tokens": 256, "evaluations_per_epoch": 2},
        }
    },
    "tasks": {
        "ner": {
            "kind": "tagging",
            "data": {"source": "names"},
            "model": {"hidden": 8, "word_size": 8, "characters": SPELLING},
            "training": {"epochs": 2, "batch_tokens": 64, "learning_rate": 0.02},
        },
        "translation": {
            "kind": "translation",
            "data": {"source": "pairs", "train": ["all.en", "all.fr"], "source_pieces": 340},
            "model": {"hidden": 8, "piece_size": 8},
            "training": {"epochs": 1},
            "decoding": {"beam": 2},
        },
    },
    "grid": {"tasks": ["ner"], "embeddings": ["bilm"], "seeds": [1]},
    "variants": {"translator": {"task": "translation", "embedding": "word2vec"}},
}
TRANSLATION_STAGES = yaml.safe_load("""
language_models: {kn2: {kind: kneser_ney, corpus: plain, order: 2}}
ensembles:
  twice: {task: translation, of: [translator, translator], beams: [1, 2]}
rescoring:
  own:
    {task: translation, lists: translator, beam: 2, translators: [translator], language_model: kn2}
probes:
  translators:
    inside:
      variants: [translator]
      sentences: [red blue, "red <b> a|b $x^$", ""]
      attention: translator
      encoder: translator
      groups: [[[red blue, red grey $x^$], [blue red]]]
""")


def tagged_sentences(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        parts = [(rng.choice(PEOPLE), "PER"), (rng.choice(VERBS), ""), (rng.choice(PLACES), "LOC")]
        parts += [(word, "") for word in rng.sample(["again", "today", "alone"], rng.randrange(3))]
        yield [
            (word, f"{'BI'[index > 0]}-{label}" if label else "O")
            for phrase, label in [*parts, (".", "")]
            for index, word in enumerate(phrase.split())
        ]


def write_inputs(folder):
    (folder / "pairs").mkdir(parents=True)
    text = (" ".join(word for word, _ in sentence) for sentence in tagged_sentences(300, 0))
    (folder / "text.txt").write_text("\n".join(text))
    rows = ("".join(f"{w}\t{tag}\n" for w, tag in s) for s in tagged_sentences(100, 1))
    (folder / "names.conll").write_text("\n".join(rows))
    rng = random.Random(2)
    lines = [rng.sample(list(COLOURS), rng.randint(1, 4)) for _ in range(200)]
    (folder / "pairs/all.en").write_text("".join(" ".join(line) + "\n" for line in lines))
    french = (" ".join(COLOURS[word] for word in line) + "\n" for line in lines)
    (folder / "pairs/all.fr").write_text("".join(french))


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        skip = shutil.ignore_patterns("__pycache__")
        for folder in ("src", "workflow", "profiles", "data/catalog"):
            shutil.copytree(ROOT / folder, root / folder, ignore=skip)
        (root / ".dvc").mkdir()
        for file in ("Snakefile", "dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config"):
            shutil.copy(ROOT / file, root / file)
        shutil.copy(ROOT / ".dvc/.gitignore", root / ".dvc")
        write_inputs(root / "inputs")
        (root / "params.yaml").write_text(yaml.safe_dump(PARAMETERS, sort_keys=False))
        project = cls(root)
        project.run("git", "init", "-q")
        project.commit()
        return project

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Project(root)

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Save")

    def environment(self):
        author = {f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")}
        author |= {f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        own = {"PYTHONPATH": str(self.root / "src"), "DVC_SITE_CACHE_DIR": f"{self.root}.dvc"}
        return os.environ | author | own | {"PATH": path}

    def run(self, *command, succeed=True):
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.environment(),
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (done.returncode == 0) == succeed, done.stdout
        return done.stdout

    def set(self, key, value):
        path = self.root / "params.yaml"
        node = content = yaml.safe_load(path.read_text())
        *parents, last = key.split(".")
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
        path.write_text(yaml.safe_dump(content, sort_keys=False))

    def graph(self):
        from unrolled.pipeline.graph import Graph

        with chdir(self.root):
            return Graph(Path("params.yaml"))

    def generate(self):
        shutil.copytree(ROOT / "tools", self.root / "tools")
        self.run(sys.executable, "tools/generate_workflow.py")

    def build(self, *names, force=False):
        """Run stages in this process, which spares the imports. Missing inputs are made first."""
        from unrolled.pipeline.run import run_stage

        def build(stage, force):
            for path in stage.inputs:
                if path in graph.producers and not path.exists():
                    build(graph.producers[path], False)
            run_stage(graph, stage, force)

        graph = self.graph()
        # Registering a model puts its store's address in the environment, for later tests to find.
        with chdir(self.root), mock.patch.dict(os.environ):
            for name in names:
                build(graph.stages[name], force)

    def scores(self):
        text = (self.root / "reports/tiny/results.csv").read_text()
        return list(csv.DictReader(text.splitlines()))

    def mlflow(self):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{self.root / 'mlflow.db'}")

    def runs(self):
        client = self.mlflow()
        return client.search_runs([client.get_experiment_by_name("tiny").experiment_id])


def run(project, runner, *more):
    """The stages that the runner started, and those of them that did their work again."""
    output = project.run(*RUNNERS[runner], *more)
    started = set(re.findall(r"stage\.py params\.yaml (\S+)", output))
    return started, started - set(re.findall(r"(\S+): nothing it depends on has changed", output))


def settings_in(annotation):
    """Every class of settings that can stand in it, or below it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        inner = [field.annotation for field in annotation.model_fields.values()]
        return {annotation}.union(*map(settings_in, inner))
    return set().union(*map(settings_in, get_args(annotation)))
