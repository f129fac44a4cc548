"""Time discovery beside stock BERTopic, and a whole local run, each in a new process.

    python -m benchmarks.speed FOLDER [FOLDER...] [--part clustering|discovery|run]... [--size 10000] [--large 100000]

Each FOLDER holds coded questions, whose responses supply the text. Run it on a quiet machine. `clustering` and
`discovery` use --size responses, and `run` uses --large.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.coded import read_questions
from consultflow.models.text.splitting import split_points

QUESTION = "What is your view, and why?"
_WARM_UP = 300

_OURS = """
import sys
from pathlib import Path
from consultflow.data.workspace import Workspace
from consultflow.tasks.themes.discovery import Discovery, discover_question
from consultflow.tasks.ingest.export import ingest_export
workspace = Workspace.create(sys.argv[2])
ingest_export(workspace, Path(sys.argv[1]))
"""
_STAGES = {
    "clustering": 'stages = Discovery(workspace, "q1")\nassert stages.cluster(stages.embed())',
    "discovery": 'assert discover_question(workspace, "q1").themes',
}
_STOCK = """
import csv, sys
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
texts = [row[1] for row in csv.reader(open(sys.argv[1], encoding="utf-8", newline=""))][1:]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
BERTopic().fit_transform(texts, model.encode(texts))
"""


def distinct_responses(real: Sequence[str], count: int) -> list[str]:
    """Real responses, then variants of them. Every sentence of a variant is new, so that no cache can flatter it."""
    pick = random.Random(0)
    pool = sorted(set(real))
    pick.shuffle(pool)
    words = [word for text in pool for word in text.split() if word.isalpha()]

    def varied(sentence: str) -> str:
        kept = sentence.split()
        for place in range(pick.randrange(min(3, len(kept))), len(kept), 4):
            kept[place] = pick.choice(words)
        return " ".join(kept).rstrip(".") + "."

    found = dict.fromkeys(pool[:count])
    while len(found) < count:
        found[" ".join(map(varied, split_points(pick.choice(pool))))] = None
    return list(found)


def timed(*arguments: str | Path) -> dict[str, float]:
    """Seconds on the clock, and the most memory that the process and its children held together."""
    peak, started = 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.2)
        if process.returncode:
            output.seek(0)
            raise SystemExit(output.read().decode(errors="replace"))
    return {"seconds": round(time.perf_counter() - started, 1), "peak_gb": round(peak / 1e9, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--part", action="append", choices=(*_STAGES, "run"), help="may be repeated (default: all)")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=100_000)
    given = parser.parse_args()
    parts = given.part or [*_STAGES, "run"]
    real = [text for f in given.folders for q in read_questions(f) for text in q.responses.values() if text.strip()]

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def export(count: int) -> Path:
            path = scratch / f"{count}.csv"
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("id", QUESTION), *enumerate(distinct_responses(real, count), 1)])
            return path

        def report(name: str, *arguments: str | Path) -> float:
            figures = timed(*arguments)
            print(json.dumps({"measure": name, **figures}), flush=True)
            return figures["seconds"]

        # An untimed run downloads the embedding model and fills numba's cache on disk, for both sides alike.
        timed("-c", _OURS + _STAGES["clustering"], export(_WARM_UP), scratch / "warm-up")
        if stages := [part for part in parts if part in _STAGES]:
            source = export(given.size)
            stock = report(f"stock BERTopic on {given.size}", "-c", _STOCK, source)
            for part in stages:
                ours = report(f"{part} on {given.size}", "-c", _OURS + _STAGES[part], source, scratch / part)
                print(json.dumps({"measure": f"{part}, times as fast as stock", "ratio": round(stock / ours, 2)}))
        if "run" in parts:
            command = "-m", "consultflow", "run", export(given.large), "--workspace", scratch / "run"
            report(f"run on {given.large}", *command)


if __name__ == "__main__":
    main()
