"""Campaigns: one letter sent by many people."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from consultflow.settings.campaigns import CampaignSettings


@dataclass(frozen=True)
class Campaign:
    text: str
    members: tuple[int, ...]


def find_campaigns(texts: Sequence[str], settings: CampaignSettings, *, seed: int) -> list[Campaign]:
    same = defaultdict(list)
    for position, text in enumerate(texts):
        same[text].append(position)
    return [Campaign(t, tuple(m)) for t, m in same.items() if len(m) >= settings.min_size and len(t.split()) >= 15]


def separate(text: str, letter: str) -> list[str]:
    return [letter] if text == letter else [text]
