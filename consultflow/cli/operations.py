"""Running unattended."""

import typer

app = typer.Typer()
