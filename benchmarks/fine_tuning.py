"""What training the writer and training the teacher have in common."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_BATCHES_SORTED = 20


def batches_of(examples: Sequence[T], size: int, length: Callable[[T], int], chance: random.Random) -> list[list[T]]:
    """In random order, each with examples of about one length."""
    shuffled, batches = chance.sample(examples, len(examples)), []
    for start in range(0, len(shuffled), size * _BATCHES_SORTED):
        run = sorted(shuffled[start : start + size * _BATCHES_SORTED], key=length)
        batches += [run[n : n + size] for n in range(0, len(run), size)]
    return chance.sample(batches, len(batches))


def save_adapter(model: Any, output: Path) -> None:
    """In half precision, and without the blank model card that `save_pretrained` adds."""
    model.save_pretrained(output, state_dict={k: w.half() for k, w in model.state_dict().items() if "lora_" in k})
    (output / "README.md").unlink()
