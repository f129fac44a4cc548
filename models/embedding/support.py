"""Finding the sentence of a response that best supports each theme."""

import re
from collections.abc import Sequence

from consultflow.data.records import Theme
from consultflow.models.embedding.embedder import Embedder, Vectors
from consultflow.models.text.splitting import split_points
from consultflow.models.text.words import stem

_WORD = re.compile(r"[^\W_]{4,}")


def theme_vectors(themes: Sequence[Theme], embedder: Embedder) -> Vectors:
    return embedder.embed([f"{theme.name}. {theme.description}".strip() for theme in themes])


def point_spans(text: str) -> list[list[int]]:
    """Where each point starts and ends."""
    spans, at = [], 0
    for point in split_points(text):
        start = text.index(point, at)
        at = start + len(point)
        spans.append([start, at])
    return spans


def support_by_meaning(texts: Sequence[str], themes: Sequence[Theme], embedder: Embedder) -> list[dict[str, list[int]]]:
    """For each text, the span closest to each theme, by key. A text of one point needs no model."""
    spans = [point_spans(text) for text in texts]
    points = [text[a:b] for text, own in zip(texts, spans, strict=True) if len(own) > 1 for a, b in own]
    closeness = embedder.embed(points) @ theme_vectors(themes, embedder).T if points and themes else None
    found, at = [], 0
    for own in spans:
        if len(own) > 1 and closeness is not None:
            best = closeness[at : at + len(own)].argmax(axis=0)
            found.append({theme.key: own[n] for theme, n in zip(themes, best, strict=True)})
            at += len(own)
        else:
            found.append({theme.key: own[0] for theme in themes if own})
    return found


def support_by_words(text: str, themes: Sequence[Theme]) -> dict[str, list[int]]:
    """The same without a model, by shared word stems. A theme that shares none with any point is left out."""
    spans = point_spans(text)
    stems = [_stems(text[a:b]) for a, b in spans]
    found = {}
    for theme in themes:
        name, description = _stems(theme.name), _stems(theme.description)
        scores = [2 * len(own & name) + len(own & description) for own in stems]
        if len(spans) == 1 or any(scores):
            found[theme.key] = spans[scores.index(max(scores))]
    return found


def _stems(text: str) -> set[str]:
    return {stem(word) for word in _WORD.findall(text.casefold())}
