"""Running an entailment model on pairs of a premise and a hypothesis, each judged once."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consultflow.data.closed_answers import sign_of
from consultflow.data.records import digest
from consultflow.errors import SettingsError
from consultflow.models.embedding.adapters import Adapter
from consultflow.models.embedding.pretrained import load_pretrained, revision_of
from consultflow.models.embedding.running import in_fastest_precision, on_each_core, padded_batches
from consultflow.models.local.head import ADAPTER, head
from consultflow.models.local.pair_cache import Batches, Pair, kept
from consultflow.models.text.words import content_stems

_PLAIN_SLOPE, _PLAIN_OFFSET = 0.65, 1.2
"""These put a model without a head on the head's scale. The slope gives DeBERTa's base zero-shot model the head's
spread on 390 pairs from the tuning questions. The offset puts even odds where a logistic regression did."""
_LONGEST_TOPIC = 5
_QUESTION_WORDS = 30
_NAMES_SUBJECT = 2
"""How many of the question's words a text needs, to be read without the question."""
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|do|does|did|can|could|will|would|should|must|may|needs?)\b")
_MOST_TOKENS = 256
_LENGTH_BAND, _PADDED_TO = 64, 4
"""In tokens. These make batches fuller, which was a quarter faster than giving each length a batch of its own."""


def pair_of(question: str, text: str, name: str, answer: str = "") -> Pair:
    """What to ask the teacher, to learn whether a text has the theme with this name.

    A short name may be a bare topic, which nothing entails. A text that leaves its subject unsaid ("Too dear") is
    read with the question. It is read as the reason for its closed `answer`, if that takes a side.
    """
    if len(name.split()) <= _LONGEST_TOPIC and not _VERB.search(name):
        return text, f"This text is about {name[:1].lower()}{name[1:].rstrip('.')}."
    reason = f"{answer}, because: {text}" if sign_of(answer) else text
    if len(content_stems(question) & content_stems(text)) >= _NAMES_SUBJECT:
        return reason, name
    return " ".join([*question.split()[:_QUESTION_WORDS], reason]), name


def entailment(model: str, pairs: Sequence[Pair], folder: Path) -> NDArray[np.float64]:
    """For each pair, the log odds that the text makes the point."""
    if model != head().model:
        odds = kept(folder / f"teacher-{digest(model)}.sqlite", pairs, partial(_own_odds, model))
        return _PLAIN_SLOPE * odds.ravel() + _PLAIN_OFFSET
    return kept(folder / f"teacher-{digest(vars(head()), ADAPTER.fingerprint)}.sqlite", pairs, _head_odds).ravel()


def untuned_states(model: str, layer: int, pairs: Sequence[Pair], folder: Path) -> NDArray[np.float64]:
    """What a head would read for each pair, without the adapter."""
    return kept(folder / f"states-{digest(model, layer)}.sqlite", pairs, partial(_states, model, layer, None))


def _head_odds(pairs: Sequence[Pair]) -> Batches:
    fitted = head()
    for positions, rows in _states(fitted.model, fitted.layer, ADAPTER, pairs):
        yield positions, rows @ np.array(fitted.weights)[:, None] + fitted.offset


def _states(name: str, layer: int, adapter: Adapter | None, pairs: Sequence[Pair]) -> Batches:
    tokenizer, model = _load(name, layer, adapter)
    return _run(tokenizer, model, pairs, partial(name_states, tokenizer, model.base_model))


def name_states(tokenizer: Any, encoder: Any, inputs: dict[str, Any]) -> Any:
    """What the head reads: the last layer's mean state over the words of each name."""
    name = ((inputs["input_ids"] == tokenizer.sep_token_id).cumsum(dim=1) == 1)[..., None]
    return (encoder(**inputs).last_hidden_state.float() * name).sum(dim=1) / name.sum(dim=1)


def _own_odds(name: str, pairs: Sequence[Pair]) -> Batches:
    tokenizer, model = _load(name)
    outputs = [n for n, label in model.config.id2label.items() if label.casefold().startswith("entail")]
    if len(outputs) != 1:
        raise SettingsError(f"{name} has no 'entailment' label. Set local.teacher to an entailment (NLI) model.")
    for positions, logits in _run(tokenizer, model, pairs, lambda inputs: model(**inputs).logits):
        against = np.logaddexp.reduce(np.delete(logits, outputs, axis=1), axis=1, keepdims=True)
        yield positions, logits[:, outputs] - against


@cache
def _load(name: str, layers: int | None = None, adapter: Adapter | None = None) -> tuple[Any, Any]:
    """The tokenizer and the model, with only its first `layers` if that is given."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    def fetch(local_only: bool) -> tuple[Any, Any]:
        source: dict[str, Any] = {"revision": revision_of(name), "local_files_only": local_only}
        model = AutoModelForSequenceClassification.from_pretrained(name, **source)
        return AutoTokenizer.from_pretrained(name, **source), model

    device = torch.accelerator.current_accelerator(check_available=True)
    remedy = "set local.teacher to a folder that holds the model, or set local.teacher_budget to 0 to map without it"
    tokenizer, model = load_pretrained(fetch, f"teacher model {name}", remedy)
    if layers:
        del model.base_model.encoder.layer[layers:]
    if adapter:
        adapter.add_to(model.base_model)
    model = in_fastest_precision(model.to(device)).eval()
    return tokenizer, model.float() if model.dtype == torch.float16 else model


def _run(tokenizer: Any, model: Any, pairs: Sequence[Pair], read: Callable[[dict[str, Any]], Any]) -> Batches:
    premises, hypotheses = (
        [text.encode(errors="replace").decode() for text in side] for side in zip(*pairs, strict=True)
    )
    encoded = tokenizer(premises, hypotheses, truncation=True, max_length=_MOST_TOKENS)
    batches = padded_batches(tokenizer, model, encoded, _PADDED_TO)
    for band, own in groupby(batches, lambda batch: batch[1].input_ids.shape[1] // _LENGTH_BAND):
        narrow_positions(model, (band + 1) * _LENGTH_BAND)
        yield from on_each_core(model, lambda batch: (batch[0], read(batch[1]).cpu().double().numpy()), own)


def narrow_positions(model: Any, length: int) -> None:
    """DeBERTa attends to 512 relative positions however short the text. Those in reach give the same scores in
    about half the time."""
    if model.config.model_type != "deberta-v2" or not model.config.relative_attention:
        return
    encoder = model.base_model.encoder
    table = type(encoder).get_rel_embedding(encoder).detach()
    middle = len(table) // 2
    reach = min(length, middle)
    encoder.get_rel_embedding = lambda: table[middle - reach : middle + reach]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = reach
