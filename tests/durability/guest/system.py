"""The machine's shell, and the tidings service on it."""
import json
import subprocess
from pathlib import Path
from typing import Any

from harness import Client

CONFIG = Path("/etc/tidings/tidings.conf")
DATA = Path("/var/lib/tidings")
URL = "http://127.0.0.1:8470"


def shell(script: str, user: str = "root", status: int = 0) -> str:
    """Runs with no terminal, so a question fails it. Returns stdout and stderr."""
    become = ["runuser", "--login", user] if user != "root" else ["bash"]
    done = subprocess.run([*become, "-c", f"set -e\n{script}"], text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, f"{script}\nended with {done.returncode}:\n{done.stdout}\n{journal()}"
    return done.stdout


def journal() -> str:
    return subprocess.check_output(["journalctl", "--unit=tidings", "--lines=20", "--output=cat"], text=True)


def configure(*lines: str) -> None:
    with CONFIG.open("a") as config:
        print(*lines, sep="\n", file=config)


def service(*properties: str) -> list[str]:
    shown = shell(f"systemctl show tidings --property={','.join(properties)}")
    values = dict(line.split("=", 1) for line in shown.splitlines())
    return [values[name] for name in properties]


def client(url: str = URL) -> Client:
    return Client(url, (DATA / "admin.token").read_text().strip())


def titles() -> list[str]:
    """Of all items, oldest first."""
    api, after, found = client(), "0", []
    while (page := api.get("/v1/items", after=after, limit=1000).expect(200))["items"]:
        found += [item["title"] for item in page["items"]]
        after = page["next"]
    return found


def report(**fields: Any) -> None:
    print(json.dumps(fields) + "\n", end="")  # in one write, since threads share stdout
