"""What the tests and the benchmark of `hist`, `stat` and `list` share."""

import contextlib
import signal

from tests.support import BUILD, start

COUNTED = BUILD / "tests/counted"


def counted(steps):
    """See tests/programs/counted.c."""
    return [COUNTED, *steps.split()]


def pretending(words):
    """The environment for tests/programs/pretend_kernel.c."""
    return {"LD_PRELOAD": BUILD / "tests/pretend_kernel.so", "PRETEND": words}


def with_own_mounts(*command, tracefs=True):
    """perf and bpftrace need tracefs mounted, and perf would leave it so."""
    script = "mount -t tmpfs none /sys/kernel/debug; "
    script += "while umount /sys/kernel/tracing; do :; done 2>/dev/null; "
    script += "mount -t tracefs none /sys/kernel/tracing; " if tracefs else ""
    return ["unshare", "--mount", "sh", "-c", script + 'exec "$@"', "sh", *command]


@contextlib.contextmanager
def running(*command, **options):
    with start(*command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def waiting(steps):
    """A process that has come to its step `wait`; its `go()` lets it go on."""
    with running(*counted(steps)) as process:
        assert process.stdout.readline() == "ready\n"
        process.go = lambda: process.send_signal(signal.SIGUSR1)
        yield process
