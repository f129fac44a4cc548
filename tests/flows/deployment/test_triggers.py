import subprocess
import sys
import time
from itertools import takewhile

import pytest
from filelock import FileLock
from prefect.settings import PREFECT_API_URL, temporary_settings

from consultflow import __version__
from consultflow.flows.deployment.triggers import start_mapping
from tests.support.endpoint import ScriptedEndpoint
from tests.support.operations import loaded, write_export


def test_close_without_a_server_says_how_to_get_one(workspace, cli):
    outcome = cli("close", "--workspace", workspace.root)
    assert (outcome.code, "consultflow stack" in outcome.err) == (2, True)


def test_a_sign_off_is_mapped_in_a_child_process_when_the_server_has_no_deployments(tmp_path, prefect_url, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    with ScriptedEndpoint() as endpoint, temporary_settings({PREFECT_API_URL: prefect_url}):
        workspace = loaded(tmp_path / "workspace", write_export(tmp_path / "export.csv", 30), endpoint.settings())
        start_mapping(workspace, "q2")
        log, deadline = workspace.root / "mapping.log", time.monotonic() + 300
        while not any(word in log.read_text() for word in ("Next:", "Error")) and time.monotonic() < deadline:
            time.sleep(0.2)
    rows = (workspace.output / "mappings.csv").read_text()
    assert (rows.count(",q1,mapped,"), rows.count(",q2,mapped,")) == (0, 30)


def test_a_sign_off_that_waits_its_turn_has_loaded_nothing_heavy(workspace):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "consultflow.cli.in_turn",
        workspace.root / "turn",
        "--version",
    ]
    with FileLock(workspace.root / "turn"):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        loaded_first = "".join(takewhile(lambda line: not line.endswith("| filelock\n"), process.stderr))
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
    assert "polars" not in loaded_first
    assert __version__ in process.communicate(timeout=120)[0]
