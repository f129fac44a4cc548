"""The models that are downloaded, each at a fixed revision, and loading one without the network once it is here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from consultflow.errors import SettingsError

Fetch = Callable[[bool], tuple[Any, Any]]
"""Gives a tokenizer and its model, from local files alone if asked."""

_LEAST_TOKENS = 100


class Pin(NamedTuple):
    """A model's commit on Hugging Face, the licence on its card there, and what it is used for."""

    revision: str
    licence: str
    use: str


MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "Apache-2.0", "Embeds English text"
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", "Apache-2.0", "Embeds other languages, if chosen"
    ),
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0": Pin(
        "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2", "MIT", "Judges whether a response makes a theme's point"
    ),
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": Pin(
        "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8", "MIT", "Does the same faster and less well, if chosen"
    ),
    "sentence-transformers/sentence-t5-base": Pin(
        "fc5d4628481afbbaaacd7af6bb07cf9d3865f781", "Apache-2.0", "Embeds the mapper's sample a second time"
    ),
    "google/flan-t5-base": Pin(
        "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", "Apache-2.0", "Writes the names of discovered themes"
    ),
    "dslim/bert-base-NER": Pin("d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc", "MIT", "Finds people's names in quotes"),
}
"""Every model that a default or a message names. docs/installing.md lists the same."""


def revision_of(name: str) -> str | None:
    """The pinned revision of a model. None for a folder or a model of the user's own choice."""
    return MODELS[name].revision if name in MODELS else None


def load_pretrained(fetch: Fetch, what: str, remedy: str) -> tuple[Any, Any]:
    from transformers.utils import logging

    logging.disable_progress_bar()
    for local_only in (True, False):
        try:
            tokenizer, model = fetch(local_only)
        except Exception as error:  # The hub, its HTTP client and the file readers share no narrower base.
            cause = type(error).__name__
            continue
        # Without its vocabulary file, as after an interrupted download, a tokenizer loads and knows no words.
        if len(tokenizer) >= _LEAST_TOKENS:
            return tokenizer, model
        cause = "its vocabulary is missing"
    raise SettingsError(
        f"Cannot load the {what} ({cause}). The first run downloads it from Hugging Face: "
        f"check the name and the connection, {remedy}."
    )
