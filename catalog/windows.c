#include "catalog/windows.h"

#include "catalog/totals.h"
#include "catalog/trees.h"

#define NUMBERS(count) ((count) * sizeof(uint64_t))
#define AUDIENCE(audience) (audience).subscriber, (audience).tag, (audience).feed

static struct window window_of(const struct row *row)
{
    return (struct window){key_number(row->key, 3), key_number(row->key, 5), key_number(row->value, 0)};
}

bool windows_hold(struct txn *txn, struct audience audience, uint64_t feed, uint64_t sequence)
{
    for (struct scan scan = scan_of(txn, &windows_tree, KEY(AUDIENCE(audience), feed)); scan_next(&scan);) {
        struct window window = window_of(&scan.row);
        if (window.since < sequence && sequence <= window.until)
            return true;
    }
    return false;
}

bool windows_exist(struct txn *txn, struct audience audience, uint64_t feed, uint64_t subscription)
{
    struct row row;
    return tree_seek(txn, &windows_tree, KEY(AUDIENCE(audience), feed, subscription),
                     NUMBERS(subscription ? 5 : 4), &row);
}

uint64_t windows_next_feed(struct txn *txn, struct audience audience, uint64_t after)
{
    struct row row;
    return tree_seek(txn, &windows_tree, KEY(AUDIENCE(audience), after + 1), NUMBERS(3), &row)
               ? window_of(&row).feed
               : 0;
}

bool windows_next_audience(struct txn *txn, uint64_t feed, struct audience *audience)
{
    struct row row;
    if (!tree_seek(txn, &feed_windows_tree, KEY(feed, AUDIENCE(*audience), UINT64_MAX), NUMBERS(1), &row))
        return false;
    *audience = (struct audience){key_number(row.key, 1), key_number(row.key, 2), key_number(row.key, 3)};
    return true;
}

void window_layout(struct codec *codec, void *value)
{
    struct window *window = value;
    codec_u64(codec, &window->feed);
    codec_u64(codec, &window->since);
    codec_u64(codec, &window->until);
}

void window_visit_rows(struct audience audience, uint64_t subscription, struct window window,
                       row_visitor *visit, void *context)
{
    visit(context, &windows_tree, KEY(AUDIENCE(audience), window.feed, subscription, window.since),
          KEY(window.until));
    visit(context, &feed_windows_tree, KEY(window.feed, AUDIENCE(audience), subscription, window.since),
          NO_KEY);
}

void row_put(void *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    tree_put(txn, tree, key, value);
}

void row_delete(void *txn, const struct tree *tree, struct bytes key, struct bytes value)
{
    (void)value;
    tree_delete(txn, tree, key);
}

void windows_follow_merge(struct txn *txn, const struct feed *feed)
{
    struct audience audience = {.feed = feed->id};
    uint64_t head = txn_totals(txn)->head;
    if (!feed->merged_into) {
        for (struct scan scan = scan_of(txn, &windows_tree, KEY(AUDIENCE(audience))); scan_next(&scan);)
            if (window_of(&scan.row).until == WINDOW_OPEN)
                tree_put(txn, &windows_tree, scan.row.key, KEY(head));
    } else if (feed->listed && !windows_hold(txn, audience, feed->merged_into, WINDOW_OPEN)) {
        struct window window = {feed->merged_into, feed_was_read(feed) ? head : 0, WINDOW_OPEN};
        window_visit_rows(audience, 0, window, row_put, txn);
    }
}
