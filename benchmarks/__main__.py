"""Measure the pipeline against people's coding, beside the baselines, and log the figures to MLflow.

    python -m benchmarks FOLDER...

A folder is one coded question, or has a subfolder for each. docs/local-engine.md describes the files.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.table import Table

from benchmarks import mapping
from benchmarks.coded import CodedQuestion, build_workspace, read_questions
from consultflow.data.records import digest
from consultflow.data.workspace import Workspace, gather_settings
from consultflow.errors import ConsultflowError
from consultflow.progress import console
from consultflow.tasks.tracking.runs import tracked, tracking_uri

PARTS = ("mapping", "letters", "discovery", "stability")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated (default: mapping, discovery)")
    parser.add_argument("--reviews", type=int, default=100, help="reviews a question to learn from (default: 100)")
    parser.add_argument("--config", type=Path, help="a settings file")
    parser.add_argument("--output", type=Path, default=Path("benchmark-results"), help="for mlflow.db and the caches")
    given = parser.parse_args(arguments)
    try:
        sets = {"/".join(folder.resolve().parts[-2:]): read_questions(folder) for folder in given.folders}
        results = run(sets, given.part or ["mapping", "discovery"], given.reviews, given.config, given.output)
    except ConsultflowError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    table = Table("Measure", *results, box=None)
    for name in dict.fromkeys(name for figures in results.values() for name in figures):
        table.add_row(name, *(f"{figures[name]:.3f}" if name in figures else "" for figures in results.values()))
    Console(markup=False, width=200).print(table)


def run(
    sets: dict[str, list[CodedQuestion]], parts: Sequence[str], review_count: int, config: Path | None, output: Path
) -> dict[str, dict[str, float]]:
    """The figures for each set. Workspaces are new every time; only the models' caches are kept in `output`."""
    settings, _ = gather_settings(None, config)
    home = Workspace(Workspace.create(output).root, settings)
    results = {}
    with TemporaryDirectory() as scratch:

        def measure(question: CodedQuestion) -> mapping.Scores:
            console.print(f"Mapping {question.name}")
            content = digest(question.text, question.responses)
            root = Path(scratch) / content / str(len(list(Path(scratch).glob("*/*"))))
            workspace = build_workspace(question, root, config=config)
            (home.cache / content).mkdir(parents=True, exist_ok=True)
            workspace.cache.symlink_to(home.cache / content, target_is_directory=True)
            return mapping.measure(question, workspace, review_count)

        for number, (name, questions) in enumerate(sets.items()):
            figures: dict[str, float] = {}
            if "mapping" in parts:
                figures |= _pooled("mapping", questions, measure)
            if "letters" in parts:
                for part, focused in (("letters", False), ("focused_letters", True)):
                    letters = [mapping.as_letters(q, settings.seed, focused=focused) for q in questions]
                    figures |= _pooled(part, letters, measure)
            if "discovery" in parts or "stability" in parts:
                figures |= _discovery(questions, Path(scratch) / f"discovery-{number}", config, "stability" in parts)
            results[name] = figures

    with tracked(home, "benchmarks") as parent:
        parent.log(params={"reviews": review_count})
        for name, figures in results.items():
            with parent.child(name) as child:
                child.log(params={"questions": len(sets[name])}, metrics=figures)
    console.print(f"Logged to MLflow: {parent.url or tracking_uri(home)}")
    return results


def _pooled(
    part: str, questions: Sequence[CodedQuestion], measure: Callable[[CodedQuestion], mapping.Scores]
) -> dict[str, float]:
    pooled: mapping.Scores = defaultdict(list)
    for question in questions:
        for name, values in measure(question).items():
            pooled[f"{part}.{name}"] += values
    return {name: fmean(values) for name, values in pooled.items() if values}


def _discovery(questions: Sequence[CodedQuestion], scratch: Path, config: Path | None, twice: bool) -> dict[str, float]:
    """Whole numbers are counts, and are summed over the questions. Other figures are averaged."""
    from benchmarks.discovery import measure

    pooled = defaultdict(list)
    for number, question in enumerate(questions):
        console.print(f"Discovering {question.name}")
        for name, value in measure(question, scratch / str(number), config, twice).items():
            pooled[f"discovery.{name}"].append(value)
    return {name: sum(values) if isinstance(values[0], int) else fmean(values) for name, values in pooled.items()}


if __name__ == "__main__":
    main()
