"""The [llm] table: the endpoint, its limits and its prices."""

from pydantic import Field

from consultflow.settings.section import Section


class LlmSettings(Section):
    model: str | None = None
    """The model or Azure deployment. Naming one selects the LLM engine."""
    concurrency: int = Field(8, ge=1)
    """The most requests in flight."""
