"""A guest that stays up and runs one command after another, for tests that themselves run here."""

import contextlib
import shlex
import subprocess

from tests.guest import GuestError

SERVE = """export HOME=/tmp LANG=C.UTF-8 PATH=/usr/bin:/bin:/usr/sbin:/sbin
echo ready
while read -r _; do sh ./.command >/run/out 2>/run/err </dev/null; status=$?
    cp /run/out .out; cp /run/err .err; echo $status; done"""


class Shell:
    def __init__(self, qemu, folder, console):
        self.qemu, self.folder, self.console = qemu, folder, console
        self.answer()

    def answer(self):
        line = self.qemu.stdout.readline()
        if not line:
            console = self.console.read_text(errors="replace")[-4000:]
            raise GuestError(f"the guest died or ran out of time. Its console:\n{console}")
        return line

    def script(self, text, status=0):
        """It starts in the shared folder."""
        (self.folder / ".command").write_text(text)
        self.qemu.stdin.write(b"\n")
        self.qemu.stdin.flush()
        code = int(self.answer())
        output = ((self.folder / name).read_text(errors="replace") for name in (".out", ".err"))
        result = subprocess.CompletedProcess(text, code, *output)
        assert status is None or code == status, result
        return result

    def run(self, *command, status=0, env=None):
        settings = [f"{key}={value}" for key, value in (env or {}).items()]
        return self.script(shlex.join(map(str, ["env", *settings, *command])), status)


@contextlib.contextmanager
def shell_in(guest, seconds):
    """The guest needs a shared folder. It is emulated, and ends after that time at the latest."""
    with guest.prepared(SERVE) as exchange:
        with guest.start_qemu(exchange, guest.emulation, seconds) as qemu:
            try:
                yield Shell(qemu, guest.shared, exchange / "console")
            finally:
                qemu.terminate()
