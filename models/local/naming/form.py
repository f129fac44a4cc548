"""What a written name must look like: one impersonal statement with a point of its own. The rules are for English."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from consultflow.data.closed_answers import sign_of
from consultflow.models.local.stance import restates_question
from consultflow.models.text.words import content_words

_FEWEST_WORDS, _MOST_WORDS = 4, 12
_NO_SUBJECT = re.compile(
    r"(?i)(?:what|why|how|who|when|where|if|is|are|do|does|should|would|to|for|in|on|with|as|so|not|only|sometimes"
    r"|its?|they|their|that|these|those|such|both)\b"
)
_VERB = re.compile(
    r"\s(?:is|are|was|were|has|have|had|do|does|did|can|cannot|could|will|won|would|should|must|may|might|ought"
    r"|gave|made|took|came|felt|got|kept|went"
    r"|(?:allow|arriv|benefit|bring|caus|cost|creat|damag|depriv|deserv|discriminat|driv|encourag|ensur|fail|get|giv"
    r"|harm|help|hurt|improv|increas|infring|keep|know|lack|lead|learn|leav|let|limit|los|mak|mean|need|offer|pay"
    r"|prevent|promot|protect|provid|punish|put|reduc|requir|restrict|sav|stop|tak|teach|threaten|undermin|violat"
    r"|wast|work)(?:e?s|ed?)?)(?:n?['’]t)?\b"
)
"""The verbs that most statements of a view have. A heading without one, such as "Late buses", has no direction."""
_UNFIT = re.compile(
    r"(?i)\b(?:also|them|they|that's|idea|but|although|(?:would|will|could) affect|(?:it|that|then|t?here)$)\b"
    r"|[\[…,\d£$€]"
)
"""Marks of a sentence that leans on another, makes two points, gives no direction, or has one person's figure."""
_LONGEST_COPY = 6
"""Words in a row that a name may share with a single answer, and still not be in that person's words."""
_BACKGROUND_SHARE, _BACKGROUND_USES = 0.11, 15
_FEWEST_TO_NAME = 3
"""How many points must use a capitalised word before a name may, lest it be a person's."""
_STEM = 5
_PROPOSAL = re.compile(r"(?i)\b(?:propos\w+|plans?|schemes?|polic(?:y|ies)|oppose|(?:the|this|these) changes?)\b")
_STOCK_SUBJECT = re.compile(
    r"(?i)\bthe (service|premises|website|project|product|practice|activity|content|course|site|airport|tip)\b"
)
_SPEAKING_OF = 0.04
"""The share of points that must speak of a thing, where the question does not, for "the" to single it out."""


class NameForm:
    def __init__(self, question: str, answers: Mapping[str, str]) -> None:
        """`answers` has a sample of the question's points, each with the closed answer of someone who made it."""
        points = list(answers)
        self._uses = Counter(word for point in points for word in content_words(point))
        self._spoken_of = [
            *content_words(question),
            *(w for w, n in self._uses.items() if n >= _SPEAKING_OF * len(points)),
        ]
        self._has_proposal = bool(
            _PROPOSAL.search(" ".join([question, *self._spoken_of])) or any(map(sign_of, answers.values()))
        )
        self._asked = content_words(question)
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
            and bool(_VERB.search(name))
            and not (_NO_SUBJECT.match(name) or _UNFIT.search(name) or self._ends_with_question(name))
            and self.knows_subject(name)
            and len(said) == len(set(said))
            and (not restates_question(name, self._background) or restates_question(point, self._background))
            and all(word in self._asked or self._uses[word] >= _FEWEST_TO_NAME for word in capitalised)
        )

    def knows_subject(self, name: str) -> bool:
        """False for "The proposal…" or "The consultation…" where nothing was proposed, or "The service…" where none
        is meant."""
        if ("propos" in name or "consultation" in name) and not self._has_proposal:
            return False
        return all(subject.casefold() in self._spoken_of for subject in _STOCK_SUBJECT.findall(name))

    def _ends_with_question(self, name: str) -> bool:
        """Every answer to "What would help you to cycle?" half fits "Showers would help people to cycle"."""
        asked = {word[:_STEM] for word in self._asked}
        return all(word[:_STEM] in asked for word in content_words(name)[-2:])


def is_copied(name: str, points: Sequence[str]) -> bool:
    """Whether a name is largely in one respondent's words."""
    words = name.casefold().split()
    runs = (" ".join(words[n : n + _LONGEST_COPY + 1]) for n in range(len(words) - _LONGEST_COPY))
    return any(sum(run in point.casefold() for point in points) == 1 for run in runs)
