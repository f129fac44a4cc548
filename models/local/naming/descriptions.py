"""The description of a theme that the local engine found. It says what belongs, and quotes nobody."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from consultflow.models.text.words import FUNCTION_WORDS, content_stems, content_words, stem

_OPENING = "Responses which say, in any words, that "
_OPENING_FOR_EXTRACT = "Responses that make the point in this theme's name, in any words."
_USED = " Words that they often use: "
_GENERATED = re.compile(
    rf"{_OPENING}.*?\.(?=\s|$)|{re.escape(_OPENING_FOR_EXTRACT)}|{_USED}[^.]*\."
    r"|In respondents’ words:(?: “.*?”(?=\s|$))+(?: Their usual closed answer is “.*?”\.)?"  # In older workspaces.
)
_KEYWORDS = 3
_FEWEST_USES = 3
"""Points that must use a word, so that it is no one person's."""


def describe(name: str, keywords: Iterable[str], points: Sequence[str], *, written: bool) -> str:
    """`keywords` are its clusters', and `points` those that fit it. A name from a response is not repeated."""
    description = f"{_OPENING}{_mid_sentence(name, points)}." if written else _OPENING_FOR_EXTRACT
    uses = Counter(word for point in points for word in content_words(point))
    named = content_stems(name)
    fresh = {stem(w): w for w in keywords if uses[w] >= _FEWEST_USES and stem(w) not in named}
    words = list(fresh.values())[:_KEYWORDS]
    return f"{description}{_USED}{', '.join(words)}." if words else description


def without_generated(description: str) -> str:
    """What people or an LLM wrote in a description. The rest only repeats a name, which may since have changed."""
    return _GENERATED.sub("", description).strip()


def _mid_sentence(name: str, points: Sequence[str]) -> str:
    """The first word keeps its capital if it is an abbreviation, or if the points give it one in mid-sentence."""
    first = name.split()[0]
    proper = sum(f" {first}" in point for point in points) > sum(first.lower() in point for point in points)
    keeps = first.lower() not in FUNCTION_WORDS and (proper or first[1:2].isupper())
    return name if keeps else name[0].lower() + name[1:]
