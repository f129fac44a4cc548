"""Serving the web app."""

import typer

app = typer.Typer()
