"""The lint that keeps the folders in order refuses each kind of fault."""
import subprocess

import pytest

from harness import ROOT


def check(tmp_path, files):
    for name, text in {"meson.build": (ROOT / "meson.build").read_text(), **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return subprocess.run([ROOT / "scripts/layers", tmp_path], capture_output=True, text=True)


def test_includes_that_go_down_pass(tmp_path):
    result = check(tmp_path, {"base/a.h": "struct a {\n};\n", "items/b.h": '#include "base/a.h"\n'})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("files, fault", [
    ({"storage/a.c": '#include "items/b.h"', "items/b.h": ""}, "items/ is above storage/"),
    ({"subscriber/a.c": '#include "poller/b.h"', "poller/b.h": ""}, "are peers"),
    ({"net/a.h": '#include "net/b.h"', "net/b.h": '#include "net/a.h"'}, "a circle"),
    ({"net/a.c": '#include "net/x/b.h"', "net/x/b.h": '#include "net/c.h"', "net/c.h": ""}, "a circle"),
    ({"net/a.h": "struct page {\n};", "cli/b.h": "enum page {\n};"}, "the type page is defined in"),
])
def test_a_fault_is_refused(tmp_path, files, fault):
    result = check(tmp_path, files)
    assert result.returncode == 1 and fault in result.stderr
