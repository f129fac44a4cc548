"""Steps that load from the store, call a model or a statistic, and save the result."""
