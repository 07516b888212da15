"""Stacks that go on beyond a sample's copy."""

import pytest

from tests.support import ROOT, run


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_frame_pointers_lead_on_as_far_as_they_are_right(tmp_path, record, sampler):
    program = tmp_path / "program"
    flags = ["-O1", "-fno-omit-frame-pointer", "-pthread"]
    run("gcc", *flags, ROOT / "tests/programs/large_frame.c", "-o", program)
    stacks = record([program], "--sampler", sampler).stacks().ending_in("spin")
    roots = {stack[:-2] for stack in stacks.whole() if stack[-2] == "linked"}
    assert len(roots) == 2, stacks
    whole = {(*root, "linked", "large", "spin") for root in roots}
    cut = ("program", "[truncated]", "unlinked", "large", "spin")
    large = stacks.through("large")
    assert large.share(lambda stack: stack in whole or stack == cut) >= 0.97
    assert all(large[stack] >= 20 for stack in (*whole, cut)), large


def test_the_timer_sampler_survives_a_frame_pointer_into_a_protected_page(tmp_path, record):
    flags = ["-O1", "-fno-omit-frame-pointer"]
    run("gcc", *flags, ROOT / "tests/programs/guarded_frame.c", "-o", tmp_path / "program")
    stacks = record([tmp_path / "program"], "--sampler", "timer").stacks()
    assert stacks.through("mislead").total() >= 50
