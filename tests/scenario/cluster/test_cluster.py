"""Three nodes on real NATS servers: whatever fails, no acknowledged item is lost or repeated."""
import dataclasses
import itertools
import os
import re
import signal
import subprocess
import threading

import pytest

from durability.checks import check_store
from durability.forgery import forge
from harness import BINARY, ROOT, Client, Response, wait_for
from harness.cluster import Cluster, NatsServer
from harness.program import thread_sanitizer

TAKEOVER = 30


@pytest.fixture
def make_cluster(request, tmp_path, closing):
    def make(**options):
        cluster = closing(Cluster(tmp_path, **options))
        request.node.servers = cluster.nodes
        return cluster
    return make


def through(node, lease):
    """The lease as a load balancer would send it to that node."""
    return dataclasses.replace(lease, callback=node.url + lease.callback[lease.callback.index("/websub/"):])


def from_another_run(message):
    return message[:2] + b"stranger" + message[10:]  # after the header's size and the version


def members(node):
    return {member["name"]: member for member in node.get("/v1/cluster").expect(200)["members"]}


def workers(node):
    return sorted(name for name, member in members(node).items() if member["working"])


def whole_log(node):
    """Waits out the 503s of a node that is catching up."""
    wait_for(lambda: node.get("/v1/items", limit=1).status == 200 and node.get("/healthz").status == 200, 60)
    return node.items(updates=True)


class Load:
    """Pushes new entries to each of `nodes` in turn, as a hub does: again and again until it gets a 204."""

    def __init__(self, hub, source, nodes):
        self.hub, self.source, self.nodes = hub, source, list(nodes)
        self.lease = hub.lease(source)
        self.acknowledged, self.statuses = [], set()
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self.push, args=[number]) for number in range(3)]
        for thread in self.threads:
            thread.start()

    def push(self, number):
        for count in itertools.count():
            entry = self.source.add_entry(f"{number}-{count}")
            self.source.remove_entry(entry)  # so that no poll can make up for a lost push
            for attempt in itertools.count(count):
                if self.stopping.wait(0.01):
                    return
                nodes = self.nodes[:None if number else 1]  # one thread never waits for a frozen node
                try:
                    status = self.hub.push(through(nodes[attempt % len(nodes)], self.lease),
                                           self.source.render([entry])).status
                except OSError:
                    continue
                self.statuses.add(status)
                if status == 204:
                    self.acknowledged.append(entry.title)
                    break

    def goes_on(self):
        target = len(self.acknowledged) + 20
        wait_for(lambda: len(self.acknowledged) >= target, 60)

    def close(self):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def check(self, nodes):
        self.close()
        assert self.statuses <= {204, 503}
        wait_for(lambda: all(whole_log(node) == whole_log(nodes[0]) for node in nodes[1:]), 60)
        titles = [item["title"] for item in whole_log(nodes[0])]
        assert len(titles) == len(set(titles))
        assert set(self.acknowledged) <= set(titles)
        for node in nodes:
            check_store(node)


@pytest.fixture
def loaded(make_cluster, site, hub, closing):
    def make(**options):
        cluster = make_cluster(**options)
        source = site.feed(hub=hub)
        cluster.nodes[0].wait_for_push_state(cluster.nodes[-1].subscribe(source))
        load = closing(Load(hub, source, cluster.nodes))
        load.goes_on()
        return cluster, load
    return make


def test_any_node_takes_any_call_and_sees_what_another_acknowledged(make_cluster, site, hub):
    cluster = make_cluster()
    one, two, three = cluster.nodes
    assert cluster.stream_leader().stream()["config"]["num_replicas"] == 3
    assert workers(one) == ["node-1", "node-2", "node-3"]

    source = site.feed(hub=hub, entries=["old"])
    feed = two.subscribe(source)
    assert three.wait_for_push_state(feed)["id"] == feed["id"]
    assert (len(site.requests_to(source.path)), len(hub.asked)) == (1, 1)

    cursor = one.get("/v1/items").expect(200)["head"]
    for number, (writer, reader) in enumerate(itertools.permutations(cluster.nodes, 2)):
        body = source.render([source.add_entry(f"entry {number}")])
        hub.push(through(writer, hub.lease(source)), body).expect(204)
        page = reader.get("/v1/items", after=cursor).expect(200)
        assert [item["title"] for item in page["items"]] == [f"entry {number}"]
        cursor = page["next"]

        token = writer.post("/v1/tokens", {"scope": "read"}).expect(201)
        reader.client(token["token"]).get("/v1/feeds").expect(200)
        writer.delete(f"/v1/tokens/{token['id']}").expect(204)
        reader.client(token["token"]).get("/v1/feeds").expect(401)
    assert "tidings_cluster_quorum 1" in one.get("/metrics").text


