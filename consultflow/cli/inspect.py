"""Showing how an export will be read."""

import typer

app = typer.Typer()
