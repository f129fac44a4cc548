"""A fictional, model-written consultation for the demo."""
