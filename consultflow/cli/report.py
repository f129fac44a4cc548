"""Writing the report and the exports."""

import typer

app = typer.Typer()
