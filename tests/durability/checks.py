"""What every trial asks of a server."""
import json

from harness import Reply, Tidings, run


def check_store(tidings: Tidings) -> None:
    done = run("check", "--json", "--data", tidings.data, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    findings = json.loads(done.stdout)["findings"]
    assert [finding["verdict"] for finding in findings if finding["subject"] == "store"] == ["ok"], findings


def is_healthy(tidings: Tidings) -> bool:
    return tidings.get("/healthz").status == 200


def check_refusal(reply: Reply) -> None:
    assert reply.status == 503, reply
    assert int(reply.headers["Retry-After"]) > 0
