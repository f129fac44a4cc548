"""Moving work to and from other tools."""

import typer

app = typer.Typer()
