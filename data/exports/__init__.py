"""Files that leave the workspace."""
