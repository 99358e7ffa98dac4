"""`tidings backup`, and restoring by serving from the copy."""
from harness import Response, run


def test_serving_from_a_backup_restores_items_tokens_and_leases(tidings, site, hub, tmp_path):
    feed = tidings.subscribe(site.feed(hub=hub))
    hub.publish(site.add_entry("saved"))
    token = tidings.post("/v1/tokens", {"scope": "read"}).json["token"]
    before = tidings.items(feed)
    backup = tmp_path / "backups" / "today"

    assert tidings.command("backup", backup).returncode == 0
    assert run("check", "--data", backup).returncode == 0
    tidings.restart(data=backup)

    assert tidings.client(token).get("/v1/items", after=0).json["items"] == before
    assert hub.publish(site.add_entry("afterwards")).status == 204
    assert tidings.titles(q="saved OR afterwards") == ["saved", "afterwards"]


def test_a_cursor_from_after_the_backup_gets_410_and_never_other_items(tidings, site, hub, tmp_path):
    tidings.subscribe(site.feed(hub=hub, entries=["saved"]))
    hub.lease(site.feeds[0])
    tidings.command("backup", tmp_path / "backup")
    hub.publish(site.add_entry("lost"))
    saved, lost = tidings.items()

    tidings.restart(data=tmp_path / "backup")
    hub.publish(site.add_entry("other"))
    hub.publish(site.add_entry("and another"))

    assert tidings.get("/v1/items", after=lost["cursor"]).status == 410
    assert tidings.titles(after=saved["cursor"]) == ["other", "and another"]


def test_a_backup_never_overwrites(tidings):
    refused = tidings.command("backup", tidings.data)
    assert refused.returncode == 1 and "not empty" in refused.stderr


def test_a_backup_that_is_cut_short_leaves_nothing(site, tmp_path):
    site.route("/v1/backup", Response(200, b"x" * 1000, {"Content-Length": "100000"}))
    failed = run("backup", tmp_path / "backup", "--server", site.origin, env={"TIDINGS_TOKEN": "any"})
    assert failed.returncode == 3
    assert not (tmp_path / "backup").exists()


def test_a_backup_that_is_no_store_is_reported(site, tmp_path):
    site.route("/v1/backup", Response(200, "<html>Please sign in</html>"))
    failed = run("backup", tmp_path / "backup", "--server", site.origin, env={"TIDINGS_TOKEN": "any"})
    assert failed.returncode == 1 and "does not open" in failed.stderr
