#include "catalog/subscriptions.h"

#include "catalog/subscription_index.h"
#include "catalog/trees.h"

#define NUMBER_SIZE sizeof(uint64_t)

uint64_t tag_hash(const char *tag)
{
    return bytes_hash(bytes_of(tag), 0) | 1;
}

void subscription_layout(struct codec *codec, void *value)
{
    struct subscription *subscription = value;
    codec_u64(codec, &subscription->id);
    codec_string(codec, &subscription->subscriber);
    codec_string(codec, &subscription->url);
    codec_string(codec, &subscription->account);
    codec_bool(codec, &subscription->private);
    codec_string(codec, &subscription->title);
    codec_strings(codec, &subscription->tags, &subscription->tag_count);
    codec_bool(codec, &subscription->boost);
    codec_i64(codec, &subscription->created_at);
    codec_u64(codec, &subscription->feed);
    codec_u64(codec, &subscription->home);
    codec_bool(codec, &subscription->tentative);
    CODEC_ARRAY(codec, subscription->windows, subscription->window_count, window_layout);
}

bool subscriptions_get(struct txn *txn, uint64_t id, struct subscription *subscription)
{
    return record_get(txn, &subscriptions_tree, KEY(id), subscription_layout, subscription) &&
           !subscription->tentative;
}

bool subscriptions_next(struct txn *txn, const char *subscriber, uint64_t after,
                        struct subscription *subscription)
{
    struct row row;
    if (after == UINT64_MAX)
        return false;
    if (subscriber)
        return tree_seek(txn, &subscriber_list_tree, KEY(subscriber_hash(subscriber), after + 1), NUMBER_SIZE,
                         &row) &&
               subscriptions_get(txn, key_number(row.key, 1), subscription);
    for (struct scan scan = scan_from(txn, &subscriptions_tree, KEY(after + 1), 0); scan_next(&scan);)
        if (record_decode(txn, scan.row.value, subscription_layout, subscription) && !subscription->tentative)
            return true;
    return false;
}

uint64_t *subscriptions_of_feed(struct txn *txn, uint64_t feed, const char *subscriber, size_t *count)
{
    uint64_t *ids = NULL;
    struct bytes first = KEY(feed, subscriber ? subscriber_hash(subscriber) : 0);
    *count = 0;
    for (struct scan scan =
             scan_from(txn, &feed_subscriptions_tree, first, subscriber ? first.size : NUMBER_SIZE);
         scan_next(&scan);)
        if (key_number(scan.row.value, 0) & READER_CONFIRMED) {
            ids = arena_extend(txn_arena(txn), ids, *count, sizeof *ids);
            ids[(*count)++] = key_number(scan.row.key, 2);
        }
    return ids;
}

struct selection selection_of(const char *subscriber, const char *tag)
{
    return (struct selection){
        .subscriber = string_is_empty(subscriber) ? 0 : subscriber_hash(subscriber),
        .tag = string_is_empty(tag) ? 0 : tag_hash(tag),
    };
}

bool selection_has(struct txn *txn, struct selection selection, uint64_t feed)
{
    if (!selection.tag)
        return tree_number(txn, &readers_tree, KEY(feed, selection.subscriber)) & READER_CONFIRMED;
    struct row row;
    return tree_seek(txn, &tags_tree, KEY(selection.tag, feed, selection.subscriber),
                     (selection.subscriber ? 3 : 2) * NUMBER_SIZE, &row);
}

bool selection_reads(struct txn *txn, struct selection selection, struct window stretch)
{
    uint64_t feed = stretch.feed;
    struct audience audience = selection_audience(selection);
    if (windows_hold(txn, audience, stretch))
        return true;
    /* A subscription without windows has all of its feed. In both trees, a key ends with its id. */
    struct scan scan = selection.tag
                           ? scan_from(txn, &tags_tree, KEY(selection.tag, feed, selection.subscriber),
                                       (selection.subscriber ? 3 : 2) * NUMBER_SIZE)
                           : scan_of(txn, &feed_subscriptions_tree, KEY(feed, selection.subscriber));
    while (scan_next(&scan))
        if ((selection.tag || key_number(scan.row.value, 0) & READER_CONFIRMED) &&
            !windows_exist(txn, audience, feed, key_number(scan.row.key, selection.tag ? 3 : 2)))
            return true;
    return false;
}

uint64_t selection_next(struct txn *txn, struct selection selection, uint64_t *position)
{
    struct row row;
    if (!selection.subscriber) {
        if (!tree_seek(txn, &tags_tree, KEY(selection.tag, *position + 1), NUMBER_SIZE, &row))
            return 0;
        return *position = key_number(row.key, 1);
    }
    while (
        tree_seek(txn, &subscriber_list_tree, KEY(selection.subscriber, *position + 1), NUMBER_SIZE, &row)) {
        uint64_t feed = key_number(row.value, 0);
        *position = key_number(row.key, 1);
        if (!selection.tag || selection_has(txn, selection, feed))
            return feed;
    }
    return 0;
}
