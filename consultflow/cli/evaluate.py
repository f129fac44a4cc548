"""Evaluating, comparing and dip-testing."""

import typer

app = typer.Typer()
