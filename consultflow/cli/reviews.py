"""Review sheets, out and back."""

import typer

app = typer.Typer()
