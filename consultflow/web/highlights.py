"""Cutting a response into plain and highlighted pieces. The template escapes each one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Piece:
    text: str
    numbers: tuple[int, ...] = ()
    """The numbers of the themes that it supports."""


def pieces(text: str, spans: Mapping[int, Sequence[int]]) -> list[Piece]:
    """Pieces that join up to `text`. Spans, by theme number, are sentences: two are the same or do not overlap."""
    numbers = defaultdict(list)
    for number, (start, end) in spans.items():
        numbers[start, end].append(number)
    cut, at = [], 0
    for (start, end), supported in sorted(numbers.items()):
        cut += [Piece(text[at:start]), Piece(text[start:end], tuple(supported))]
        at = end
    return [piece for piece in (*cut, Piece(text[at:])) if piece.text]
