"""Statistics, as pure functions with no I/O."""