def test_killing_and_pausing_nodes_loses_nothing_and_their_share_is_taken_over(loaded, make_site):
    cluster, load = loaded()
    one, two, three = cluster.nodes
    sites = [make_site(f"127.0.0.{number}") for number in range(2, 18)]
    feeds = [one.subscribe(site.feed()) for site in sites]
    assert [len(site.requests_to("/feed-1")) for site in sites] == [1] * len(sites)

    load.nodes = [one]
    os.kill(three.pid, signal.SIGSTOP)
    two.kill()
    load.goes_on()
    wait_for(lambda: workers(one) == ["node-1"], TAKEOVER)
    assert not members(one)["node-2"]["alive"] and members(one)["node-2"]["lag"] > 0
    for feed in feeds:
        one.refresh(feed)

    os.kill(three.pid, signal.SIGCONT)
    two.start()
    load.nodes = cluster.nodes
    wait_for(lambda: workers(one) == ["node-1", "node-2", "node-3"])
    load.goes_on()
    load.check(cluster.nodes)
    assert [len(site.requests_to("/feed-1")) for site in sites] == [2] * len(sites)


def test_killing_the_streams_leader_loses_nothing(loaded):
    cluster, load = loaded()
    leader = cluster.stream_leader()
    leader.kill()
    load.goes_on()
    assert cluster.stream_leader() is not leader
    leader.start(cluster.servers)
    load.goes_on()
    load.check(cluster.nodes)


def test_without_a_quorum_writes_get_503_and_reads_go_on(loaded):
    cluster, load = loaded(nodes=2)
    one, two = cluster.nodes
    for server in cluster.servers[:2]:
        server.kill()
    wait_for(lambda: all(node.get("/healthz").status == 503 for node in cluster.nodes), 60)

    refused = one.put("/v1/subscribers/ada", {"tier": "pro"})
    assert refused.status == 503 and refused.headers["Retry-After"] and "quorum" in refused.json["detail"]
    assert len(two.items()) >= 20
    assert two.get("/v1/feeds/999").status == 503
    assert two.get("/v1/cluster").expect(200)["quorum"] is False

    for server in cluster.servers[:2]:
        server.start(cluster.servers)
    load.goes_on()
    load.check(cluster.nodes)
    assert two.get("/v1/feeds/999").status == 404


def outrun_the_stream(cluster, hub, load):
    """Pushes more than the stream holds, and returns when all that it held before is gone."""
    last = cluster.servers[0].stream()["state"]["last_seq"]
    while cluster.servers[0].stream()["state"]["first_seq"] <= last + 1:
        entry = load.source.add_entry(os.urandom(8).hex(), content=os.urandom(300_000).hex())
        load.source.remove_entry(entry)
        hub.push(through(cluster.nodes[0], load.lease), load.source.render([entry])).expect(204)


def test_a_node_that_the_stream_cannot_bring_up_to_date_copies_a_peer(loaded, hub):
    cluster, load = loaded(servers=1, nats_stream_size="4MiB")
    one, stopped, paused = cluster.nodes
    load.nodes = [one]
    stopped.stop()
    os.kill(paused.pid, signal.SIGSTOP)
    wait_for(lambda: not members(one)["node-3"]["alive"])  # by now NATS has dropped its consumer
    outrun_the_stream(cluster, hub, load)
    assert cluster.servers[0].stream()["state"]["bytes"] <= 4 << 20

    added = cluster.add_node()
    stopped.start()
    os.kill(paused.pid, signal.SIGCONT)
    load.nodes = cluster.nodes
    wait_for(lambda: len(workers(one)) == 4)
    load.goes_on()
    load.check(cluster.nodes)
    for node in added, stopped:
        assert "replaced the store with a peer's" in node.log
        assert node.titles(q=load.acknowledged[0].replace("-", " "))


