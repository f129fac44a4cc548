"""Time and memory of a whole run against the scripted endpoint, and how well mapping uses its concurrency.

    python -m benchmarks.scale size --respondents 10000 --respondents 100000
    python -m benchmarks.scale latency

Each run is the real `consultflow run` in a child process. The answers are generated, and nearly all are distinct.
"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import polars as pl
import psutil
import typer

from consultflow.data.workspace import Workspace

app = typer.Typer(help=__doc__, add_completion=False)

THEMES = 20
_BLANK_SHARE = 0.1
_CAMPAIGN_SHARE = 0.02


@app.command()
def size(
    respondents: Annotated[list[int] | None, typer.Option(help="Repeatable. Default: 10,000 and 100,000.")] = None,
    questions: int = 17,
) -> None:
    """Ingest, map against given themes, and report, with an endpoint that answers at once."""
    for people in respondents or [10_000, 100_000]:
        with _endpoint(0) as endpoint, tempfile.TemporaryDirectory() as folder:
            figures = _run(Path(folder), people, questions, endpoint.settings())
        per_answer = round(figures["seconds"] / (people * questions) * 1e6)
        print(json.dumps(figures | {"calls": endpoint.count, "microseconds_per_answer": per_answer}), flush=True)


@app.command()
def latency(respondents: int = 20_000, questions: int = 3, seconds: float = 1.0, concurrency: int = 8) -> None:
    """The time that the calls would take with every slot always full, over the time that mapping took.

    Mapping is timed from the start of the first question's MLflow run to the end of the last one's, so planning
    and the gaps between questions count against it.
    """
    with _endpoint(seconds) as endpoint, tempfile.TemporaryDirectory() as folder:
        figures = _run(Path(folder), respondents, questions, endpoint.settings(concurrency=concurrency))
    efficiency = round(endpoint.count * seconds / concurrency / figures["mapping_seconds"], 3)
    print(json.dumps(figures | {"calls": endpoint.count, "most_in_flight": endpoint.peak, "efficiency": efficiency}))


def write_inputs(folder: Path, respondents: int, questions: int) -> tuple[Path, Path]:
    """Answers of 8 to 60 words with a natural spread of word frequencies, some blanks, and one campaign."""
    chance = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
    words = list(dict.fromkeys("".join(chance.choices(syllables, k=chance.randint(2, 3))) for _ in range(8000)))
    pool = ["the", "and", "of", "to", "is", "for"] * 30_000
    pool += chance.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=400_000)

    def sentence(length: int) -> str:
        return " ".join(chance.choices(pool, k=length)).capitalize() + "."

    def answers() -> Iterator[str]:
        letter = " ".join(sentence(15) for _ in range(4))
        for _ in range(respondents):
            draw = chance.random()
            if draw < _BLANK_SHARE:
                yield ""
            elif draw < _BLANK_SHARE + _CAMPAIGN_SHARE:
                yield letter
            else:
                yield " ".join(sentence(chance.randint(8, 20)) for _ in range(chance.choice([1, 1, 2, 3])))

    columns = [
        pl.Series("Response ID", [f"R{n:07}" for n in range(respondents)]),
        pl.Series("Region", chance.choices(["North", "South", "East", "West"], k=respondents)),
        *(pl.Series(f"What do you think of proposal {n + 1}?", list(answers())) for n in range(questions)),
    ]
    export, themes = folder / "export.csv", folder / "themes.csv"
    pl.DataFrame(columns).write_csv(export)
    keys = [f"T{n + 1:02}" for n in range(THEMES)]
    pl.DataFrame({"key": keys, "name": words[5 : 5 + THEMES], "description": ""}).write_csv(themes)
    return export, themes


@contextmanager
def _endpoint(seconds: float) -> Iterator[Any]:
    # By name, since the tests are not type-checked.
    with import_module("tests.support.endpoint").ScriptedEndpoint(latency=seconds, remember=False) as endpoint:
        yield endpoint


def _run(folder: Path, respondents: int, questions: int, settings: dict[str, Any]) -> dict[str, float]:
    export, themes = write_inputs(folder, respondents, questions)
    root = Workspace.create(folder / "workspace", overrides=settings).root
    command = [sys.executable, "-m", "consultflow", "run", str(export), f"--themes={themes}", f"--workspace={root}"]
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "MLFLOW_TRACKING"))}
    started = time.time()
    process = subprocess.Popen(command, env=env | {"PREFECT_HOME": str(folder / "prefect")}, stdout=subprocess.DEVNULL)
    together = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        together = max(together, _resident(psutil.Process(process.pid)))
        time.sleep(0.2)
    finished = time.time()
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    statuses = pl.scan_csv(root / "output" / "mappings.csv", infer_schema=False).select("status")
    if process.returncode or statuses.collect()["status"].is_in(["mapped", "blank"]).sum() != respondents * questions:
        raise SystemExit("The run did not map every answer.")
    first, last = _mapping_period(root)
    return {
        "respondents": respondents,
        "questions": questions,
        "export_mb": round(export.stat().st_size / 1e6),
        "seconds": round(finished - started, 1),
        "start_and_ingest_seconds": round(first - started, 1),
        "mapping_seconds": round(last - first, 1),
        "report_seconds": round(finished - last, 1),
        "cpu_seconds": round(ended[2].ru_utime + ended[2].ru_stime, 1),
        "peak_mb": round(ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
        "peak_with_prefect_mb": round(together / 1e6),
    }


def _resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


def _mapping_period(root: Path) -> tuple[float, float]:
    """Each question logs how long its mapping took, as it finishes."""
    query = "SELECT min(timestamp / 1000.0 - value), max(timestamp / 1000.0) FROM metrics WHERE key = 'map.seconds'"
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        first, last = database.execute(query).fetchone()
    return first, last


if __name__ == "__main__":
    app()
