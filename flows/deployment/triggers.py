"""Starting a flow from outside one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import psutil
from prefect import get_client
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterId
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_API_URL

from consultflow.data import work
from consultflow.data.workspace import Workspace
from consultflow.errors import IncompleteError, SettingsError
from consultflow.flows.deployment import events
from consultflow.flows.deployment.deploy import POOL, reaching_server
from consultflow.flows.runtime.child_processes import APART

ON_CLOSE = "consultflow-on-close/on-close"
ON_SIGN_OFF = "consultflow-on-sign-off/on-sign-off"
REQUESTED = "consultflow-requested/requested"
WAIT_SECONDS = 86_400
"""How long an unattended run queues behind another run on its workspace."""

_START_SECONDS = 180
_NICENESS = 10


def request_mapping(workspace: Workspace, question_id: str | None = None) -> bool:
    """Send `consultation.signed-off` if a server and a worker are there to act on it, and say whether they were."""
    with suppress(SettingsError), reaching_server():
        if _has_worker(_deployment(ON_SIGN_OFF)):
            events.send(events.SIGNED_OFF, workspace, {"question_id": question_id or ""})
            return True
    return False


def start_mapping(workspace: Workspace, question_id: str | None = None) -> Callable[[], bool] | None:
    """Begin mapping against the themes in force, and return at once. It queues behind a run in progress.

    Unless a worker has the job, returns a test of whether the process that does it is still alive.
    """
    # A server that is down, or has no worker, must not cost a sign-off its mapping.
    if request_mapping(workspace, question_id):
        return None
    arguments = ["consultflow.cli.in_turn", str(workspace.root / "mapping.lock")]
    arguments += ["map", "--workspace", str(workspace.root), "--wait", str(WAIT_SECONDS)]
    process = _detach(workspace, arguments + (["--question", question_id] if question_id else []))
    return lambda: process.poll() is None


def start_work(workspace: Workspace) -> None:
    """Begin the work that the workspace's saved request asks for, and return at once."""
    process = _detach(workspace, ["consultflow.flows.requested", str(workspace.root)])
    work.note_process(workspace, process.pid)


def give_to_worker(workspace: Workspace) -> FlowRun | None:
    """The run in which a worker does the workspace's request, if a server and a worker are there to do it."""
    with suppress(SettingsError), reaching_server(), get_client(sync_client=True) as client:
        if _has_worker(deployment := _deployment(REQUESTED)):
            return client.create_flow_run_from_deployment(deployment.id, parameters={"workspace": str(workspace.root)})
    return None


def _detach(workspace: Workspace, module_and_arguments: list[str]) -> subprocess.Popen[bytes]:
    """A process that outlives the web server and its Ctrl-C, and that gives way to it for the processor."""
    with (workspace.root / "mapping.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", *module_and_arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **APART,
        )
    with suppress(psutil.Error):
        psutil.Process(process.pid).nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if os.name == "nt" else _NICENESS)
    return process


def send_closed(workspace: Workspace, export: Path) -> FlowRun:
    """Send `consultation.closed` and return the run that it starts. Prefect accepts events that start nothing."""
    with reaching_server():
        deployment = _deployment(ON_CLOSE)
        before = _runs(deployment, workspace).keys()
        events.send(events.CLOSED, workspace, {"input_path": str(export)})
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            runs = _runs(deployment, workspace)
            if new := runs.keys() - before:
                return _once_started(runs[new.pop()], deployment, deadline)
            time.sleep(1)
    raise IncompleteError(
        "Prefect took the event and started no run. Check that the server runs its services, "
        "and that the automation `consultflow-on-close` is enabled."
    )


def wait_for(run: FlowRun) -> None:
    """Return when the run completes, and raise with its message if it ends any other way."""
    with reaching_server(), get_client(sync_client=True) as client:
        while not (run.state and run.state.is_final()):
            time.sleep(2)
            run = client.read_flow_run(run.id)
    if not run.state.is_completed():
        raise IncompleteError(f"The run {run.name} ended as {run.state.name}. {run.state.message or ''}")


def run_page(run: FlowRun) -> str:
    return f"{PREFECT_API_URL.value().rstrip('/').removesuffix('/api')}/runs/flow-run/{run.id}"


def _deployment(name: str) -> DeploymentResponse:
    with get_client(sync_client=True) as client:
        try:
            return client.read_deployment_by_name(name)
        except ObjectNotFound:
            raise SettingsError(f"Prefect has no deployment {name}. Run: consultflow deploy") from None


def _has_worker(deployment: DeploymentResponse) -> bool:
    with get_client(sync_client=True) as client:
        pool = client.read_work_pool(deployment.work_pool_name or POOL)
    return pool.is_push_pool or pool.status == "READY"


def _runs(deployment: DeploymentResponse, workspace: Workspace) -> dict[UUID, FlowRun]:
    """The deployment's latest runs on this workspace."""
    own = DeploymentFilter(id=DeploymentFilterId(any_=[deployment.id]))
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(deployment_filter=own, sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=100)
    return {run.id: run for run in runs if run.parameters.get("workspace") == str(workspace.root)}


def _once_started(run: FlowRun, deployment: DeploymentResponse, deadline: float) -> FlowRun:
    with get_client(sync_client=True) as client:
        while run.state_name in ("Scheduled", "Late"):
            if time.monotonic() > deadline or not _has_worker(deployment):
                raise IncompleteError(
                    f"The run {run.name} is queued, and no worker has taken it. It will start when one does: "
                    f"prefect worker start --pool {deployment.work_pool_name}"
                )
            time.sleep(1)
            run = client.read_flow_run(run.id)
    return run
