"""Running a PyTorch model quickly, in a way that keeps each text's result apart from its neighbours'."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MODEL_LOCK = threading.RLock()
"""Held while any model loads or runs. Tokenizers are not safe to share, and one model already uses every core."""

_CPU_BATCH_TOKENS = 768
_GPU_BATCH_TOKENS = 16_384


def in_fastest_precision(model: Any) -> Any:
    """On a processor: bfloat16 where it has that, 8-bit integers on any other x86, and otherwise as the model is."""
    import torch

    from consultflow.models.embedding import int8

    if model.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return model.to(torch.bfloat16)
    if model.device.type == "cpu" and int8.supported():
        int8.quantise(model)
    return model


def batches_by_length(model: Any, lengths: Sequence[int]) -> list[list[int]]:
    """Positions in batches of one length, shortest first, so that no text is padded."""
    tokens = _CPU_BATCH_TOKENS if model.device.type == "cpu" else _GPU_BATCH_TOKENS
    by_length = defaultdict(list)
    for position, length in enumerate(lengths):
        by_length[length].append(position)
    return [
        positions[start : start + rows]
        for length, positions in sorted(by_length.items())
        for rows in [max(1, tokens // length)]
        for start in range(0, len(positions), rows)
    ]


def padded_batches(
    tokenizer: Any, model: Any, encoded: Mapping[str, Sequence[Any]], multiple: int
) -> Iterator[tuple[list[int], Any]]:
    """Positions among some encoded texts, with the model's inputs for them, shortest first.

    A text is padded by its own length alone, up to a `multiple`, so that its result does not depend on its neighbours.
    """
    lengths = [ceil(len(tokens) / multiple) * multiple for tokens in encoded["input_ids"]]
    for batch in batches_by_length(model, lengths):
        own = {name: [rows[n] for n in batch] for name, rows in encoded.items()}
        inputs = tokenizer.pad(own, "max_length", lengths[batch[0]], return_tensors="pt", verbose=False)
        yield batch, inputs.to(model.device)


def on_each_core(model: Any, forward: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Each batch's result, in order, with each core taking batches of its own.

    Cores that share one batch wait for each other after every small step, which on a busy machine is most of the time.
    """
    import torch

    threads = torch.get_num_threads()
    workers = threads if model.device.type == "cpu" else 1
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(torch.inference_mode()(forward), batches)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
