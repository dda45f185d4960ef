"""An example of semantic roles."""

from dataclasses import dataclass

from unrolled.data.examples import Sentence


@dataclass
class Proposition(Sentence):
    """A sentence with one of its predicates, and that predicate's arguments as spans."""

    predicate: int = 0
