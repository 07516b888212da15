"""Runs a command as root in a virtual machine, which can neither hang nor change this one.

The guest boots the kernel that `setup.sh test-kernel` has unpacked. It sees this machine's files
read-only, under a layer in memory that takes its writes, and it has no network."""

import contextlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT

MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
KVM_BOOT_SECONDS = 10


@dataclass(frozen=True)
class Architecture:
    name: str  # Debian's
    qemu: str
    machine: str
    emulated_cpu: str
    console: str


# Emulated vector instructions are slower than the plain code that programs fall back on.
AMD64 = Architecture("amd64", "qemu-system-x86_64", "q35", "Nehalem", "ttyS0")
# Return addresses are signed, with an algorithm that is quick to emulate.
ARM64_CPU = "max,sve=off,sme=off,pauth-impdef=on"
ARM64 = Architecture("arm64", "qemu-system-aarch64", "virt", ARM64_CPU, "ttyAMA0")
NATIVE = ARM64 if platform.machine() == "aarch64" else AMD64


class GuestError(Exception):
    pass


def is_inside():
    return "jitagent.guest" in Path("/proc/cmdline").read_text().split()


@dataclass(frozen=True)
class Guest:
    architecture: Architecture = NATIVE
    root: Path = Path("/")
    cpus: str = "2"  # as for qemu's -smp
    megabytes: int = 3072
    kernel_arguments: tuple[str, ...] = ()
    tries_kvm: bool = True
    shared: Path | None = None  # a folder that both may write, which has the same path in both

    @property
    def packages(self):
        return ROOT / f".deps/guest-{self.architecture.name}"

    @contextlib.contextmanager
    def prepared(self, command):
        """The folder through which the guest gets its command, and leaves its status."""
        if not (shutil.which(self.architecture.qemu) and self.packages.exists()):
            raise GuestError("qemu or the guest's kernel is missing: see scripts/setup.sh")
        with tempfile.TemporaryDirectory(prefix="jitagent-guest-") as name:
            exchange = Path(name)
            self.write_initramfs(exchange)
            (exchange / "command").write_text(command)
            (exchange / "directory").write_text(str(self.shared or os.getcwd()))
            (exchange / "console").touch()
            yield exchange

    def run(self, command, seconds, env=None):
        """Returns the command's status. Its output is ours, and it starts in our directory."""
        settings = [f"{key}={value}" for key, value in (env or {}).items()]
        words = ["env", f"PATH={os.environ['PATH']}", "HOME=/tmp", "LANG=C.UTF-8", *settings]
        with self.prepared(shlex.join(map(str, [*words, *command])) + " </dev/null") as exchange:
            ended = self.boot(exchange, seconds)
            if (exchange / "status").exists():
                return int((exchange / "status").read_text())
            console = (exchange / "console").read_text(errors="replace")[-4000:]
            cause = "died" if ended else f"was stopped after {seconds} seconds"
            raise GuestError(f"the guest {cause}. Its console:\n{console}")

    def boot(self, exchange, seconds):
        """Whether it ended in time. /dev/kvm may open and still run nothing, in a nested guest."""
        if self.tries_kvm and os.access("/dev/kvm", os.R_OK | os.W_OK):
            ended = self.run_qemu(exchange, ["kvm", "-cpu", "host"], KVM_BOOT_SECONDS, seconds)
            if (exchange / "booted").exists():
                return ended
            print("KVM does not work here, so the guest is emulated", file=sys.stderr)
        return self.run_qemu(exchange, self.emulation, seconds, seconds)

    @property
    def emulation(self):
        return ["tcg", "-cpu", self.architecture.emulated_cpu]

    def start_qemu(self, exchange, accelerator, seconds):
        # The limit is not kept in this process, so that it holds even if this one is killed.
        limit = ["timeout", "--foreground", "--signal=KILL", str(seconds)]
        command = [*limit, self.architecture.qemu, "-accel", *accelerator, *self.options(exchange)]
        # qemu takes the end of its input for a closed port, and leaves its output non-blocking.
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run_qemu(self, exchange, accelerator, boot_seconds, seconds):
        began = time.monotonic()
        with self.start_qemu(exchange, accelerator, seconds) as qemu:
            relay = subprocess.Popen("cat", stdin=qemu.stdout)
            try:
                qemu.wait(boot_seconds)
            except subprocess.TimeoutExpired:
                if (exchange / "booted").exists():
                    qemu.wait()
            finally:
                qemu.terminate()
                relay.wait()
        return time.monotonic() - began < seconds

    def options(self, exchange):
        (kernel,) = self.packages.glob("boot/vmlinuz-*")
        arguments = [f"console={self.architecture.console}", "quiet", "panic=-1", "mitigations=off"]
        arguments += ["cryptomgr.notests", "jitagent.guest", *self.kernel_arguments]
        share = "local,security_model=none,multidevs=remap"
        shared = f"{share},mount_tag=shared,path={self.shared}"
        return [
            *(("-virtfs", shared) if self.shared else ()),
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none"),
            *("-machine", self.architecture.machine, "-smp", self.cpus, "-m", str(self.megabytes)),
            *("-kernel", kernel, "-initrd", exchange / "initramfs", "-append", " ".join(arguments)),
            *("-serial", f"file:{exchange}/console"),
            *("-virtfs", f"{share},mount_tag=root,path={self.root},readonly=on"),
            *("-virtfs", f"{share},mount_tag=exchange,path={exchange}"),
            *("-device", "virtio-serial-pci", "-chardev", "stdio,id=output,signal=off"),
            *("-device", "virtserialport,chardev=output,nr=1"),
        ]

    def modules(self):
        """Their files, each after those that it needs. What the kernel has built in has none."""
        files = {
            path.stem.replace("-", "_"): path for path in self.packages.glob("modules/**/*.ko")
        }

        def with_needs(name):
            needs = files[name].read_bytes().split(b"\0depends=")[1].split(b"\0")[0].decode()
            for need in filter(None, needs.replace("-", "_").split(",")):
                yield from with_needs(need)
            yield files[name]

        return dict.fromkeys(path for name in MODULES if name in files for path in with_needs(name))

    def write_initramfs(self, exchange):
        tree = exchange / "tree"
        tree.mkdir()
        shutil.copy(Path(__file__).with_name("init.sh"), tree / "init")
        shutil.copy(next(self.packages.glob("busybox/**/bin/busybox")), tree)
        for number, module in enumerate(self.modules()):
            shutil.copy(module, tree / f"{number:02}.ko")
        with (exchange / "initramfs").open("wb") as archive:
            names = "\n".join(os.listdir(tree)).encode()
            cpio = ["cpio", "--quiet", "--create", "--format=newc", "--owner=0:0"]
            subprocess.run(cpio, input=names, stdout=archive, cwd=tree, check=True)
