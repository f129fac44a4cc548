"""The local engine's mapper: likeness to the themes, sharpened by an entailment model, corrected by reviews."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit

from consultflow.data.closed_answers import position_of
from consultflow.data.records import NO_REASON, OTHER, Mapping, Passage, digest
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.engine import MappingInputs
from consultflow.models.local.corrections import RESERVED_COLUMNS, Reading, fit_correction, log_odds
from consultflow.models.local.decision import choose
from consultflow.models.local.features import Matrix
from consultflow.models.local.scoring import Scorer
from consultflow.models.local.statements import keep_sample, sample_passages, sample_statements, statements_of
from consultflow.settings.local import LocalSettings

METHOD = 5
"""Raise this when a change to the method or its weights should remap existing workspaces."""

_LEAST_WITHOUT_CODEBOOK = 0.5
"""A given codebook is meant to cover the responses, so its likeliest theme is worth a guess. Other themes are not,
and need this chance, above which about five in six of the tuning questions' answers are right."""
_FOLDS = 10
_BATCH_CHARACTERS = 250_000
_BATCH_PASSAGES = 2048
_MOST_REVIEWED_CHARACTERS = 2_000_000


class LocalMapper:
    """`folder` holds the keys of the sample and the teacher's scores. The rest is refitted from them in seconds."""

    prompt_hash = ""
    max_characters = None

    def __init__(
        self, inputs: MappingInputs, embedder: Embedder, settings: LocalSettings, folder: Path, seed: int
    ) -> None:
        self._inputs, self._embedder, self._settings, self._folder, self._seed = (
            inputs,
            embedder,
            settings,
            folder,
            seed,
        )
        self._keys = [*(theme.key for theme in inputs.themes), OTHER, NO_REASON]
        shuffled = sorted(inputs.examples, key=lambda example: digest(seed, "example", example.passage.key))
        before = np.cumsum([0, *(len(example.passage.text) for example in shuffled)])
        self._examples = shuffled[: int(np.searchsorted(before, _MOST_REVIEWED_CHARACTERS))]
        self._folds = {example.passage.key: n % _FOLDS for n, example in enumerate(self._examples)}
        self._corrections: dict[int | None, Matrix | None] = {}

    @cached_property
    def fingerprint(self) -> str:
        inputs, settings = self._inputs, self._settings
        return digest(
            METHOD,
            [inputs.question.text, inputs.context_question],
            [(t.key, t.name, t.description, t.origin) for t in inputs.themes],
            [[passage.key for passage in inputs.illustrations.get(theme.key, ())] for theme in inputs.themes],
            [(e.passage.key, sorted(e.themes), sorted(e.unseen)) for e in self._examples],
            [passage.key for passage in self._sample],
            self._embedder.settings.model_dump(),
            settings.model_dump(exclude={"writer", "writer_budget"}) if settings.teacher_budget else None,
            self._seed,
        )

    def prepare(self) -> None:
        if self._sample and self._inputs.themes:
            _ = self.scorer

    def map(self, passages: Sequence[Passage], save: Callable[[Sequence[Mapping]], None]) -> None:
        for batch in _batches(passages):
            save([self._answer(*pair) for pair in zip(batch, self.scorer.read(batch), strict=True)])

    @cached_property
    def scorer(self) -> Scorer:
        keep_sample(self._sample, self._folder, self._seed)
        sample = sample_statements(self._sample, self._seed) or statements_of(Passage.of(self._inputs.question.text))
        return Scorer(self._inputs, sample, self._embedder, self._settings, self._folder, self._seed)

    @cached_property
    def _sample(self) -> list[Passage]:
        return sample_passages(self._inputs.corpus, self._folder, self._seed)

    @cached_property
    def _reviewed(self) -> list[Reading]:
        return self.scorer.read([example.passage for example in self._examples])

    def _correction(self, held_out: int | None) -> Matrix | None:
        """Fitted on the reviews outside one fold, so that a reviewed passage is never answered from its own review."""
        if held_out not in self._corrections:
            rows = [n for n, e in enumerate(self._examples) if self._folds[e.passage.key] != held_out]
            labels = np.array([[key in self._examples[n].themes for key in self._keys] for n in rows])
            offered = np.array([[key not in self._examples[n].unseen for key in self._keys] for n in rows])
            readings = [self._reviewed[n] for n in rows]
            self._corrections[held_out] = fit_correction(readings, labels, offered, self.scorer.scale) if rows else None
        return self._corrections[held_out]

    def _answer(self, passage: Passage, reading: Reading) -> Mapping:
        chances = expit(log_odds(reading, self._correction(self._folds.get(passage.key)), self.scorer.scale))
        other, no_reason = chances[-RESERVED_COLUMNS:]
        least = 0 if self.scorer.has_codebook else _LEAST_WITHOUT_CODEBOOK
        chosen, confidence = choose(chances[:-RESERVED_COLUMNS], least)
        keys = [self._keys[column] for column in chosen]
        if no_reason > max(0.5, other) and (not keys or confidence < 0.4):
            keys, confidence = [NO_REASON], float(no_reason)
        elif not keys or other > 0.5:
            keys.append(OTHER)
        return Mapping(passage.key, tuple(keys), position_of(passage.context), confidence=round(confidence, 3))


def _batches(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    characters = 0
    for passage in passages:
        batch.append(passage)
        characters += len(passage.text)
        if len(batch) == _BATCH_PASSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
