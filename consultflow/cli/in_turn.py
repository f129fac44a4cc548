"""Running a command after the others that wait on the same lock: `python -m consultflow.cli.in_turn LOCK COMMAND...`.

A team may sign off twenty questions in a minute, and each starts a process. Until its turn, each holds only this file.
"""

import sys

from filelock import FileLock

if __name__ == "__main__":
    with FileLock(sys.argv.pop(1)):
        from consultflow.cli.main import main

        main()
