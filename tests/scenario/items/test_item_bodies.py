"""An item's text comes back whole, however the store cuts it and whether or not it is cached."""
import base64
import random

from bench import probes
from durability.checks import check_store
from harness import wait_for

# With the other fields, these pass through each size at which a body gets another row or another page.
SIZES = [1, *range(700, 1000, 7), *range(3800, 4100, 7), *range(7900, 8200, 7), 300000]


def noise(size, seed):
    return base64.b32encode(random.Random(seed).randbytes(size))[:size].decode()


def texts(tidings, feed):
    return {item["id"]: item["content_html"] for item in tidings.items(feed)}


def test_text_of_any_size_survives_growing_shrinking_and_erasure(make_tidings, site):
    tidings, source = make_tidings(search=False), site.feed()
    for number, size in enumerate(SIZES):
        source.add_entry(f"Entry {number}", content=f"<p>{noise(size, number)}</p>")
    feed = tidings.subscribe(source)
    other = tidings.subscribe(site.feed(entries=["stored after them"]))
    assert texts(tidings, feed) == {entry.id: entry.content for entry in source.entries}

    for step in 1, 2:
        for entry, size in zip(source.entries, random.Random(step).sample(SIZES, len(SIZES))):
            entry.content = f"<p>{noise(size, entry.content)}</p>"
        tidings.refresh(feed)
        assert texts(tidings, feed) == {entry.id: entry.content for entry in source.entries}
        tidings.stop()
        check_store(tidings)
        tidings.start()

    tidings.delete(f"/v1/feeds/{feed['id']}").expect()
    wait_for(lambda: tidings.get(f"/v1/feeds/{feed['id']}").status == 404)
    assert tidings.titles() == tidings.titles(other) == ["stored after them"]
    tidings.stop()
    check_store(tidings)


def test_text_of_just_over_half_a_page_does_not_take_a_whole_one(make_tidings, site):
    tidings, source = make_tidings(search=False), site.feed()
    for number in range(500):
        source.add_entry(f"Entry {number}", content=noise(2200, number))
    before = probes.metric(tidings, "tidings_store_used_bytes")
    tidings.subscribe(source)
    assert 2200 < (probes.metric(tidings, "tidings_store_used_bytes") - before) / 500 < 3600


def test_a_cached_item_follows_its_edits_and_its_feed(tidings, site):
    def shown():
        """The second reading fills the cache, and the third comes from it."""
        first, second, third = (tidings.items() for _ in range(3))
        assert first == second == third
        return [(item["feed_title"], item["title"], item["revision"]) for item in third]

    source = site.feed(entries=["Draft"], title="Beans")
    feed = tidings.subscribe(source)
    assert shown() == [("Beans", "Draft", 1)]
    source.entries[0].title = "Final"
    tidings.refresh(feed)
    assert shown() == [("Beans", "Final", 2)]
    source.title = "Peas"
    tidings.refresh(feed)
    assert shown() == [("Peas", "Final", 2)]
