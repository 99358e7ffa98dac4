#include "delivery/headlines.h"

#include "base/url/url.h"
#include "base/utf8.h"
#include "delivery/trees.h"
#include "items/event_log.h"
#include "items/fields.h"

enum {
    HEADLINES_PER_FEED = 100,
    LONGEST_TITLE = 1024,
};

static void headline_layout(struct codec *codec, void *value)
{
    struct headline *headline = value;
    codec_u64(codec, &headline->sequence);
    codec_string(codec, &headline->title);
    codec_string(codec, &headline->url);
    codec_u64(codec, &headline->item);
}

struct headline headlines_get(struct txn *txn, uint64_t feed, struct bytes key)
{
    struct headline headline;
    return record_get(txn, &headlines_tree, KEY(feed, bytes_hash(key, 0)), headline_layout, &headline)
               ? headline
               : (struct headline){.title = "", .url = ""};
}

static void forget(struct txn *txn, uint64_t feed, uint64_t key_hash)
{
    struct headline headline;
    if (record_get(txn, &headlines_tree, KEY(feed, key_hash), headline_layout, &headline))
        tree_delete(txn, &item_headlines_tree, KEY(headline.item, feed, key_hash));
    tree_delete(txn, &headlines_tree, KEY(feed, key_hash));
}

static void forget_oldest_if_full(struct txn *txn, uint64_t feed)
{
    uint64_t count = 0, oldest = UINT64_MAX, oldest_hash = 0;
    struct headline headline;
    for (struct scan scan = scan_of(txn, &headlines_tree, KEY(feed)); scan_next(&scan); count++)
        if (record_decode(txn, scan.row.value, headline_layout, &headline) && headline.sequence < oldest) {
            oldest = headline.sequence;
            oldest_hash = key_number(scan.row.key, 1);
        }
    if (count >= HEADLINES_PER_FEED)
        forget(txn, feed, oldest_hash);
}

void headlines_remember(struct txn *txn, const struct batch_entry *entry)
{
    struct arena *arena = txn_arena(txn);
    struct stored_value event = {batch_entry_json(txn, entry)};
    struct bytes key = stored_escaped_text(stored_member(event, "key"));
    uint64_t known = headlines_get(txn, entry->feed, key).sequence;
    struct event logged; /* a batch may outlast retention */
    if (!key.size || known >= entry->sequence || !event_log_get(txn, entry->sequence, &logged, NULL))
        return;

    struct bytes title = bytes_of(stored_text(arena, stored_member(event, "title")));
    const char *url = stored_text(arena, stored_member(event, "url"));
    struct headline headline = {entry->sequence, arena_string(arena, utf8_take(title, LONGEST_TITLE)),
                                strlen(url) <= URL_MAX_SIZE ? url : "", logged.item};
    if (!*headline.title && !*headline.url)
        return;
    uint64_t key_hash = bytes_hash(key, 0);
    if (known)
        forget(txn, entry->feed, key_hash);
    else
        forget_oldest_if_full(txn, entry->feed);
    record_put(txn, &headlines_tree, KEY(entry->feed, key_hash), headline_layout, &headline);
    tree_mark(txn, &item_headlines_tree, KEY(headline.item, entry->feed, key_hash), true);
}

void headlines_forget_item(struct txn *txn, uint64_t item)
{
    for (struct scan scan = scan_of(txn, &item_headlines_tree, KEY(item)); scan_next(&scan);)
        forget(txn, key_number(scan.row.key, 1), key_number(scan.row.key, 2));
}

void headlines_forget_feed(struct txn *txn, uint64_t feed)
{
    for (struct scan scan = scan_of(txn, &headlines_tree, KEY(feed)); scan_next(&scan);)
        forget(txn, feed, key_number(scan.row.key, 1));
}
