"""The check that includes run one way, on small trees that break each rule."""

import pytest

from tests.support import ROOT, run

CHECK = ROOT / "scripts/check_includes.py"
SOUND = {"tools/a/x.c": "tools/b/y.h", "tools/b/y.c": "common/z.h"}


def write_tree(root, includes):
    for source, header in includes.items():
        for path in (root / source, root / header):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        (root / source).write_text(f'#include "{header}"\n')


def test_a_sound_tree_passes(tmp_path):
    write_tree(tmp_path, SOUND)
    assert run(CHECK, tmp_path).stderr == ""


@pytest.mark.parametrize(
    "includes, complaint",
    [
        ({"common/z.c": "common/w.h", "common/w.h": "common/z.h"}, "a circle: common/"),
        ({"tools/b/other.c": "tools/a/another.h"}, "tools/a/ -> tools/b/"),
        ({"agent/v.c": "tools/b/y.h"}, "may not include tools/"),
        ({"mono-plugin/v.c": "tools/b/y.h"}, "may not include tools/"),
        ({"other-plugins/jvm/v.c": "tools/b/y.h"}, "may not include tools/"),
        ({"tools/record/v.c": "tools/merge/u.h"}, "may not include each other"),
        ({"tools/report/html/v.c": "tools/cli/u.h"}, "may not include the command line"),
    ],
)
def test_a_broken_rule_fails(tmp_path, includes, complaint):
    write_tree(tmp_path, SOUND | includes)
    assert complaint in run(CHECK, tmp_path, status=1).stderr
