"""`python3 -m tests.kernel [PYTEST ARGUMENTS]` runs the kernel tier in a guest, one test at a time.

GUEST_KVM=no emulates the guest even where KVM works."""

import os
import sys

from tests.guest import Guest, GuestError
from tests.support import BUILD, ROOT, run

SECONDS = 900
PYTEST = [sys.executable, "-m", "pytest", "--tier=kernel"]


def other_files(arguments):
    """Those without a chosen test. Finding that out in an emulated guest would take a minute."""
    listed = run(*PYTEST, "--collect-only", *arguments, status=None)
    if listed.returncode != 0:
        sys.exit(listed.stdout + listed.stderr)
    files = (str(path.relative_to(ROOT)) for path in ROOT.glob("tests/**/test_*.py"))
    return [file for file in files if file.rpartition("/")[2] not in listed.stdout]


def main(arguments):
    ignored = [f"--ignore={file}" for file in other_files(arguments)]
    guest = Guest(tries_kvm=os.environ.get("GUEST_KVM") != "no")
    settings = {"BUILD": BUILD, "CI": os.environ.get("CI", "")}
    try:
        return guest.run([*PYTEST, *ignored, *arguments], SECONDS, settings)
    except GuestError as error:
        return str(error)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
