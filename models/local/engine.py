"""The local engine: small models propose names, verify them against the responses, and map to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from consultflow.data.records import Mapping, Passage, Question, digest
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.engine import Candidate, Mapper, MappingInputs, Proposal
from consultflow.models.local import head
from consultflow.models.local.naming import writer
from consultflow.models.local.naming.choosing import choose, same_people
from consultflow.models.local.naming.longlist import make_longlist
from consultflow.models.local.naming.verifying import Verifier
from consultflow.settings.local import LocalSettings

_METHOD = 8
"""Raise this when clustering or labelling changes, so that stored drafts are made again."""
_RAREST = 0.012
"""A theme stays on the longlist if it catches no more than this share of what all the themes caught. With so few
members, the teacher's errors can be most of them."""
_HANDFUL = 25
"""For the same reason a theme needs a second member once all the themes have this many, and a third at twice that."""


@dataclass(frozen=True)
class LocalEngine:
    embedder: Embedder
    settings: LocalSettings
    folder: Path
    seed: int

    @property
    def name(self) -> str:
        return "local"

    @property
    def model(self) -> str:
        return self.embedder.model

    @property
    def discovery_fingerprint(self) -> str:
        adapters = head.ADAPTER.fingerprint, writer.ADAPTER.fingerprint
        return digest(self.name, self.model, _METHOD, adapters, self.settings.model_dump())

    @property
    def reads_loose(self) -> bool:
        return bool(self.settings.teacher_budget)

    def verifier(self, question: Question, answers: dict[str, str]) -> Verifier:
        return Verifier(question.text, answers, self.embedder, self.settings, self.folder)

    def label(self, question: Question, candidates: Sequence[Candidate]) -> list[Proposal]:
        return make_longlist(candidates, partial(self.verifier, question))

    def condense(
        self, question: Question, candidates: Sequence[Candidate], longlist: Sequence[Proposal], max_themes: int
    ) -> list[Proposal]:
        return choose(candidates, longlist, max_themes)

    def trial(self, inputs: MappingInputs, passages: Sequence[Passage]) -> list[Mapping]:
        mapped: list[Mapping] = []
        self.mapper(inputs).map(passages, mapped.extend)
        return mapped

    def verify(
        self, question: Question, shortlist: Sequence[Proposal], caught: Sequence[Sequence[str]]
    ) -> list[Proposal]:
        verifier = self.verifier(question, {point: "" for proposal in shortlist for point in proposal.fits})
        verified: list[Proposal] = []
        standing: list[set[str]] = []
        everyone = len({text for texts in caught for text in texts})
        fewest = max(_RAREST * everyone, min(2, everyone // _HANDFUL))
        for proposal, texts in zip(shortlist, caught, strict=True):
            if len(texts) <= fewest and not proposal.repeated:
                continue
            members = set(texts or proposal.fits)
            if verifier.misfit(proposal.name, texts):
                verified += proposal.narrower
            elif not any(same_people(members, others) for others in standing):
                verified.append(proposal)
                standing.append(members)
        return verified

    def mapper(self, inputs: MappingInputs) -> Mapper:
        from consultflow.models.local.mapper import LocalMapper

        return LocalMapper(inputs, self.embedder, self.settings, self.folder, self.seed)
