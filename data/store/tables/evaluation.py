"""Tables for review samples and saved evaluations."""
