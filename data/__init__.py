"""Records, file readers, the store and exports."""
