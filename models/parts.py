"""One answer for a response that was mapped in parts."""

from collections.abc import Sequence

from consultflow.data.records import NO_REASON, Mapping, Position


def combine(key: str, parts: Sequence[Mapping]) -> Mapping:
    """The response has every theme of its parts. If any part failed it has failed: none is silently left unread."""
    if failure := next((part.failure for part in parts if part.failure), None):
        return Mapping(key, failure=failure)
    themes = {theme for part in parts for theme in part.themes}
    if len(themes) > 1:
        themes.discard(NO_REASON)
    positions = {part.position for part in parts if part.position}
    sides = positions - {"unclear"}
    position: Position | None = sides.pop() if len(sides) == 1 else "unclear" if positions else None
    evidence = [part.evidence_rich for part in parts if part.evidence_rich is not None]
    confidence = min((part.confidence for part in parts if part.confidence is not None), default=None)
    return Mapping(key, tuple(sorted(themes)), position, any(evidence) if evidence else None, confidence)
