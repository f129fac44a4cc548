"""The adapter and head that tune the default teacher. `python -m benchmarks.mapping_weights` writes them.

An entailment model asks whether a text proves a claim, which few answers do: "The foxes will have a field day" does
not prove that bins attract pests. The head is a logistic regression on one of the model's inner layers. It and the
adapter were fitted on coded answers, and so ask whether the text makes that point.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from consultflow.models.embedding.adapters import Adapter

FILE = Path(__file__).with_name("head.toml")
ADAPTER = Adapter(Path(__file__).with_name("adapter"))

USUAL_COSINE = 0.3
"""A verdict is the log odds that a text makes a point, for a text and a name that are this close in meaning."""


@dataclass(frozen=True)
class Head:
    model: str
    layer: int
    """The head reads this layer's mean state over the words of the name. Later layers are never run."""
    weights: list[float]
    offset: float
    cosine_weight: float
    """What closeness in meaning adds to a verdict."""


@cache
def head() -> Head:
    return TypeAdapter(Head).validate_python(tomllib.loads(FILE.read_text(encoding="utf-8")))
