"""Prefect flows: order and fan-out per question. No analysis happens here."""
