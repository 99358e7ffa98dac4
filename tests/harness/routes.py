"""The server's route table, read from its source, so that a test of every route misses no new one."""
import re
from dataclasses import dataclass

from .program import ROOT


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    scope: str | None
    arguments: frozenset[str]
    public: bool

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    def filled(self, value: str) -> str:
        return re.sub(r"\{.*\}", value, self.path)


def _read() -> list[Route]:
    source = (ROOT / "server" / "routes.c").read_text()
    for name, text in re.findall(r'#define (\w+) (".*")', source):
        source = source.replace(name, text)
    routes = []
    rows = re.findall(r'\{"([A-Z]+)",\s*"(.*?)",\s*SCOPE_(\w+),(.*?)\},\n', source, re.S)
    for method, path, scope, rest in rows:
        arguments = "".join(re.findall(r'"(.*?)"', rest)).replace("[]", "").split()
        routes.append(Route(method, path, None if scope == "NONE" else scope.lower(), frozenset(arguments),
                            ".public = true" in rest))
    assert len(routes) == source.count("SCOPE_"), "a row of the route table was not understood"
    return routes


ROUTES = _read()
