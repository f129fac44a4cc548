"""Run a consultflow command that meets a disaster: `python -m tests.support.doomed kill|fill MOMENT N COMMAND...`.

The disaster strikes the Nth time that MOMENT is part of an SQL statement, or of the name of a file being opened or
put in place. `fill` stands for a full disk: from then on this process alone can write to no file.
"""

import itertools
import os
import resource
import signal
import sys

from sqlalchemy import Engine, event

from consultflow.cli.main import main


def doom(disaster, moment, nth):
    seen = itertools.count(1)

    def passing(what):
        if moment in what and next(seen) == nth:
            if disaster == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    event.listen(Engine, "after_cursor_execute", lambda connection, cursor, statement, *_: passing(statement))
    sys.addaudithook(lambda name, details: passing(str(details[:2])) if name in ("open", "os.rename") else None)


if __name__ == "__main__":
    doom(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    main(sys.argv[4:])
