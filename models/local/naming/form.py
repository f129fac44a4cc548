"""What a written name must look like: one impersonal statement with a point of its own. The rules are for English."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from statistics import fmean

from consultflow.data.closed_answers import sign_of
from consultflow.models.local.stance import restates_question
from consultflow.models.text.words import content_stems, content_words, stem

_FEWEST_WORDS, _MOST_WORDS = 4, 12
_UNFIT = re.compile(
    r"(?i)^(?:they|their|that|these|those)\b"
    r"|\b(?:(?:would|will|could) affect|makes? a (?:\w+ )?difference|i|my|we|our|and)\b|[\[…,|]"
)
"""Marks of a sentence that leans on another, gives no direction, is personal, or makes two points."""
_FIGURE = re.compile(r"\d+")
_LONGEST_COPY = 6
"""Words in a row that a name may share with a single answer, and still not be in that person's words."""
_BACKGROUND_SHARE, _BACKGROUND_USES = 0.11, 15
_FEWEST_TO_NAME = 3
"""How many points must use a capitalised word before a name may, lest it be a person's."""
_PROPOSAL = re.compile(r"(?i)\b(?:propos\w+|plans?|schemes?|polic(?:y|ies)|oppose|(?:the|this|these) changes?)\b")
_PROPOSED = ("proposal", "proposals", "proposed", "consultation")
_STOCK_SUBJECT = re.compile(
    rf"(?i)\b({'|'.join(_PROPOSED)}"
    r"|(?<=\bthe )(?:service|premises|website|project|product|practice|activity|content|course|site|airport|tip))\b"
)
_WHO = re.compile(
    r"(?:Carers|Children|Commuters|Customers|Drivers|Employees|Families|Households|Members|Older people|Parents"
    r"|Passengers|Patients|Pensioners|Relatives|Shoppers|Staff|Students|Tenants|Users|Visitors|Volunteers|Workers)"
    r"(?= (?:would|could|will|believe|fear|feel|think|want)\b)"
)
_ENDING = re.compile(r" (?:at|during|for|in)(?: the)? \w+$")
_MOST = 0.5
_SPEAKING_OF = 0.04
"""The share of points that must speak of a thing, where the question does not, for "the" to single it out."""


class NameForm:
    def __init__(self, question: str, answers: Mapping[str, str]) -> None:
        """`answers` has a sample of the question's points, each with the closed answer of someone who made it."""
        points = self._points = list(answers)
        self._figures = set(_FIGURE.findall(question))
        """A name may have these. Any other figure is one person's."""
        self._uses = Counter(word for point in points for word in content_words(point))
        self._spoken_of = [
            *content_words(question),
            *(w for w, n in self._uses.items() if n >= _SPEAKING_OF * len(points)),
        ]
        self._has_proposal = bool(
            _PROPOSAL.search(" ".join([question, *self._spoken_of])) or any(map(sign_of, answers.values()))
        )
        self._asked, self._asked_stems = content_words(question), content_stems(question)
        least = max(_BACKGROUND_SHARE * len(points), _BACKGROUND_USES)
        self._background = " ".join([question, *(word for word, count in self._uses.items() if count >= least)])
        """The question, and the words that answers use whatever point they make."""

    def suits(self, name: str, point: str) -> bool:
        """Whether `name` could head a table. It may be a bare verdict only if the `point` behind it is one."""
        words = name.split()
        said = [word.casefold() for word in words if content_words(word)]
        capitalised = content_words(" ".join(word for word in words[1:] if word[0].isupper()))
        return (
            _FEWEST_WORDS <= len(words) <= _MOST_WORDS
            and not (_UNFIT.search(name) or self._ends_with_question(name) or self._is_copied(name))
            and self._figures.issuperset(_FIGURE.findall(name))
            and self.knows_subject(name)
            and len(said) == len(set(said))
            and (not restates_question(name, self._background) or restates_question(point, self._background))
            and all(word in self._asked or self._uses[word] >= _FEWEST_TO_NAME for word in capitalised)
        )

    def without_guesses(self, name: str, points: Sequence[str]) -> str:
        """A name without two kinds of part that the writer adds, and that the teacher does not notice nobody said.

        One is who is affected: "Carers would pay" becomes "People would pay". The other is an ending that nobody gave,
        or that comes more from the question than from the answers.
        """

        def share_using(stems: Set[str]) -> float:
            return fmean(not stems.isdisjoint(content_stems(point)) for point in points)

        who, end = _WHO.match(name), _ENDING.search(name)
        if end and (stems := content_stems(end[0])):
            name = name if share_using(stems) > (_MOST if stems <= self._asked_stems else 0) else name[: end.start()]
        if who and not (stems := content_stems(who[0])) <= self._asked_stems and share_using(stems) <= _MOST:
            name = f"People{name[who.end() :]}"
        return name

    def knows_subject(self, name: str) -> bool:
        """False for "The proposal…" or "The consultation…" where nothing was proposed, or "The service…" where none
        is meant."""
        subjects = {subject.casefold() for subject in _STOCK_SUBJECT.findall(name)}
        return subjects.issubset([*self._spoken_of, *(_PROPOSED if self._has_proposal else ())])

    def _ends_with_question(self, name: str) -> bool:
        """Every answer to "What would help you to cycle?" half fits "Showers would help people to cycle"."""
        return all(stem(word) in self._asked_stems for word in content_words(name)[-2:])

    def _is_copied(self, name: str) -> bool:
        """Whether a name is largely in one respondent's words."""
        words = name.casefold().split()
        runs = (" ".join(words[n : n + _LONGEST_COPY + 1]) for n in range(len(words) - _LONGEST_COPY))
        return any(sum(run in point.casefold() for point in self._points) == 1 for run in runs)
