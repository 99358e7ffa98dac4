#include "items/feed_event_log.h"

#include "base/json.h"
#include "catalog/feed_metadata.h"
#include "catalog/subscription_index.h"
#include "items/trees.h"
#include "storage/verify.h"

static void feed_event_layout(struct codec *codec, void *value)
{
    struct feed_event *event = value;
    CODEC_ENUM(codec, event->kind, FEED_EVENT_KINDS);
    codec_u64(codec, &event->feed);
    codec_string(codec, &event->detail);
    codec_string(codec, &event->subscriber);
    codec_strings(codec, &event->tags, &event->tag_count);
    codec_u64(codec, &event->merged_into);
}

bool feed_event_log_get(struct txn *txn, uint64_t sequence, struct feed_event *event)
{
    return record_get(txn, &feed_events_tree, KEY(sequence), feed_event_layout, event);
}

static uint64_t next_for(struct txn *txn, uint64_t subscriber, uint64_t after)
{
    struct row row;
    return tree_seek(txn, &feed_event_index_tree, KEY(subscriber, 0, after + 1), 2 * sizeof after, &row)
               ? key_number(row.key, 2)
               : 0;
}

uint64_t feed_event_log_next(struct txn *txn, uint64_t subscriber, uint64_t after)
{
    struct row row;
    if (!subscriber)
        return tree_seek(txn, &feed_events_tree, KEY(after + 1), 0, &row) ? key_number(row.key, 0) : 0;
    uint64_t own = next_for(txn, subscriber, after), common = next_for(txn, 0, after);
    return own && (!common || own < common) ? own : common;
}

void feed_event_log_write_json(struct txn *txn, struct buffer *out, const struct event *event)
{
    struct feed_event stored = {0};
    if (!feed_event_log_get(txn, event->sequence, &stored))
        txn_fail(txn, "a feed event");
    json_open_object(out, NULL);
    json_put_string(out, "event", feed_event_names[stored.kind]);
    json_put_id(out, "feed", event->feed);
    json_put_optional(out, "feed_title", feed_metadata_get(txn, event->feed).fields[FEED_TITLE]);
    json_put_string(out, "cursor", event_log_cursor(txn, event->sequence).text);
    json_put_time(out, "received_at", event->received_at);
    json_put_optional(out, "detail", stored.detail);
    if (!string_is_empty(stored.subscriber))
        json_put_string(out, "subscriber", stored.subscriber);
    if (stored.merged_into)
        json_put_id(out, "merged_into", stored.merged_into);
    json_close_object(out);
}

static uint64_t audience_of(const struct feed_event *event)
{
    return string_is_empty(event->subscriber) ? 0 : subscriber_hash(event->subscriber);
}

/* When a feed is deleted, its readers must still hear that they no longer follow it. */
static bool goes_with_its_feed(const struct feed_event *event)
{
    return event->kind != FEED_UNSUBSCRIBED;
}

static void index_event(struct txn *txn, const struct feed_event *event, uint64_t sequence, bool present)
{
    tree_mark(txn, &feed_event_index_tree, KEY(audience_of(event), 0, sequence), present);
    if (goes_with_its_feed(event))
        tree_mark(txn, &feed_event_index_tree, KEY(0, event->feed, sequence), present);
}

void feed_event_log_append(struct txn *txn, const struct feed_event *event)
{
    uint64_t sequence = event_log_append_of_feed(txn, event->feed);
    tree_append(txn, &feed_events_tree, KEY(sequence), record_encode(txn, feed_event_layout, event));
    index_event(txn, event, sequence, true);
}

void feed_event_log_remove(struct txn *txn, uint64_t sequence)
{
    struct feed_event event;
    if (!feed_event_log_get(txn, sequence, &event))
        return;
    index_event(txn, &event, sequence, false);
    tree_delete(txn, &feed_events_tree, KEY(sequence));
    tree_delete(txn, &event_log_tree, KEY(sequence));
}

void feed_event_log_verify(struct verifier *verifier)
{
    struct feed_event event;
    for (struct scan scan = scan_of(verifier->txn, &feed_events_tree, NO_KEY);
         verify_next(&scan) && record_decode(verifier->txn, scan.row.value, feed_event_layout, &event);) {
        uint64_t sequence = key_number(scan.row.key, 0);
        verify_row(verifier, &event_log_tree, KEY(sequence), "feed event", sequence);
        verify_row(verifier, &feed_event_index_tree, KEY(audience_of(&event), 0, sequence), "feed event",
                   sequence);
        if (goes_with_its_feed(&event))
            verify_row(verifier, &feed_event_index_tree, KEY(0, event.feed, sequence), "feed event",
                       sequence);
    }
    VERIFY_NO_STRAYS(verifier, &feed_event_index_tree);
}
