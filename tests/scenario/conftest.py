"""Fixtures of the scenario tests. Whatever a test starts is stopped, and checked, when it ends."""
import contextlib
import fcntl
import itertools
import subprocess

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Certificate, Hub, Nginx, Port, Site, Tidings  # noqa: E402
from harness.chats import Slack  # noqa: E402
from harness.chromium import Chromium  # noqa: E402


@pytest.fixture
def closing():
    """closing(thing) returns the thing, and closes it when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def make_tidings(request, tmp_path, closing):
    """make_tidings(**settings) starts a server with a data folder of its own."""
    servers = request.node.servers = []

    def make(**settings):
        start = settings.pop("start", True)
        server = closing(Tidings(tmp_path / f"tidings-{len(servers) + 1}", start=False, **settings))
        servers.append(server)
        if start:
            server.start()
        return server
    return make


@pytest.fixture
def tidings(request, make_tidings):
    """A running server. Mark a test with @pytest.mark.settings(name=value) to configure it."""
    marks = reversed(list(request.node.iter_markers("settings")))
    return make_tidings(**{name: value for mark in marks for name, value in mark.kwargs.items()})


@pytest.fixture
def make_site(closing):
    return lambda *arguments, **options: closing(Site(*arguments, **options))


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def make_hub(closing):
    return lambda *arguments, **options: closing(Hub(*arguments, **options))


@pytest.fixture
def hub(make_hub):
    return make_hub()


@pytest.fixture
def make_port(closing):
    """A port to give to a server, or to leave as a dead host."""
    return lambda *arguments: closing(Port(*arguments))


@pytest.fixture
def make_nginx(tmp_path, closing):
    """make_nginx("location / { ... }") starts nginx with that in its server block."""
    numbers = itertools.count(1)
    return lambda server, **options: closing(Nginx(tmp_path / f"nginx-{next(numbers)}", server, **options))


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture(scope="session")
def node_modules():
    """Installs the packages of tests/package.json, which any script under tests/ can then import."""
    tests = ROOT / "tests"
    lock_file, installed = tests / "package-lock.json", tests / "node_modules" / ".package-lock.json"
    with lock_file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # one of the parallel workers installs, and the others wait
        if not installed.exists() or installed.stat().st_mtime < lock_file.stat().st_mtime:
            subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=tests,
                           check=True)
    return installed.parent


@pytest.fixture(scope="module")
def chromium(node_modules):
    browser = Chromium()
    yield browser
    browser.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.close() == []


def pytest_collection_modifyitems(items):
    """The long tests start first, far enough apart to land on different workers."""
    long = [item for item in items if item.get_closest_marker("builds")]
    for place, item in enumerate(long):
        items.remove(item)
        items.insert(place * len(items) // 12, item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Shows each server's log beside a failure."""
    report = (yield).get_result()
    if report.failed:
        for server in getattr(item, "servers", []):
            report.sections.append((f"log of {server.folder.name}", server.log[-20000:]))


@pytest.fixture
def chat(request, closing):
    """A stand-in for Slack, or for the chat that the test names. It must see no rule broken."""
    stand_in = closing(getattr(request, "param", Slack)())
    yield stand_in
    assert not stand_in.violations


@pytest.fixture
def publish(tidings, site, hub):
    """publish("title", ...) pushes new entries of one feed together, and returns them."""
    tidings.subscribe(site.feed(hub=hub, title="The Times"))

    def push(*titles, **fields):
        entries = [site.add_entry(title, **fields) for title in titles]
        hub.publish(*reversed(entries)).expect(204)
        return entries
    return push
