"""What there is to read in one question's answers. Discovery, mapping and the estimate all start here."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from consultflow.data.letters import GENERAL, LetterPassage
from consultflow.data.records import Passage
from consultflow.data.store.consultation import responses
from consultflow.data.store.database import Store
from consultflow.data.store.letters import routes, senders
from consultflow.data.workspace import Workspace
from consultflow.models.letters.passages import is_formality
from consultflow.models.text.campaigns import separate
from consultflow.models.text.splitting import is_non_answer

_LETTER_VOICES, _GENERAL_VOICES = 2, 6
"""How many passages of one respondent's letters help to find a question's themes, and those of general comments."""
_SHORTEST_VOICE = 40
"""Bytes. A shorter passage says too little to make a theme from."""


@dataclass(frozen=True)
class Corpus:
    """A question's answers and its passages from letters, as the passages that an engine reads."""

    answers: pl.DataFrame
    """As `responses.answered` gives them."""
    pieces: dict[str, list[Passage]]
    """By the key of each distinct answer: the answer itself, or a campaign's letter and the sender's additions."""
    letters: pl.DataFrame
    """The passages routed here: `respondent_id`, `key`, `text`, `may_quote`, `voiced` for those in `passages`, and
    `formal` for letterheads, greetings and signatures."""

    @cached_property
    def answer_passages(self) -> dict[str, Passage]:
        """The survey's distinct passages that say something, by key."""
        return {p.key: p for pieces in self.pieces.values() for p in pieces if not is_non_answer(p.text)}

    @cached_property
    def letter_passages(self) -> dict[str, Passage]:
        return {key: Passage(key, text) for key, text in self.letters.select("key", "text").iter_rows()}

    @cached_property
    def passages(self) -> dict[str, Passage]:
        """What themes are found in: the survey's passages, and so few from each letter that none outvotes them."""
        return {key: self.letter_passages[key] for key in self.letters.filter("voiced")["key"]} | self.answer_passages

    @cached_property
    def authors(self) -> dict[str, list[str]]:
        """The ids of those who wrote each of `passages`, by its key, with the survey's respondents first."""
        authors = defaultdict(list)
        for respondent_id, key in self.answers.select("respondent_id", "key").iter_rows():
            for passage in self.pieces[key]:
                authors[passage.key].append(respondent_id)
        for respondent_id, key in self.letters.filter("voiced").select("respondent_id", "key").iter_rows():
            if respondent_id not in authors[key]:
                authors[key].append(respondent_id)
        return dict(authors)

    @cached_property
    def refused(self) -> set[str]:
        """The ids of those who asked not to be quoted."""
        return {
            i for table in (self.answers, self.letters) for i in table.filter(~pl.col("may_quote"))["respondent_id"]
        }


def load_corpus(workspace: Workspace, question_id: str) -> Corpus:
    answers = responses.answered(workspace.store, question_id)
    letters = responses.campaign_texts(workspace.store, question_id)
    distinct = answers.unique("key", keep="first").sort("key").select("key", "text", "context", "campaign")
    pieces = {
        key: [Passage(key, text, context)]
        if campaign is None
        else [Passage.of(piece, context) for piece in separate(text, letters[campaign])]
        for key, text, context, campaign in distinct.iter_rows()
    }
    return Corpus(answers, pieces, _letters(workspace.store, question_id))


def _letters(store: Store, question_id: str) -> pl.DataFrame:
    """A respondent is voiced by their passages that best fit the question, and then by their longest."""
    routed = routes.load(store, question_id).unique(["respondent_id", "key"], keep="first", maintain_order=True)
    size = pl.col("text").str.len_bytes()
    formal = pl.Series(
        [is_formality(LetterPassage(*row)) for row in routed.select("text", "page", "heading").rows()], dtype=pl.Boolean
    )
    argued = (size >= _SHORTEST_VOICE) & ~pl.lit(formal)
    ranked = routed.with_columns(argued=argued, formal=formal).sort("argued", "fit", size, "key", descending=True)
    most = _GENERAL_VOICES if question_id == GENERAL.id else _LETTER_VOICES
    voiced = pl.col("argued") & (pl.int_range(pl.len()).over("respondent_id") < most)
    consent = senders.load(store, routed["respondent_id"]).select("respondent_id", "may_quote")
    return ranked.select("respondent_id", "key", "text", "formal", voiced=voiced).join(
        consent, on="respondent_id", maintain_order="left"
    )
