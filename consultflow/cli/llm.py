"""Estimates and batch files for the LLM engine."""

import typer

app = typer.Typer()
