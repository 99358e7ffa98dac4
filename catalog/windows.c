#include "catalog/windows.h"

#include "catalog/totals.h"
#include "catalog/trees.h"

#define NUMBERS(count) ((count) * sizeof(uint64_t))
#define AUDIENCE(audience) (audience).subscriber, (audience).tag, (audience).feed

static struct window window_of(const struct row *row)
{
    return (struct window){key_number(row->key, 3), key_number(row->key, 5), key_number(row->value, 0)};
}

bool windows_hold(struct txn *txn, struct audience audience, struct window stretch)
{
    for (struct scan scan = scan_of(txn, &windows_tree, KEY(AUDIENCE(audience), stretch.feed));
         scan_next(&scan);) {
        struct window window = window_of(&scan.row);
        if (window.since <= stretch.since && stretch.until <= window.until)
            return true;
    }
    return false;
}

bool windows_lead_to(struct txn *txn, uint64_t feed, uint64_t other)
{
    return feed == other || windows_hold(txn, (struct audience){.feed = feed}, window_at(other, WINDOW_OPEN));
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
    if (!feed->merged_into) {
        windows_return(txn, feed->id, feed->id);
    } else if (feed->handover != HANDOVER_MERGING && !windows_lead_to(txn, feed->id, feed->merged_into)) {
        struct audience audience = {.feed = feed->id};
        bool has_had_items = feed_was_read(feed) || windows_next_feed(txn, audience, 0);
        struct window window = {feed->merged_into, has_had_items ? txn_totals(txn)->head : 0, WINDOW_OPEN};
        window_visit_rows(audience, 0, window, row_put, txn);
    }
}

void windows_return(struct txn *txn, uint64_t feed, uint64_t other)
{
    struct audience audience = {.feed = feed};
    for (struct scan scan = scan_of(txn, &windows_tree, KEY(AUDIENCE(audience))); scan_next(&scan);) {
        struct window window = window_of(&scan.row);
        if (window.until == WINDOW_OPEN && !windows_lead_to(txn, window.feed, other))
            tree_put(txn, &windows_tree, scan.row.key, KEY(txn_totals(txn)->head));
    }
}

void windows_delete(struct txn *txn, uint64_t feed)
{
    struct audience audience = {.feed = feed};
    for (struct scan scan = scan_of(txn, &windows_tree, KEY(AUDIENCE(audience))); scan_next(&scan);)
        window_visit_rows(audience, 0, window_of(&scan.row), row_delete, txn);
}
