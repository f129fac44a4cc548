"""Editing and signing off themes."""

import typer

app = typer.Typer()
