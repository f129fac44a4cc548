"""Discovery against people's themes and against itself under another seed, beside stock BERTopic."""

import shutil
from pathlib import Path
from statistics import mean

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.coded import QUESTION, CodedQuestion, Labels, build_workspace, mapped_labels, themes_found
from consultflow.data.records import RESERVED
from consultflow.data.workspace import Workspace
from consultflow.tasks.engines import embedder_for
from consultflow.tasks.ingest.campaigns import refresh_campaigns
from consultflow.tasks.mapping.plan import map_question
from consultflow.tasks.themes.discovery import discover_question


def measure(question: CodedQuestion, scratch: Path, config: Path | None, twice: bool) -> dict[str, float]:
    """Whole numbers add up over questions. Themes are found after the local mapper. `twice` adds a second seed."""
    first = build_workspace(question, scratch / "seed-0", {"seed": 0, "engine": "local"}, config)
    ours, stock = _discovered(first), _stock(question, first, 0)
    found = themes_found(question, ours)
    figures = {
        "themes": len(found),
        "found": sum(found),
        "found_stock": sum(themes_found(question, stock)),
        "shortlist": float(len(_keys(ours))),
        "with_a_theme": mean(float(bool(keys.difference(RESERVED))) for keys in ours.values()),
    }
    if twice:
        second = build_workspace(question, scratch / "seed-1", {"seed": 1, "engine": "local"}, config)
        shutil.copytree(first.cache / "embeddings", second.cache / "embeddings")
        figures["seed_agreement"] = agreement(ours, _discovered(second))
        figures["seed_agreement_stock"] = agreement(stock, _stock(question, first, 1))
    return figures


def agreement(first: Labels, second: Labels) -> float:
    """Mean F1 per response, after pairing themes one to one so that the pairs share the most responses.

    Reserved keys are left out, and so are responses with no theme on either side.
    """
    rows, columns = ({key: n for n, key in enumerate(_keys(labels))} for labels in (first, second))
    both = [
        ({rows[key] for key in first[i] if key in rows}, {columns[key] for key in second[i] if key in columns})
        for i in first
    ]
    shared = np.zeros((len(rows), len(columns)))
    for ours, theirs in both:
        shared[np.ix_(sorted(ours), sorted(theirs))] += 1
    partner = dict(zip(*linear_sum_assignment(shared, maximize=True), strict=True))
    scores = [
        2 * sum(partner.get(row) in theirs for row in ours) / (len(ours) + len(theirs))
        for ours, theirs in both
        if ours or theirs
    ]
    return float(mean(scores)) if scores else 0.0


def _keys(labels: Labels) -> list[str]:
    return sorted({key for keys in labels.values() for key in keys}.difference(RESERVED))


def _discovered(workspace: Workspace) -> Labels:
    refresh_campaigns(workspace, QUESTION)
    discover_question(workspace, QUESTION)
    map_question(workspace, QUESTION)
    return mapped_labels(workspace)


def _stock(question: CodedQuestion, workspace: Workspace, seed: int) -> Labels:
    """BERTopic's defaults on whole responses. Its UMAP is given a seed, so that the figures repeat."""
    from bertopic import BERTopic

    texts = list(question.responses.values())
    model = BERTopic()
    model.umap_model.set_params(random_state=seed, n_jobs=1, compatibility_layout=True)
    topics, _ = model.fit_transform(texts, embedder_for(workspace, QUESTION).embed(texts))
    return {i: frozenset([str(t)] if t >= 0 else []) for i, t in zip(question.responses, topics, strict=True)}
