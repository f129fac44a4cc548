"""Vectors that show how answers differ, with what they all share taken out.

Every answer to "Should libraries charge?" is about libraries and charging, and plain embeddings mostly measure that.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consultflow.models.embedding.embedder import Embedder, Vectors, unit
from consultflow.models.text.splitting import split_points
from consultflow.models.text.words import content_words, stem

DIMENSIONS = 40
_VOCABULARY = 3000
_ECHOED = 0.08
"""A word of the question is the common subject when this share of points repeat it."""
_NAMED = 0.04
_REMOVED = 0.9
_CHUNK = 8192

_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+")
# Examples and alternatives that a question offers are what answers choose between, so they must stay visible.
_OFFERED = re.compile(
    r"(?i)\([^)]*\)|\b(?:for example|for instance|such as|including|e\.g\.)[^.?]*"
    r"|(?:\w+,\s+)*\w+,?\s+(?:or|versus|vs\.?)\s+(?:(?:on|in|by|to|an?|the)\s+)*\w+"
)


@dataclass(frozen=True)
class Contrast:
    """Joins a sentence's embedding to the embeddings of its rarer words, without the question's subject in either."""

    embedder: Embedder
    shared: Vectors
    """Orthonormal rows: the directions of the question and of the average answer."""
    words: dict[str, int]
    word_vectors: Vectors
    origin: Vectors
    axes: Vectors
    trust: float
    """From 0 to 1. A handful of answers says little about what answers have in common."""

    def detail(self, texts: Sequence[str]) -> Vectors:
        """The whole embedding less the shared subject. Unlike `place`, it keeps what only a few answers mention."""
        vectors = self.embedder.embed(texts)
        return unit(vectors - self.trust * _REMOVED * (vectors @ self.shared.T) @ self.shared)

    def place(self, texts: Sequence[str]) -> Vectors:
        """A unit row for each text. Cosines are about 0 for unrelated answers, and above 0.5 for the same point."""
        placed = np.empty((len(texts), self.axes.shape[1]), np.float32)
        for start in range(0, len(texts), _CHUNK):
            features = _features(
                texts[start : start + _CHUNK], self.embedder, self.shared, self.words, self.word_vectors
            )
            placed[start : start + _CHUNK] = unit((features - self.origin) @ self.axes)
        return placed


def fit_contrast(question: str, points: Sequence[str], embedder: Embedder) -> Contrast:
    """Learn what differs from one or more of a question's points. A few thousand are plenty. Nothing here is random."""
    from sklearn.decomposition import PCA

    point_words = [content_words(point) for point in points]
    stems = Counter(each for words in point_words for each in set(map(stem, words)))
    asked = _OFFERED.sub(" ", question)
    echoed = [word for word in content_words(asked) if stems[stem(word)] >= _ECHOED * len(points)]
    echoed += _setting(points)
    subject = [embedder.embed(points).mean(axis=0), *embedder.embed([*split_points(asked), *echoed])]
    _, strengths, directions = np.linalg.svd(np.array(subject), full_matrices=False)
    shared = directions[strengths > 1e-3]

    skipped = {stem(word) for word in echoed}
    uses = Counter(word for words in point_words for word in words if stem(word) not in skipped)
    vocabulary = sorted((word for word in uses if uses[word] > 1), key=lambda word: (-uses[word], word))[:_VOCABULARY]
    rarity = np.log((1 + len(points)) / np.array([1 + uses[word] for word in vocabulary], np.float32)) + 1
    word_vectors = embedder.embed(vocabulary)
    if len(vocabulary) > 1:
        word_vectors = unit(word_vectors - word_vectors.mean(axis=0)) * rarity[:, None]
    words = {word: row for row, word in enumerate(vocabulary)}

    features = _features(points, embedder, shared, words, word_vectors)
    # Both solvers are exact. This picks the quicker for the shape.
    solver = "full" if len(features) < features.shape[1] else "covariance_eigh"
    with np.errstate(invalid="ignore", divide="ignore"):  # One point has no variance to explain.
        main = PCA(min(DIMENSIONS, *features.shape), svd_solver=solver).fit(features)
    return Contrast(
        embedder, shared, words, word_vectors, main.mean_, main.components_.T, len(points) / (len(points) + 30)
    )


def _setting(points: Sequence[str]) -> list[str]:
    """The words of the name that sentences keep mentioning, if there is one. It is usually the town or the scheme."""
    names = Counter(name for point in points if point.count(" ") >= 5 for name in sorted(set(_NAME.findall(point))))
    least = max(10, _NAMED * len(points))
    return [word for name, uses in names.most_common(1) if uses >= least for word in content_words(name)]


def _features(
    texts: Sequence[str], embedder: Embedder, shared: Vectors, words: dict[str, int], word_vectors: Vectors
) -> Vectors:
    sentences = embedder.embed(texts)
    bags = np.array([word_vectors[[words[w] for w in content_words(text) if w in words]].sum(axis=0) for text in texts])
    return np.hstack([unit(rows - _REMOVED * (rows @ shared.T) @ shared) for rows in (sentences, bags)])