def test_a_document_larger_than_a_message_arrives_whole(make_cluster, site):
    one, two = make_cluster(nodes=2, servers=1).nodes
    source = site.feed()
    texts = [os.urandom(600_000).hex() for _ in range(4)]
    for text in texts:
        source.add_entry("large", content=text)
    one.subscribe(source)
    assert [item["content_html"] for item in two.items()] == texts


def test_a_webhook_is_delivered_by_one_node_and_goes_on_when_nodes_leave(make_cluster, site):
    cluster = make_cluster(servers=1)
    source = site.feed()
    feed = cluster.nodes[0].subscribe(source)
    cluster.nodes[1].post("/v1/webhooks", {"url": site.route("/hook", Response(204))}).expect(201)

    def delivered():
        return [item["title"] for request in site.requests_to("/hook")
                for item in request.json["data"]["items"]]
    for count, node in enumerate(cluster.nodes, 1):
        source.add_entry(node.folder.name)
        node.refresh(feed)
        wait_for(lambda: len(delivered()) >= count
                 and not node.get("/v1/webhooks").json["webhooks"][0]["status"]["lag"])
        node.stop()
    assert delivered() == ["node-1", "node-2", "node-3"]


def test_a_batch_from_a_webhooks_former_node_that_comes_late_is_not_delivered(make_cluster, site):
    cluster = make_cluster(nodes=1, servers=1)
    [node], [server] = cluster.nodes, cluster.servers
    source = site.feed()
    feed = node.subscribe(source)
    hook = node.post("/v1/webhooks", {"url": site.route("/hook", Response(204))}).expect(201)

    def deliver(title):
        source.add_entry(title)
        node.refresh(feed)
        wait_for(lambda: not node.get(f"/v1/webhooks/{hook['id']}").json["status"]["lag"])
    with server.listen("tidings.log") as messages:
        deliver("one")
        [sent] = site.requests_to("/hook")
        number = bytes.fromhex(sent.headers["webhook-id"].rpartition("_")[2])[::-1]
        # The acknowledgement names the batch, and comes just after the command that stored it.
        staging = next(before for before, message in itertools.pairwise(messages) if number in message)
    server.publish("tidings.log", from_another_run(staging))
    deliver("two")
    batches = [request.json["data"]["items"] for request in site.requests_to("/hook")]
    assert [item["title"] for batch in batches for item in batch] == ["one", "two"]


def test_a_poll_from_a_feeds_former_node_that_comes_late_undoes_nothing(make_cluster, site):
    cluster = make_cluster(nodes=1, servers=1)
    [node], [server] = cluster.nodes, cluster.servers
    source = site.feed(title="The title")
    entry = source.add_entry("draft", published=None)
    with server.listen("tidings.log") as messages:
        feed = node.subscribe(source)
        report = next(message for message in messages if b"The title" in message)
    entry.title = "final"
    node.refresh(feed)
    server.publish("tidings.log", from_another_run(report))
    node.put("/v1/subscribers/ada", {}).expect()  # which comes after it in the stream
    assert [(item["title"], item["revision"]) for item in node.items()] == [("final", 2)]


def test_a_single_nodes_store_becomes_the_start_of_a_cluster(make_cluster, site):
    cluster = make_cluster(nodes=0, servers=1)
    first = cluster.add_node(nats=None)
    assert first.get("/v1/cluster").expect(200)["clustered"] is False
    first.subscribe(site.feed(entries=["a", "b"]))
    before = first.items()

    first.restart(nats=cluster.urls)
    second = cluster.add_node()
    assert second.items() == before
    assert second.titles(after=before[0]["cursor"]) == ["b"]


def test_a_store_with_other_data_is_refused_and_left_alone(make_cluster, site):
    cluster = make_cluster(nodes=1, servers=1)
    stranger = cluster.add_node(nats=None)
    stranger.subscribe(site.feed(entries=["mine"]))
    with pytest.raises(AssertionError, match="holds data that the cluster .* does not"):
        stranger.restart(nats=cluster.urls)
    stranger.start(nats=None)
    assert stranger.titles() == ["mine"]


