"""Tables for LLM calls and spending."""
