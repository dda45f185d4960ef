"""The settings and the stage of a stack."""

from collections.abc import Iterator
from pathlib import Path

from unrolled.declaration import Feature, Job, StageKind
from unrolled.embeddings.kind import EmbeddingKind, copy_embedding
from unrolled.settings.base import Name, Settings
from unrolled.settings.loading import Problem, check_name
from unrolled.settings.study import Study
from unrolled.storage import write_json


class Stacked(Settings):
    of: tuple[Name, Name]
    """Two embeddings to read side by side. For a third, name an earlier stack."""


def stack_embeddings(job: Job, first_folder: Path, second_folder: Path) -> None:
    folders = first_folder, second_folder
    write_json(job.output / "model.json", {"kind": "stack", "parts": [f.name for f in folders]})
    for folder in folders:
        copy_embedding(folder, job.output / folder.name)


class StackSections(Study):
    stacks: dict[Name, Stacked] = {}
    """Embeddings that join two others side by side. See docs/pretraining.md."""

    def parts(self, embedding: str) -> list[str]:
        stack = self.stacks.get(embedding)
        return [part for name in stack.of for part in self.parts(name)] if stack else [embedding]


def _references(study: StackSections) -> Iterator[Problem]:
    ready = [name for name in study.embeddings[1:] if name not in study.stacks]
    for name, stack in study.stacks.items():
        for part in stack.of:
            yield from check_name(("stacks", name, "of"), part, ready)
        if len(set(stack.of)) == 1:
            yield ("stacks", name, "of"), "names one embedding twice. Change one."
        ready.append(name)


KIND = EmbeddingKind(network="StackEmbedder", files=())
FEATURE = Feature(
    name="stack",
    summary="Stacks of embeddings.",
    sections=StackSections,
    references=_references,
    stages=[
        StageKind(
            name="stack",
            summary="Put two embeddings side by side.",
            function="embeddings.stack.spec:stack_embeddings",
            section="stacks",
            inputs={
                "first_folder": "results/{study}/embeddings/{item.of[0]}",
                "second_folder": "results/{study}/embeddings/{item.of[1]}",
            },
            output="results/{study}/embeddings/{name}",
            arguments=lambda at: {},
        )
    ],
)
