"""What Consult and ThemeFinder call things in the folders that they share a layout for."""

from dataclasses import dataclass
from typing import Literal

from consultflow.data.records import NO_REASON, OTHER, Position

Tool = Literal["consult", "themefinder"]

RESPONDENT_CROSSWALK = "crosswalk.csv"
QUESTION_CROSSWALK = "crosswalk_questions.csv"
RESERVED_THEMES = {
    OTHER: ("Other", "The response makes a point that no other theme covers."),
    NO_REASON: ("No Reason Given", "The response makes no point."),
}


@dataclass(frozen=True)
class Fields:
    title: str
    id: str
    text: str
    key: str
    name: str
    description: str
    themes: str
    position: str
    positions: dict[Position, str]


FIELDS: dict[Tool, Fields] = {
    "consult": Fields(
        title="Consult",
        id="themefinder_id",
        text="text",
        key="theme_key",
        name="theme_name",
        description="theme_description",
        themes="theme_keys",
        position="sentiment",
        positions={"agree": "AGREEMENT", "disagree": "DISAGREEMENT", "unclear": "UNCLEAR"},
    ),
    "themefinder": Fields(
        title="ThemeFinder",
        id="response_id",
        text="response",
        key="topic_id",
        name="topic_label",
        description="topic_description",
        themes="labels",
        position="position",
        positions={"agree": "AGREE", "disagree": "DISAGREE", "unclear": "UNCLEAR"},
    ),
}
