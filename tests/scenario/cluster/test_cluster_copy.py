"""A node that takes a peer's store keeps nothing that it derived from its own."""
from contextlib import closing

import pytest

from bench import probes
from durability.forgery import forge
from harness import Response, wait_for
from harness.cluster import Cluster


@pytest.mark.parametrize("search_memory", ["4KiB", "16MiB"], ids=["index on disk", "index in memory"])
def test_the_item_cache_and_the_search_index_go_with_the_store(site, tmp_path, search_memory):
    with closing(Cluster(tmp_path, nodes=2, servers=1, search_memory=search_memory)) as cluster:
        one, two = cluster.nodes

        def publish_as_stranger(serial, echoed):
            header = b"\1stranger" + bytes([serial, echoed])  # after the version and the run
            cluster.servers[0].publish("tidings.log", bytes([len(header)]) + header)

        publish_as_stranger(5, echoed=0)
        too_short_to_compress = "<rss><channel><item><title>quartz</title></item></channel></rss>"
        one.subscribe(site.route("/feed", Response(200, too_short_to_compress)))
        assert two.titles() == ["quartz"]

        # Its store is made to differ from its peer's, and to lack the stranger's last message.
        two.stop()
        store = two.data / "data.mdb"
        forge(store, "bodies", b"quartz", b"basalt")
        forge(store, "members", b"stranger\5", b"stranger\4")
        (two.data / "search.mdb").unlink()
        two.start()
        wait_for(lambda: not probes.index_lag(two))
        assert two.titles() == two.titles(q="basalt") == ["basalt"]

        publish_as_stranger(6, echoed=5)
        wait_for(lambda: "replaced the store with a peer's" in two.log)
        assert two.titles() == two.titles(q="quartz") == ["quartz"]
        two.restart()
        assert two.titles(q="quartz") == ["quartz"]
