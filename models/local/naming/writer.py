"""The writer: a small language model, fine-tuned to name the point that a few similar answers share."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consultflow.data.files import replacing
from consultflow.data.records import digest
from consultflow.models.discovery.sentence_names import discreet
from consultflow.models.embedding.adapters import Adapter
from consultflow.models.embedding.pretrained import load_pretrained, revision_of
from consultflow.models.embedding.running import MODEL_LOCK, in_fastest_precision, on_each_core, padded_batches
from consultflow.models.local.pair_cache import Batches, Pair, kept
from consultflow.progress import progress
from consultflow.settings.local import WRITER

ADAPTER = Adapter(Path(__file__).with_name("adapter"))
"""`python -m benchmarks.writer_adapter` writes it."""

_NO_POINT = "NONE"
"""What the writer was taught to say of remarks such as "See our attached paper"."""
_ANSWER_WORDS, _QUESTION_WORDS = 30, 40
_BEAMS = 4
_AT_ONCE = 8
_MOST_TOKENS = 24
_SCORED_TOKENS, _PADDED_TO = 16, 8


def prompt_of(question: str, points: Sequence[str]) -> str:
    answers = " | ".join(_clipped(point, _ANSWER_WORDS) for point in points)
    return f"Question: {_clipped(question, _QUESTION_WORDS)} Answers: {answers} Summary:"


def write(model: str, prompts: Sequence[str], folder: Path) -> list[list[str]]:
    """For each prompt, its likeliest names in order, or none if its answers make no point. The model loads only if
    `folder` lacks some."""
    paths = {prompt: folder / "names" / f"{digest(model, ADAPTER.fingerprint, prompt)}.json" for prompt in prompts}
    if missing := sorted((prompt for prompt, path in paths.items() if not path.is_file()), key=len):
        with MODEL_LOCK, progress("Writing names", len(missing)) as advance:
            for start in range(0, len(missing), _AT_ONCE):
                batch = missing[start : start + _AT_ONCE]
                for prompt, names in zip(batch, _likeliest(model, batch), strict=True):
                    with replacing(paths[prompt]) as draft:
                        draft.write_text(json.dumps(names), encoding="utf-8")
                advance(len(batch))
    written = (json.loads(paths[prompt].read_bytes()) for prompt in prompts)
    return [names[: names.index(_NO_POINT)] if _NO_POINT in names else names for names in written]


def likelihoods(model: str, pairs: Sequence[Pair], folder: Path) -> NDArray[np.float64]:
    """For each prompt and name, the mean log chance that the writer gives the name's tokens."""
    path = folder / f"writer-{digest(model, ADAPTER.fingerprint)}.sqlite"
    return kept(path, pairs, partial(_chances, model)).ravel()


def _chances(name: str, pairs: Sequence[Pair]) -> Batches:
    tokenizer, model = _load(name)
    prompts = tokenizer([prompt for prompt, _ in pairs])
    names = tokenizer([name for _, name in pairs], padding="max_length", truncation=True, max_length=_SCORED_TOKENS)

    def forward(batch: tuple[list[int], Any]) -> tuple[list[int], NDArray[np.float64]]:
        positions, inputs = batch
        labels = inputs.input_ids.new_tensor([names.input_ids[n] for n in positions])
        scores = model(**inputs, labels=labels, use_cache=False).logits.float().log_softmax(dim=-1)
        chances, counted = scores.gather(2, labels[..., None])[..., 0], labels != tokenizer.pad_token_id
        return positions, ((chances * counted).sum(dim=1) / counted.sum(dim=1))[:, None].cpu().double().numpy()

    return on_each_core(model, forward, padded_batches(tokenizer, model, prompts, _PADDED_TO))


def _likeliest(name: str, prompts: Sequence[str]) -> list[list[str]]:
    tokenizer, model = _load(name)
    inputs = tokenizer(list(prompts), padding=True, return_tensors="pt").to(model.device)
    tokens = model.generate(**inputs, num_beams=_BEAMS, num_return_sequences=_BEAMS, max_new_tokens=_MOST_TOKENS)
    names = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    return [names[start : start + _BEAMS] for start in range(0, len(names), _BEAMS)]


def _clipped(text: str, words: int) -> str:
    return " ".join(discreet(text).split()[:words])[: 10 * words].encode(errors="replace").decode()


@cache
def _load(name: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
    from transformers.utils import logging

    def fetch(local_only: bool) -> tuple[Any, Any]:
        source: dict[str, Any] = {"revision": revision_of(name), "local_files_only": local_only}
        model = AutoModelForSeq2SeqLM.from_pretrained(name, **source)
        model.config.tie_word_embeddings = False  # They are not tied, and peft warns if told that they are.
        ADAPTER.add_to(model)
        return AutoTokenizer.from_pretrained(name, **source), model

    remedy = f'set local.writer to a folder that holds {WRITER}, or to "" to name themes in respondents\' words'
    logging.set_verbosity_error()  # It would say that it leaves the model's two embeddings untied.
    with progress("Loading the writer model"):
        tokenizer, model = load_pretrained(fetch, f"writer model {name}", remedy)
    device = torch.accelerator.current_accelerator(check_available=True)
    return tokenizer, in_fastest_precision(model.to(device)).eval()
