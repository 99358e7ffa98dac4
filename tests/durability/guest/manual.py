"""Follows the code blocks of a page of the manual, as an operator with sudo would."""
import re
from pathlib import Path

from .system import configure, shell

OPERATOR = "ada"
OVERRIDE = Path("/etc/systemd/system/tidings.service.d/override.conf")  # what `systemctl edit` writes


def blocks(page: str, heading: str) -> list[tuple[str, str]]:
    """The language and the text of each block between this heading and the next."""
    sections = re.split(r"^##+ (.*)\n", Path(page).read_text(), flags=re.MULTILINE)
    found = re.findall(r"^```(\w+)\n(.*?)^```", sections[sections.index(heading) + 1],
                       flags=re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no block under {heading}"
    return found


def follow_block(language: str, text: str) -> str:
    if language == "sh":
        return shell(text, OPERATOR)
    if language == "console":
        command, expected = text.removeprefix("$ ").split("\n", 1)
        printed = shell(command, OPERATOR)
        assert printed == expected, f"{command} printed:\n{printed}"
        return printed
    assert language == "ini", language
    if text.startswith("[Service]"):
        OVERRIDE.parent.mkdir(exist_ok=True)
        OVERRIDE.write_text(text)
        shell("systemctl daemon-reload")
    else:
        configure(text)
    return ""


def follow(page: str, heading: str) -> str:
    """Returns what the commands printed."""
    print(f"  {page}: {heading}")
    return "".join(follow_block(*block) for block in blocks(page, heading))
