"""Recognising a verdict that comes without a reason. English only."""

import re

from consultflow.models.text.words import content_words, stem

_WORD = re.compile(r"[^\W_]+")
_SIDES = re.compile(
    r"(?:dis)?agreed?|(?:dis)?approve|support(?:ive)?|opposed?|object|against|favou?r|yes|yeah|yep|no|nope|maybe"
    r"|idea|plans?|proposals?"
)
_RATINGS = re.compile(
    r"good|great|excellent|brilliant|fine|ok|okay|right|wrong|bad|terrible|awful|stupid|ridiculous|rubbish|nonsense"
    r"|absolutely|definitely|none|nothing|never"
)
_VAGUE = re.compile(
    r"good|bad|right|wrong|(?:un)?fair|idea|(?:un)?necessary|need|needed|important|justified|supported|better|improved?|"
    r"concerns?|issues?|problems?|people|things?|way|option|beneficial|harmful|(?:un)?suitable|allowed|excellent|fine"
)
_BEFORE_REASON = re.compile(r"(?i),?\s(?:because(?! of)|since|as)\s")
_FILLER = re.compile(
    r"i|we|it|its|this|that|these|a|an|the|is|am|are|s|m|do|don|t|not|just|think|feel|believe|with|of|in|to|at|all"
    r"|very|really|strongly|totally|completely|fully|quite|so|what|sounds|seems|because|way|please|thanks|and|as"
)


def gives_no_reason(text: str, question: str) -> bool:
    """True for "Terrible idea", or for "I agree that" followed by the question's own words."""
    if len(text) > len(question) + 80:
        return False
    asked, words = set(_words(question)), _words(text)
    reasons = [word for word in words if not (_SIDES.fullmatch(word) or _RATINGS.fullmatch(word))]
    return len(reasons) < len(words) and all(word in asked or _FILLER.fullmatch(word) for word in reasons)


def reason_in(text: str, question: str) -> str:
    """The text without an opening that only answers the question, as in "The park should not be sold, because"."""
    opening, *reason = _BEFORE_REASON.split(text, maxsplit=1)
    return reason[0] if reason and restates_question(opening, question) else text


def restates_question(name: str, question: str) -> bool:
    """True for a name such as "The charge is a good idea", which adds only a verdict to the question's words."""
    asked = {stem(word) for word in _words(question)}
    return all(stem(word) in asked or _SIDES.fullmatch(word) or _VAGUE.fullmatch(word) for word in content_words(name))


def takes_a_side(text: str) -> bool:
    return any(_SIDES.fullmatch(word) for word in _words(text))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
