"""Compares a watched server with itself, in moments so close that the machine's drift cancels."""

import contextlib
import ctypes
import fcntl
import os
import signal
from pathlib import Path

SLICE_SECONDS = 0.06
EDGE_SECONDS = 0.1

PIDFD_GETFD = 438
PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE = 0x2400, 0x2401


@contextlib.contextmanager
def events_of(process):
    """Our own descriptors for its perf events."""
    handle, call = os.pidfd_open(process.pid), ctypes.CDLL(None).syscall
    events = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # a file that it has just read and closed
            if "perf_event" in os.readlink(descriptor):
                events.append(call(PIDFD_GETFD, handle, int(descriptor.name), 0))
    try:
        yield events
    finally:
        for descriptor in handle, *events:
            os.close(descriptor)


@contextlib.contextmanager
def paused(watcher, events):
    watcher.send_signal(signal.SIGSTOP)
    for event in events:
        fcntl.ioctl(event, PERF_EVENT_IOC_DISABLE, 0)
    try:
        yield
    finally:
        for event in events:
            fcntl.ioctl(event, PERF_EVENT_IOC_ENABLE, 0)
        watcher.send_signal(signal.SIGCONT)


def by_pausing(watcher, gauge, pairs):
    """Pairs of what `gauge` gives with the watcher and without. Only for one whose events are all
    bound to CPUs, and so cost nothing while they are off."""
    turns = []
    with events_of(watcher) as events:
        for _ in range(pairs):
            watched = gauge()
            with paused(watcher, events):
                turns.append((watched, gauge()))
    return turns


def by_killing(watcher, client):
    """One pair, from just before the watcher's end and just after it."""
    watched = client.rate(EDGE_SECONDS)
    assert watcher.poll() is None, "it has ended by itself"
    watcher.kill()
    watcher.wait()
    return [(watched, client.rate(EDGE_SECONDS))]
