"""Running plain functions as Prefect tasks, without letting response text into Prefect."""

import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from consultflow.errors import ConsultflowError, IncompleteError

P = ParamSpec("P")
R = TypeVar("R")


def step(function: Callable[P, R]) -> Task[P, R]:
    """The store's own checkpoints decide what to skip, so Prefect neither caches nor keeps a result."""

    @wraps(function)
    def scrubbed(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except ConsultflowError as error:
            failure = type(error)(str(error))
        except Exception as error:
            failure = IncompleteError(_describe(error))
        # Raised outside the handler, so that it carries no earlier exception whose message could quote a response.
        raise failure

    return Task(scrubbed, cache_policy=NO_CACHE, persist_result=False)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The system refused a step: {error.strerror}. Finished work is saved; put this right and rerun."
    frames = traceback.extract_tb(error.__traceback__)[1:]
    where = " < ".join(f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in reversed(frames[-8:]))
    return (
        f"An unexpected {type(error).__name__} at {where}. Its message is withheld, as it could quote a response. "
        "Finished work is saved. Please report this."
    )
