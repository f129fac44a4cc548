"""Starting a flow from outside one."""

import subprocess
import sys

from consultflow.data.workspace import Workspace


def start_mapping(workspace: Workspace) -> None:
    """Begin mapping against the themes in force, and return at once. It queues behind a run in progress."""
    command = [sys.executable, "-m", "consultflow", "map", "--workspace", str(workspace.root), "--wait", "86400"]
    with (workspace.root / "mapping.log").open("a") as log:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
