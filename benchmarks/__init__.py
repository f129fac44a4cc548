"""Measurements of quality, speed and cost."""
