"""The main steps, from an export to a report."""

import typer

app = typer.Typer()
