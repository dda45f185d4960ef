"""Print docs/python.md from the docstrings of the names in ``unrolled.__all__``.

A docstring is Markdown, followed by Google-style sections: Args, Attributes, Returns, Raises and
Example. A method's example may use the variable that its class's example sets.
"""

import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass
from typing import get_overloads

import unrolled

INTRODUCTION = """# Python reference

These names are the whole Python API. Every module below `unrolled` is internal.
[Using models](using-models.md) has the commands, and the [limits](using-models.md#limits) on input.
`make generate` writes this page from the docstrings.

{contents}

The examples run in a checkout, after `import unrolled` and after `make` has trained the starter
study. Your numbers may differ a little, since they depend on the processor. The starter has no
classifier. To get the two that are used here, save this study as `bank.yaml`, and run
`snakemake model --configfile bank.yaml`:

```yaml
name: bank
datasets: [banking77]
tasks:
  intent: {{kind: classification, data: {{source: banking77, max_examples: 2000}}}}
  topics: {{kind: multilabel, data: {{source: banking77, max_examples: 2000}}}}
grid: {{tasks: [intent, topics], embeddings: [], seeds: [1]}}
```
"""
CONTENTS = {
    "Opening a model": ["load"],
    "Models of tasks": ["TaskModel", "Tagger", "Classifier", "MultilabelClassifier", "Translator"],
    "Embeddings": ["Embedding", "WordVectors", "BiLM"],
    "Language models": ["LanguageModel"],
    "Results and errors": ["Span", "Verdict", "Likelihood", "UserError"],
}
PUBLIC = {name: getattr(unrolled, name) for names in CONTENTS.values() for name in names}


@dataclass(frozen=True)
class Entry:
    """A function, a class, a method or a property."""

    name: str  # as in "Tagger.tag"
    target: Callable[..., object] | property

    @property
    def sections(self) -> dict[str, str]:
        """The docstring by heading. What precedes the first one is under ""."""
        text = inspect.cleandoc(self.target.__doc__ or "")
        parts = ["", *re.split(r"^(Args|Attributes|Returns|Raises|Example):$", text, flags=re.M)]
        bodies = (textwrap.dedent(body).strip() for body in parts[1::2])
        return dict(zip(parts[::2], bodies, strict=True))

    def items(self, heading: str) -> dict[str, str]:
        """The ``name: meaning`` lines of a section, whose further lines are indented."""
        lines = re.findall(r"^\**(\w+): (.*(?:\n .*)*)", self.sections.get(heading, ""), re.M)
        return {name: " ".join(meaning.split()) for name, meaning in lines}

    @property
    def signatures(self) -> list[inspect.Signature]:
        """One for each overload, without ``self``. A property and an exception have none."""
        target = self.target
        if isinstance(target, property) or target is unrolled.UserError:
            return []
        functions = [target.__init__] if inspect.isclass(target) else get_overloads(target)
        return [
            signature.replace(
                parameters=[p for name, p in signature.parameters.items() if name != "self"]
            )
            for signature in map(inspect.signature, functions or [target])
        ]


def public_base(cls: type) -> str | None:
    return next((base.__name__ for base in cls.__mro__[1:] if base in PUBLIC.values()), None)


def members(cls: type) -> dict[str, Callable[..., object] | property]:
    """The public methods and properties that come from this package, and not from torch."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("unrolled.")]
    inherited = {name: member for base in ours for name, member in vars(base).items()}
    return {
        name: member
        for name, member in sorted(inherited.items())
        if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
    }


def entries() -> Iterator[Entry]:
    """In the page's order. A method that several classes have stands under the first."""
    given = set()
    for name, target in PUBLIC.items():
        yield Entry(name, target)
        for key, member in members(target).items() if inspect.isclass(target) else ():
            if member not in given:
                given.add(member)
                yield Entry(f"{name}.{key}", member)


def link(name: str, text: str = "") -> str:
    return f"[`{text or name}`](#{name.lower().replace('.', '')})"


def linked(text: str) -> str:
    """Public names and ``docs/PAGE.md#ANCHOR`` become links."""

    def page(match: re.Match[str]) -> str:
        return f"[{(match[3] or match[2]).replace('-', ' ').capitalize()}]({match[1]})"

    text = re.sub(r"`(\w+)`", lambda m: link(m[1]) if m[1] in PUBLIC else m[0], text)
    return re.sub(r"docs/(([\w-]+)\.md(?:#([\w-]+))?)", page, text)


def call(entry: Entry, signature: inspect.Signature) -> str:
    if inspect.isclass(entry.target):
        signature = signature.replace(return_annotation=signature.empty)
    name = entry.name.split(".")[1] if "." in entry.name else f"unrolled.{entry.name}"
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=\w)", "", str(signature))  # types, without their modules
    text = re.sub(r"ndarray\[.*dtype\[(\w+)\]\]", r"NDArray[\1]", text)
    text = re.sub(r"-> '(.*)'$", r"-> \1", text)
    if len(name + text) > 100:
        arguments, arrow, result = text[1:].rpartition(")")
        lines = re.split(r", (?![^\[]*\])", arguments)
        text = "(\n" + "".join(f"    {line},\n" for line in lines) + arrow + result
    return name + text


def table(title: str, items: dict[str, str]) -> str:
    rows = (f"| `{name}` | {linked(meaning)} |" for name, meaning in items.items())
    return "\n".join([f"| {title} | Meaning |", "|---|---|", *rows])


def describe(entry: Entry, homes: dict[object, str]) -> Iterator[str]:
    """Its paragraphs. ``homes`` has the name under which each method stands."""
    target, sections = entry.target, entry.sections
    yield f"{'###' if '.' in entry.name else '##'} `{entry.name}`"
    if entry.signatures and not is_dataclass(target):
        yield "\n".join(["```python", *(call(entry, s) for s in entry.signatures), "```"])
    yield linked(sections[""])
    if inspect.isclass(target):
        if base := public_base(target):
            yield f"It takes the arguments of {link(base)}, and has its attributes."
        if links := [link(homes[member], name) for name, member in members(target).items()]:
            yield f"Its methods and properties: {', '.join(links)}."
    for heading, title in (("Args", "Argument"), ("Attributes", "Attribute")):
        if heading in sections:
            yield table(title, entry.items(heading))
    if "Returns" in sections:
        yield f"**Returns:** {linked(sections['Returns'])}"
    for error, cause in entry.items("Raises").items():
        yield f"**Raises** {link(error)}: {linked(cause)}"
    if "Example" in sections:
        yield f"```pycon\n{sections['Example']}\n```"


def page() -> str:
    rows = (f"| {topic} | {', '.join(map(link, names))} |" for topic, names in CONTENTS.items())
    contents = "\n".join(["| For | Names |", "|---|---|", *rows])
    homes = {entry.target: entry.name for entry in entries()}
    paragraphs = (paragraph for entry in entries() for paragraph in describe(entry, homes))
    return INTRODUCTION.format(contents=contents) + "\n" + "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
