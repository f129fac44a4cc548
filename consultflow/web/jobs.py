"""Work that takes longer than a page should, done in the background and remembered."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from consultflow.errors import ConsultflowError

T = TypeVar("T")


def log_fault(error: BaseException) -> None:
    """Where it happened, without the message, which could quote a response."""
    where = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("consultflow.web").error("Unexpected %s:\n%s", type(error).__name__, where)


@dataclass
class Job(Generic[T]):
    inputs: Hashable
    stamp: Hashable
    result: T | None = None
    error: str | None = None
    seconds: float = 0
    ended: float = 0
    seen: bool = False
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def pending(self) -> bool:
        return not self.finished.is_set()


class Jobs:
    """Keeps the latest job under each name."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._lock = threading.Lock()

    def peek(self, name: Hashable) -> Job[Any] | None:
        return self._jobs.get(name)

    def run(
        self, name: Hashable, work: Callable[[], T], *, inputs: Hashable, stamp: Hashable = None, wait: float = 0
    ) -> Job[T]:
        """Start `work` unless it is done or under way, and give it `wait` seconds.

        New `inputs` void a job at once. A new `stamp`, or a failure, starts another only after this one's outcome has
        been returned: otherwise a page would never load while reviews kept arriving.
        """
        with self._lock:
            job = self._jobs.get(name)
            if job is None or job.inputs != inputs or (job.seen and (job.error or job.stamp != stamp)):
                job = self._jobs[name] = Job(inputs, stamp)
                threading.Thread(target=_carry_out, args=(job, work), daemon=True).start()
        job.seen = job.finished.wait(wait)
        return job

    def restart(self, name: Hashable, work: Callable[[], T], *, inputs: Hashable, wait: float = 0) -> Job[T]:
        """Do `work` afresh, unless it is under way."""
        with self._lock:
            if (job := self._jobs.get(name)) and not job.pending:
                del self._jobs[name]
        return self.run(name, work, inputs=inputs, wait=wait)


def _carry_out(job: Job[T], work: Callable[[], T]) -> None:
    started = time.monotonic()
    try:
        job.result = work()
    except ConsultflowError as error:
        job.error = str(error)
    except Exception as error:
        log_fault(error)
        job.error = "Something went wrong. Try again; if it happens again, the server's terminal says where."
    job.ended = time.monotonic()
    job.seconds = job.ended - started
    job.finished.set()
