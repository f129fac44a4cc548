"""The local engine's mapper."""

from collections.abc import Callable, Sequence
from pathlib import Path

from consultflow.data.records import OTHER, Mapping, Passage, digest
from consultflow.models.embedding import Embedder
from consultflow.models.engine import Brief
from consultflow.settings.local import LocalSettings

BATCH = 1024
FLOOR = 0.2


class LocalMapper:
    """Gives each passage its nearest theme."""

    prompt_hash = ""
    max_characters = None

    def __init__(self, brief: Brief, embedder: Embedder, settings: LocalSettings, folder: Path, seed: int) -> None:
        self._brief, self._embedder = brief, embedder
        self.fingerprint = digest([(t.key, t.name, t.description) for t in brief.themes], embedder.model, seed)

    def prepare(self) -> None:
        self._embedder.embed([theme.name for theme in self._brief.themes])

    def map(self, passages: Sequence[Passage], save: Callable[[Sequence[Mapping]], None]) -> None:
        themes = self._brief.themes
        names = self._embedder.embed([theme.name for theme in themes])
        for start in range(0, len(passages), BATCH):
            batch = passages[start : start + BATCH]
            cosines = self._embedder.embed([passage.text for passage in batch]) @ names.T
            keys = [themes[row.argmax()].key if row.max() >= FLOOR else OTHER for row in cosines]
            sure = cosines.max(axis=1).clip(0, 1).round(3).tolist()
            save([Mapping(p.key, (key,), confidence=c) for p, key, c in zip(batch, keys, sure, strict=True)])
