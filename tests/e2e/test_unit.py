"""Runs the C unit tests, plain and under AddressSanitizer and UndefinedBehaviorSanitizer."""

import pytest

from tests.support import BUILD, run

PROGRAMS = {"plain": BUILD / "tests/unit", "sanitized": BUILD / "sanitized/tests/unit"}


@pytest.mark.parametrize("build", ["plain", pytest.param("sanitized", marks=pytest.mark.extended)])
@pytest.mark.parametrize("name", run(PROGRAMS["plain"]).stdout.split())
def test_unit(build, name):
    assert run(PROGRAMS[build], name).stderr == ""
