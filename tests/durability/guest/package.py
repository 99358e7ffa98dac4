"""An operator's life with the package. The manual's example.org is a server inside this machine."""
import shutil
import time
from pathlib import Path
from typing import Any

from harness import Certificate, Feed, Hub, Reply, Server, Site, wait_for

from .manual import OPERATOR, OVERRIDE, blocks, follow, follow_block
from .system import CONFIG, DATA, URL, client, configure, journal, service, shell, titles

HOME = Path("/home") / OPERATOR
LOOPBACK = "allow-net = 127.0.0.0/8"


class LocalHub(Hub):
    """The harness calls only loopback, and knows that by the name."""

    def _send(self, url: str, **options: Any) -> Reply:
        return super()._send(url.replace("//feeds.example.org", "//localhost"), **options)


def prepare() -> Certificate:
    """The operator has sudo, a certificate, and a checkout whose scripts/package is done at once."""
    certificate = Certificate(Path("/root"), hosts=["example.org", "feeds.example.org", "localhost"])
    shell(f"""
        useradd --create-home --shell /bin/bash {OPERATOR}
        echo '{OPERATOR} ALL=NOPASSWD: ALL' >/etc/sudoers.d/operator
        echo 127.0.0.1 example.org feeds.example.org >>/etc/hosts
        cat {certificate.cert} >>/etc/ssl/certs/ca-certificates.crt
        cp {certificate.cert} {HOME}/fullchain.pem
        cp {certificate.key} {HOME}/privkey.pem
        printf '#!/bin/sh\\necho /trial/new.deb\\n' | install -D /dev/stdin {HOME}/scripts/package""")
    return certificate


def upgrade_with_an_edited_config(site: Site, hub: Hub) -> None:
    shell("dpkg --install old.deb")
    configure(LOOPBACK, f"public-url = {URL}", "contact-url = https://example.org/ours")
    shell("systemctl restart tidings")
    edited, feed = CONFIG.read_text(), site.feed(hub=hub)
    client().post("/v1/subscriptions", {"url": feed.url}).expect(201)
    hub.publish(feed.add_entry("before")).expect(204)

    follow("CHANGELOG.md", "To upgrade")

    version = shell("dpkg-deb --field new.deb Version").strip()
    assert version != shell("dpkg-deb --field old.deb Version").strip()
    assert f'tidings_build_info{{version="{version}"}} 1' in client().get("/metrics").text
    assert CONFIG.read_text() == edited and list(CONFIG.parent.iterdir()) == [CONFIG]
    hub.publish(feed.add_entry("after")).expect(204)
    assert titles() == ["before", "after"]
    client().post("/v1/subscriptions", {"url": site.feed().url}).expect(201)
    assert "+https://example.org/ours" in site.requests[-1].headers["User-Agent"]


def purge_and_install_afresh() -> None:
    purge_removes_the_config_file()
    shutil.rmtree(DATA.resolve())
    DATA.unlink()

    follow("deployment.md", "The Debian package")

    assert service("ActiveState") == ["active"] and titles() == []
    configure(LOOPBACK)
    shell("systemctl restart tidings")
    follow("deployment.md", "Using the service")
    assert titles() == ["hello"]


def compact_and_check() -> None:
    follow("operations.md", "Compacting")
    assert titles() == ["hello"]

    shell(f"systemctl stop tidings; chown root:root {DATA}/lock.mdb")
    assert f"{DATA}/lock.mdb" in shell(f"tidings check --config {CONFIG}", status=1)
    assert_start_is_given_up(f"{DATA}/lock.mdb")
    shell(f"chown --reference={DATA}/ {DATA}/lock.mdb; systemctl start tidings")


def back_up_and_restore(site: Site) -> None:
    follow("operations.md", "Backup")
    client().post("/v1/subscriptions", {"url": site.feed(entries=["not in the backup"]).url}).expect(201)
    assert "not in the backup" in titles()
    follow("operations.md", "Restore")
    assert titles() == ["hello"]


def assert_start_is_given_up(cause: str) -> None:
    shell("systemctl restart tidings", status=1)
    assert service("ActiveState", "SubState") == ["failed", "failed"], journal()
    wait_for(lambda: cause in journal())


def wrong_settings_are_not_tried_again() -> None:
    right = CONFIG.read_text()
    for line, cause in [("keep-dais = 7", "keep-days"), ("listen = 192.0.2.1:8470", "192.0.2.1"),
                        ("callback-listen = :80", "CAP_NET_BIND_SERVICE"),
                        ("data = /srv/feeds", "/srv/feeds"), ("ca-file = /root/test.crt", "/root/test.crt")]:
        configure(line)
        assert_start_is_given_up(cause)
        CONFIG.write_text(right)
    shell("systemctl start tidings")


def serve_on_port_443(site: Site, hub: Hub, example_org: Server) -> None:
    """example.org has the port at first, which shows that a port in use is tried again."""
    *preparation, restart, check = blocks("deployment.md", "Directly on port 443")
    for block in preparation:
        follow_block(*block)
    assert OVERRIDE.exists()
    shell("systemctl restart tidings", status=1)
    wait_for(lambda: int(service("NRestarts")[0]) > 0)
    example_org.close()
    wait_for(lambda: service("ActiveState") == ["active"])
    follow_block(*restart)
    follow_block(*check)

    feed = site.feed(hub=hub)
    shell(f"tidings add {feed.url} --config {CONFIG}")
    hub.publish(feed.add_entry("over TLS")).expect(204)
    assert "over TLS" in follow("deployment.md", "Using the service")
    shell("rm -r /var/backups/tidings")
    follow("operations.md", "Backup")
    shell("systemctl reload tidings")
    wait_for(lambda: "certificate reloaded" in journal())


def purge_removes_the_config_file() -> None:
    shell("dpkg --purge tidings")
    assert not CONFIG.exists() and (DATA / "data.mdb").exists()


def main() -> None:
    site, hub, example_org = Site(), LocalHub(), Server(certificate=prepare(), port=443)
    feed = Feed("https://example.org/feed.xml", "/feed.xml")
    feed.add_entry("hello")
    example_org.route(feed.path, feed)
    steps: list[tuple[Any, ...]] = [
        (upgrade_with_an_edited_config, site, hub), (purge_and_install_afresh,), (compact_and_check,),
        (back_up_and_restore, site), (wrong_settings_are_not_tried_again,),
        (serve_on_port_443, site, hub, example_org), (purge_removes_the_config_file,)]
    for step, *arguments in steps:
        print(f"{time.monotonic():.0f} s: {step.__name__.replace('_', ' ')}")
        step(*arguments)
    print("all held")


if __name__ == "__main__":
    main()
