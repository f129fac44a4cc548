"""The words of a text that carry its subject."""

import re

_WORD = re.compile(r"[^\W\d_]{2,30}")
_STEM = 5

FUNCTION_WORDS = frozenset(
    """
    about above after again against all almost also although always am among an and another any anyone anything are
    aren around as at be became because become becomes been before being below between both but by can cannot could
    couldn did didn do does doesn doing don done down during each either else enough etc even ever every everyone
    everything few for from further get gets getting give go got had hadn has hasn have haven having he her here hers
    him his how however if in into is isn it its itself just less ll made make makes many may me might more most much
    must my myself neither never no nobody none nor not nothing now of off often on once one only onto or other others
    otherwise our ours out over own per perhaps please put quite rather re really same see seem seems she should
    shouldn since so some someone something sometimes still such take than that the their theirs them themselves then
    there therefore these they think this those though through throughout thus to too towards under until up upon us ve
    very was wasn we well were weren what whatever when where whether which while who whom whose why will with within
    without won would wouldn yet you your yours
    """.split()  # noqa: SIM905
)


def content_words(text: str) -> list[str]:
    """Distinct and in lower case. In other languages this keeps function words, which then count little as common."""
    return [word for word in dict.fromkeys(_WORD.findall(text.casefold())) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """Enough of a word to match its other forms, in most languages."""
    return word[:_STEM]


def content_stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))
