"""A small language model that continues prompts with a short sentence each."""

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from consultflow.data.files import replacing
from consultflow.data.records import digest
from consultflow.models.embedding.pretrained import load_pretrained, revision_of
from consultflow.models.embedding.running import MODEL_LOCK, in_fastest_precision
from consultflow.progress import progress

_AT_ONCE = 18
_MOST_TOKENS = 18
_SHARED = _CUT_SHORT = -1
_NEVER = re.compile(r"(?i)\s(?:i|we|us|my|our|ours|me|mine|you|your|yours|he|she|him|his|her|this)|.*[\"“”*_].*")
"""Tokens that no name has: it is impersonal, and quotes nothing. Figures are let through and the name dropped later,
since the model writes nonsense in their place."""
_STOP = re.compile(r"\sbecause|.*[.\n(\[:;!?].*", re.DOTALL)
"""Tokens that end a name, which makes one point."""
_NEVER_FIRST = re.compile(r"\s(?:it|they|their|that|these|those)|(?!\s[A-Za-z]).*", re.DOTALL)


def write(model: str, opening: str, prompts: Sequence[str], folder: Path) -> list[str]:
    """The sentence that continues the opening and each prompt, or "" where it runs on or is cut short. The model
    loads only if `folder` lacks one."""
    paths = [folder / "names" / f"{digest(model, _NEVER.pattern, opening, prompt)}.json" for prompt in prompts]
    missing = [(prompt, path) for prompt, path in zip(prompts, paths, strict=True) if not path.is_file()]
    if missing:
        with MODEL_LOCK, progress("Writing names", len(missing)) as advance:
            for start in range(0, len(missing), _AT_ONCE):
                batch = missing[start : start + _AT_ONCE]
                written = _load(model).continuations(opening, [prompt for prompt, _ in batch])
                for (_, path), sentence in zip(batch, written, strict=True):
                    with replacing(path) as draft:
                        draft.write_text(json.dumps(sentence), encoding="utf-8")
                advance(len(batch))
    return [json.loads(path.read_bytes()) for path in paths]


class _Writer:
    """Reads every prompt of a batch as one sequence, masked so that each sees only the opening and itself.

    `generate` would read the opening once for each sentence and keep a copy for each, at several times the cost.
    """

    def __init__(self, tokenizer: Any, model: Any) -> None:
        from consultflow.models.local.naming.attention_cache import AttentionCache

        self._tokenizer, self._model = tokenizer, model
        words = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
        self._never_first = [token for token, word in enumerate(words) if _NEVER_FIRST.fullmatch(word)]
        self._stops = {token for token, word in enumerate(words) if _STOP.fullmatch(word)}
        self._stops.update(tokenizer.all_special_ids)
        self._never = [token for token, word in enumerate(words) if _NEVER.fullmatch(word) and token not in self._stops]
        self._opening: list[int] = []
        self._cache = AttentionCache()
        self._owners: list[int] = []
        """For each token in the cache, its prompt."""

    def continuations(self, opening: str, prompts: Sequence[str]) -> list[str]:
        self._start(self._tokenizer(opening).input_ids)
        tokens, places, owners, ends = [], list[int](), [], []
        for number, prompt in enumerate(prompts):
            own = self._tokenizer(prompt.encode(errors="replace").decode(), add_special_tokens=False).input_ids
            tokens += own
            places += range(len(self._opening), len(self._opening) + len(own))
            owners += [number] * len(own)
            ends.append(len(tokens) - 1)
        scores = self._read(tokens, places, owners, ends)
        scores[:, self._never_first] = float("-inf")
        written = [[token] for token in self._next(scores)]
        unfinished = [n for n, (first,) in enumerate(written) if first != _CUT_SHORT]
        while unfinished and len(written[unfinished[0]]) < _MOST_TOKENS:
            latest, after = zip(*((written[n][-1], places[ends[n]] + len(written[n])) for n in unfinished), strict=True)
            chosen = self._next(self._read(latest, after, unfinished, range(len(unfinished))))
            for n, token in zip(unfinished, chosen, strict=True):
                written[n].append(token)
            unfinished = [n for n in unfinished if written[n][-1] != _CUT_SHORT and written[n][-1] not in self._stops]
        return [self._tokenizer.decode(own[:-1]).strip() if own[-1] in self._stops else "" for own in written]

    def _start(self, opening: list[int]) -> None:
        """Leave the cache holding the opening alone. What it shares with the last opening is not read again."""
        kept = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(opening, self._opening, strict=False)))
        self._opening = opening[:kept]
        del self._owners[kept:]
        if new := opening[kept:]:
            self._read(new, range(kept, len(opening)), [_SHARED] * len(new), [0])
        self._opening = opening

    def _read(self, tokens: Sequence[int], places: Sequence[int], owners: Sequence[int], wanted: Sequence[int]) -> Any:
        """Add tokens to the cache, and score what may follow those at the `wanted` positions."""
        import torch

        def tensor(values: Sequence[Any]) -> Any:
            return torch.tensor(list(values), device=self._model.device)

        known = self._cache.length = len(self._owners)
        self._owners += owners
        every = tensor(self._owners)
        visible = ((every == every[known:, None]) | (every == _SHARED)).tril(known)
        inputs = tensor(tokens)[None], visible[None, None], tensor(places)[None], self._cache
        with torch.no_grad():
            return self._model(*inputs, logits_to_keep=tensor(wanted)).logits[0].float()

    def _next(self, scores: Any) -> list[int]:
        """The likeliest tokens that are allowed. A stop in place of a barred word leaves "The fee would cost"."""
        wanted = scores.argmax(dim=1).tolist()
        scores[:, self._never] = float("-inf")
        pairs = zip(scores.argmax(dim=1).tolist(), wanted, strict=True)
        return [_CUT_SHORT if token != first and token in self._stops else token for token, first in pairs]


@cache
def _load(name: str) -> _Writer:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import cached_file

    def fetch(local_only: bool) -> tuple[Any, Any]:
        source: dict[str, Any] = {"revision": revision_of(name), "local_files_only": local_only}
        model = AutoModelForCausalLM.from_pretrained(name, attn_implementation="sdpa", **source)
        return AutoTokenizer.from_pretrained(name, **source), model

    remedy = 'set local.writer to a folder that holds the model, or set it to "" to name themes in respondents\' words'
    with progress("Loading the writer model"):
        tokenizer, model = load_pretrained(fetch, f"writer model {name}", remedy)
    device = torch.accelerator.current_accelerator(check_available=True)
    try:
        weights_file = cached_file(name, "model.safetensors", revision=revision_of(name), local_files_only=True)
    except OSError:  # Its weights are in several files.
        weights_file = None
    return _Writer(tokenizer, in_fastest_precision(model.to(device), weights_file).eval())
