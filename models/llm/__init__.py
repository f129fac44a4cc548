"""The LLM engine: any OpenAI-compatible endpoint."""
