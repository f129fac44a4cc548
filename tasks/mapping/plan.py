"""Mapping one question: work out what is still to do, do it batch by batch, and join up the parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from consultflow.data.letters import GENERAL
from consultflow.data.records import NO_REASON, OTHER, Mapping, MappingRun, Passage, Question, ThemeSet, digest
from consultflow.data.store.analysis import coded, mappings, themes
from consultflow.data.store.consultation import questions
from consultflow.data.store.database import Store
from consultflow.data.workspace import Workspace
from consultflow.errors import InputError
from consultflow.models.engine import Engine, Mapper, MappingInputs
from consultflow.models.parts import combine
from consultflow.models.text.splitting import is_non_answer, split_parts
from consultflow.progress import progress
from consultflow.tasks.engines import engine_for
from consultflow.tasks.ingest.corpus import load_corpus
from consultflow.tasks.letters.routing import unrouted
from consultflow.tasks.mapping.current import show_if_ready
from consultflow.tasks.mapping.learning import examples_for, training_record


@dataclass(frozen=True)
class Plan:
    question: Question
    theme_set: ThemeSet
    run: MappingRun
    mapper: Mapper
    pending: list[Passage]
    """What the engine has still to read, in key order."""
    evident: list[Mapping]
    """Unsaved answers that need no engine."""
    parts: dict[str, list[str]]
    """The passage keys of each unfinished response that is not read whole."""


def plan_mapping(
    workspace: Workspace,
    question_id: str,
    *,
    theme_set: ThemeSet | None = None,
    learn: bool = True,
    engine: Engine | None = None,
    respondent_ids: Sequence[str] | None = None,
    resume: MappingRun | None = None,
) -> Plan:
    """Runs no model. Without `learn`, the engine keeps the examples it last had, so only new answers are pending.

    With `resume`, it has that run's examples.
    """
    store = workspace.store
    question = questions.get(store, question_id)
    theme_set = theme_set or themes.in_force(store, question_id)
    if theme_set is None:
        raise InputError(f"{question_id} has no themes yet. Run: consultflow discover --workspace {workspace.root}")
    engine = engine or engine_for(workspace, question_id)
    loaded = load_corpus(workspace, question_id)
    answers, pieces, corpus = loaded.answers, loaded.pieces, loaded.answer_passages
    earlier, learn = resume or mappings.current_run(store, question_id), learn and not resume
    examples = examples_for(store, theme_set, answers, corpus, earlier, learn=learn)
    context = next((q.text for q in questions.load(store) if q.id == question.context_id), "")
    keys = dict(answers.select("respondent_id", "key").iter_rows())
    # Only the survey shapes the mapper, so that a letter can never change an answer's themes.
    ordered = [passage for _, passage in sorted((corpus or loaded.passages).items())]
    shown = {t.key: tuple(corpus[keys[i]] for i in t.examples if keys.get(i) in corpus) for t in theme_set.themes}
    mapper = engine.mapper(MappingInputs(question, theme_set.themes, ordered, examples, context, shown))
    run = (None if learn else _run_short_of_examples(earlier, theme_set, engine, len(examples))) or mappings.open_run(
        store,
        theme_set,
        fingerprint=digest(engine.name, engine.model, mapper.fingerprint),
        engine=engine.name,
        model=engine.model,
        prompt_hash=mapper.prompt_hash,
        training=training_record(examples),
    )

    if respondent_ids is not None:
        pieces = {keys[i]: pieces[keys[i]] for i in respondent_ids if i in keys}
    else:
        pieces = {key: [passage] for key, passage in loaded.letter_passages.items()} | pieces
    finished = mappings.finished_keys(store, run.id)
    # Under a question's heading, what looks like a formality may be a terse answer.
    formalities = set(loaded.letters.filter("formal")["key"]) if question == GENERAL else set()
    pending, evident, parts = {}, {}, {}
    for key in pieces.keys() - finished:
        passages = [part for piece in pieces[key] for part in _within(piece, mapper.max_characters)]
        if [passage.key for passage in passages] != [key]:
            parts[key] = [passage.key for passage in passages]
        for passage in passages:
            if passage.key in finished:
                continue
            if is_non_answer(passage.text) or passage.key in formalities:
                evident[passage.key] = Mapping(passage.key, (NO_REASON,), confidence=1.0)
            elif not theme_set.themes:
                evident[passage.key] = Mapping(passage.key, (OTHER,), confidence=1.0)
            else:
                pending[passage.key] = passage
    return Plan(question, theme_set, run, mapper, [pending[k] for k in sorted(pending)], [*evident.values()], parts)


def map_passages(workspace: Workspace, plan: Plan, passages: Sequence[Passage]) -> None:
    if not passages:
        return
    with progress(f"Mapping {plan.question.id}", len(passages)) as advance:

        def save(batch: Sequence[Mapping]) -> None:
            mappings.save(workspace.store, plan.run.id, batch)
            advance(len(batch))

        plan.mapper.map(passages, save)


def settle(workspace: Workspace, plan: Plan) -> bool:
    """Save what needs no engine, and make the run current if it is ready. Returns whether it is current."""
    _save_the_rest(workspace.store, plan)
    pending = {*(passage.key for passage in plan.pending), *plan.parts}
    return show_if_ready(workspace.store, plan.run, plan.theme_set.version, pending)


def _save_the_rest(store: Store, plan: Plan) -> None:
    """The answers that need no engine, and those whose parts have all been answered."""
    mappings.save(store, plan.run.id, plan.evident)
    if not plan.parts:
        return
    wanted = pl.col("key").is_in(list(chain.from_iterable(plan.parts.values())))
    saved = {row["key"]: Mapping(**row) for row in mappings.load(store, plan.run.id).filter(wanted).to_dicts()}
    complete = {key: parts for key, parts in plan.parts.items() if all(part in saved for part in parts)}
    mappings.save(store, plan.run.id, (combine(key, [saved[p] for p in parts]) for key, parts in complete.items()))


def map_question(workspace: Workspace, question_id: str, *, learn: bool = True, engine: Engine | None = None) -> Plan:
    """Map whatever is new against the themes in force, and return what that was."""
    plan = plan_mapping(workspace, question_id, learn=learn, engine=engine)
    settle(workspace, plan)
    if plan.pending:
        try:
            map_passages(workspace, plan, plan.pending)
        finally:
            settle(workspace, plan)
    return plan


def is_up_to_date(workspace: Workspace, question_ids: Sequence[str] | None, *, learn: bool) -> bool:
    """Whether mapping these questions, or else all of them, would change nothing."""
    store = workspace.store

    def done(question_id: str) -> bool:
        current, in_force = mappings.current_run(store, question_id), themes.in_force(store, question_id)
        if not (current and in_force and current.theme_version == in_force.version):
            return False
        plan = plan_mapping(workspace, question_id, learn=learn)
        return plan.run.id == current.id and not (plan.pending or plan.evident or plan.parts)

    ids = question_ids or mappable(store, [question.id for question in questions.with_themes(store)])
    return bool(ids) and not unrouted(store) and all(map(done, ids))


def mappable(store: Store, question_ids: Sequence[str]) -> list[str]:
    """Without general comments while they have no themes. Adding letters must not make a plain `map` fail."""
    waiting = not themes.latest_version(store, GENERAL.id)
    return [question_id for question_id in question_ids if not (waiting and question_id == GENERAL.id)]


def trial_map(workspace: Workspace, theme_set: ThemeSet, respondent_ids: Sequence[str]) -> pl.DataFrame:
    """A `Coded.table` for some respondents under any version. Outputs stay as they are, and the work is reused."""
    plan = plan_mapping(workspace, theme_set.question_id, theme_set=theme_set, respondent_ids=respondent_ids)
    map_passages(workspace, plan, plan.pending)
    _save_the_rest(workspace.store, plan)
    return coded.load(workspace.store, plan.question, run=plan.run, respondent_ids=respondent_ids).table


def _run_short_of_examples(
    run: MappingRun | None, theme_set: ThemeSet, engine: Engine, examples: int
) -> MappingRun | None:
    """The run, if an example of its has been withdrawn or changed: no reason to pay for every answer again."""
    same = run and (run.theme_version, run.engine, run.model) == (theme_set.version, engine.name, engine.model)
    return run if run and same and examples < len(run.training) else None


def _within(passage: Passage, limit: int | None) -> list[Passage]:
    if limit is None or len(passage.text) <= limit:
        return [passage]
    return [Passage.of(part, passage.context) for part in split_parts(passage.text, limit)]