def test_a_node_halts_on_a_message_that_it_cannot_apply(make_cluster, site):
    cluster = make_cluster(nodes=1, servers=1)
    node = cluster.nodes[0]
    node.subscribe(site.feed(entries=["kept"]))
    header = bytes([99]) + bytes(8) + bytes([1])  # the version, the run and its serial
    cluster.servers[0].publish("tidings.log", bytes([len(header)]) + header)

    wait_for(lambda: "upgrade this node" in node.log)
    assert node.get("/healthz").status == 503
    assert node.put("/v1/subscribers/ada", {}).status == 503


def test_a_node_that_nats_withheld_a_message_from_copies_a_peer(make_cluster, site):
    cluster = make_cluster(nodes=2, servers=1)
    one, two = cluster.nodes

    def publish(serial, echoed):
        header = b"\1stranger" + bytes([serial, echoed])  # after the version and the run
        cluster.servers[0].publish("tidings.log", bytes([len(header)]) + header)
    publish(5, echoed=0)
    one.subscribe(site.feed(entries=["before"]))
    assert two.titles() == ["before"]
    two.stop()
    forge(two.data / "data.mdb", "members", b"stranger\5", b"stranger\4")

    publish(6, echoed=5)
    one.subscribe(site.feed(entries=["after"]))
    two.start()
    assert "withheld a message" in two.log and "withheld a message" not in one.log
    assert two.items() == one.items() and (two.data / "replaced.mdb").exists()


def test_a_message_that_is_stored_twice_is_applied_once(make_cluster):
    cluster = make_cluster(nodes=1, servers=1)
    [node], [server] = cluster.nodes, cluster.servers
    with server.listen("tidings.log") as messages:
        node.post("/v1/tokens", {"scope": "read", "name": "only one"}).expect(201)
        server.publish("tidings.log", next(message for message in messages if b"only one" in message))
    node.post("/v1/tokens", {"scope": "read", "name": "next"}).expect(201)
    assert [token["name"] for token in node.get("/v1/tokens").json["tokens"]] == ["only one", "next"]


def test_each_members_own_admin_token_works_on_every_node(make_cluster, make_tidings):
    cluster = make_cluster(nodes=1, servers=1)
    other = make_tidings(nats=cluster.urls)
    assert other.token != cluster.token
    cluster.nodes[0].client(other.token).get("/v1/tokens").expect(200)
    other.client("neither").get("/v1/tokens").expect(401)


@pytest.mark.skipif(thread_sanitizer(), reason="libnats 3.4 shares one SSL object between its threads")
def test_nats_may_ask_for_a_password_and_tls(tmp_path, closing, certificate, make_tidings):
    server = closing(NatsServer(tmp_path / "nats", f"""
        authorization {{ user: "ada", password: "opensesame" }}
        tls {{ cert_file: "{certificate.cert}", key_file: "{certificate.key}" }}"""))
    server.start()
    node = make_tidings(start=False, nats_ca_file=certificate.cert)
    with pytest.raises(AssertionError, match="cannot connect to NATS: Authentication"):
        node.start(nats=f"tls://ada:openbarley@localhost:{server.port.number}")
    node.start(nats=f"tls://ada:opensesame@localhost:{server.port.number}")
    node.put("/v1/subscribers/ada", {}).expect()
    assert "opensesame" not in node.log and "openbarley" not in node.log


def test_a_single_node_does_not_load_libnats(tidings):
    with open(f"/proc/{tidings.pid}/maps") as maps:
        assert "libnats" not in maps.read()


def test_the_script_starts_a_cluster_to_try():
    with subprocess.Popen([ROOT / "scripts" / "cluster", "--binary", BINARY], stdout=subprocess.PIPE,
                          text=True) as script:
        try:
            said = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, script.stdout))
            node = Client(re.search(r"node-3 +(\S+)", said)[1], re.search(r"TIDINGS_TOKEN=(\S+)", said)[1])
            assert workers(node) == ["node-1", "node-2", "node-3"]
        finally:
            script.terminate()
    assert script.returncode == 0
