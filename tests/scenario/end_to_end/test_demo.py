import re
import subprocess

from harness import BINARY, ROOT, program


def test_the_demo_shows_each_entry_as_it_arrives_by_push():
    demo = subprocess.run([ROOT / "scripts" / "demo", "--binary", BINARY, "--count=3", "--every=0"],
                          env=program.environment(), capture_output=True, text=True, timeout=60)
    assert demo.returncode == 0, demo.stderr
    assert re.findall(r"Entry (\d) +by push +after +[\d.]+ ms", demo.stdout) == ["1", "2", "3"]
