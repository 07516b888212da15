"""What the recorder has read from a file serves every window, and only for that very file."""

import contextlib

import pytest

from tests.fleet import newest_window, wait_until
from tests.support import JITAGENT, run, start

# It uses a fifth of a CPU until its input ends.
PROGRAM = """#include <poll.h>
#include <time.h>
static void WORK(void) {
    for (clock_t end = clock() + 5000; clock() < end;)
        for (volatile int i = 0; i < 100000; i++);
}
int main(void) {
    while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, 20))
        WORK();
}"""
# It notes each reading of the program's symbol table, and each section that is inflated.
SPY = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
static void note(const char *what) {
    FILE *log = fopen(LOG, "a");
    fputs(what, log);
    fclose(log);
}
char *elf_strptr(void *elf, size_t section, size_t offset) {
    static __typeof__(elf_strptr) *real;
    char *name = (real = real ? real : dlsym(RTLD_NEXT, __func__))(elf, section, offset);
    if (name && !strcmp(name, "first_work"))
        note("symbols ");
    return name;
}
int elf_compress(void *section, int type, unsigned flags) {
    note("dwarf ");
    return ((__typeof__(elf_compress) *)dlsym(RTLD_NEXT, __func__))(section, type, flags);
}"""


def build(path, name, *flags):
    run("gcc", "-g", "-gz", f"-DWORK={name}", *flags, "-x", "c", "-", "-o", path, input=PROGRAM)


@contextlib.contextmanager
def recording(trace, *command, **options):
    arguments = ["-q", "-o", trace, "--every", 0.2, "--keep", 1000, "--", *command]
    with start(JITAGENT, "record", *arguments, **options) as recorder:
        yield
        messages = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 0, messages


def stacks_after(trace, windows):
    """Those of the newest window, once so many more are merged."""
    number = newest_window(trace) + windows
    assert wait_until(lambda: newest_window(trace) >= number, 60)
    return run(JITAGENT, "report", "--format", "folded", trace).stdout


def test_a_later_window_reads_no_symbols_and_inflates_no_dwarf(tmp_path):
    program, spy, log, trace = (tmp_path / name for name in ("app", "spy.so", "log", "trace"))
    build(program, "first_work")
    run("gcc", "-shared", "-fPIC", f'-DLOG="{log}"', "-x", "c", "-", "-o", spy, input=SPY)
    log.touch()

    def names_without_reading():
        before = log.read_text()
        return "first_work" in stacks_after(trace, 3) and log.read_text() == before

    with recording(trace, program, env={"LD_PRELOAD": spy}):
        assert wait_until(names_without_reading, 30)
    assert set(log.read_text().split()) == {"symbols", "dwarf"}


@pytest.mark.parametrize("build_id", ["none", "sha1"])
def test_a_replaced_file_gets_its_own_names(tmp_path, build_id):
    """The old one stays mapped, so the recorder has both under one path."""
    program, other, trace = tmp_path / "app", tmp_path / "other", tmp_path / "trace"
    build(program, "first_work", f"-Wl,--build-id={build_id}")
    build(other, "other_work", f"-Wl,--build-id={build_id}")
    script = 'exec 3<&0; "$0" <&3 & until [ ! -e "$1" ]; do sleep 0.1; done; exec "$0"'
    with recording(trace, "sh", "-c", script, program, other):
        try:
            assert wait_until(lambda: "first_work" in stacks_after(trace, 2), 30)
        finally:
            other.rename(program)
        assert wait_until(lambda: "other_work" in stacks_after(trace, 1), 30)


def test_a_debug_file_that_comes_later_is_used(tmp_path):
    program, debug, trace = tmp_path / "app", tmp_path / "app.debug", tmp_path / "trace"
    build(debug, "first_work", "-Wl,--build-id")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", debug, program)
    hidden = debug.rename(tmp_path / "hidden")
    with recording(trace, program):
        assert wait_until(lambda: "[app+0x" in stacks_after(trace, 2), 30)
        hidden.rename(debug)
        assert wait_until(lambda: "first_work" in stacks_after(trace, 1), 30)
