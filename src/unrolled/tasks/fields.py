"""What each kind of task's model reads from a record of raw text."""

_PAIRED = {
    "entailment": ("premise", "hypothesis"),
    "answering": ("context", "question"),
    "roles": ("text", "predicate"),
}


def fields_of(kind: str) -> tuple[str, ...]:
    return _PAIRED.get(kind, ("text",))
