"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[Path, typer.Option("--workspace", metavar="DIR", help="The consultation's folder.")]
ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A TOML file of settings.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
ExportArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The survey tool's export.")]
IdColumnOption = Annotated[str | None, typer.Option("--id-column", metavar="COLUMN", help="The respondent id.")]
QuestionsOption = Annotated[
    list[str] | None, typer.Option("--question", metavar="COLUMN", help="A free-text column to analyse. Repeatable.")
]
