"""Searches that take long, and a way to see which thread made them."""
from collections import Counter
from pathlib import Path

COSTLY = '"dolor lorem"'  # every item has both words, so each must be read
PHRASES = " OR ".join([COSTLY, *(f'"lorem z{number}"' for number in range(31))])


def hay(source, count, text="lorem ipsum dolor sit " * 400):
    for number in range(count):
        source.add_entry(f"hay {number}", content=text)
    return source


def ticks(tidings):
    """The processor time so far, by the name of the thread."""
    spent = Counter()
    for task in Path(f"/proc/{tidings.pid}/task").iterdir():
        name, _, rest = (task / "stat").read_text().partition("(")[2].rpartition(")")
        spent[name] += sum(map(int, rest.split()[11:13]))
    return spent
