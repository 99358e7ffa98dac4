#include "delivery/batch.h"

#include "base/memory.h"
#include "catalog/subscription_index.h"
#include "delivery/trees.h"
#include "items/event_log.h"
#include "items/fields.h"
#include "items/view.h"
#include "storage/damage.h"

#include <inttypes.h>

#define ENTRY_KEY(entry) KEY((entry)->feed, (entry)->sequence, (entry)->hash)

static void entry_layout(struct codec *codec, void *value)
{
    struct batch_entry *entry = value;
    codec_u64(codec, &entry->feed);
    codec_u64(codec, &entry->sequence);
    codec_hash(codec, &entry->hash);
}

void batch_list_layout(struct codec *codec, void *value)
{
    struct batch_list *list = value;
    CODEC_ARRAY(codec, list->entries, list->count, entry_layout);
}

struct batch_list batch_get(struct txn *txn, uint64_t webhook)
{
    struct batch_list list;
    return record_get(txn, &batch_lists_tree, KEY(webhook), batch_list_layout, &list)
               ? list
               : (struct batch_list){0};
}

struct bytes batch_entry_json(struct txn *txn, const struct batch_entry *entry)
{
    struct bytes json = BYTES("");
    struct error error;
    if (!tree_get(txn, &batch_events_tree, ENTRY_KEY(entry), &json) && txn_is_sound(txn, &error))
        (txn_is_replicated(txn) ? damage_fail : damage_note)(txn, &batch_events_tree, ENTRY_KEY(entry));
    return json;
}

static uint64_t count_in_lists(struct txn *txn, const struct batch_entry *entry)
{
    uint64_t uses = 0;
    for (struct scan scan = scan_of(txn, &batch_feeds_tree, KEY(entry->feed)); scan_next(&scan);) {
        struct batch_list list = batch_get(txn, key_number(scan.row.key, 1));
        for (size_t i = 0; i < list.count; i++)
            uses += list.entries[i].sequence == entry->sequence && list.entries[i].hash == entry->hash;
    }
    return uses;
}

/* A copy without a count has lost it to damage. The lists then give the number that a sound node reads, so
 * change the count before the list. */
static uint64_t uses_of(struct txn *txn, const struct batch_entry *entry)
{
    uint64_t uses = tree_number(txn, &batch_event_uses_tree, ENTRY_KEY(entry));
    bool is_lost = !uses && damage_exists(txn) && tree_get(txn, &batch_events_tree, ENTRY_KEY(entry), NULL);
    return is_lost ? count_in_lists(txn, entry) : uses;
}

/* The hash of the subscriber that the event names, or 0. */
static uint64_t subscriber_of(struct txn *txn, struct bytes json)
{
    struct stored_value name = stored_member((struct stored_value){json}, "subscriber");
    const char *text = name.json.size ? stored_text(txn_arena(txn), name) : NULL;
    return string_is_empty(text) ? 0 : subscriber_hash(text);
}

static void mark_subscriber(struct txn *txn, const struct batch_entry *entry, struct bytes json, bool present)
{
    uint64_t subscriber = subscriber_of(txn, json);
    if (subscriber)
        tree_mark(txn, &batch_subscribers_tree, KEY(subscriber, entry->feed, entry->sequence, entry->hash),
                  present);
}

/* A damaged copy does not say whom it names, so every subscriber in the index is tried. */
static void unmark_any_subscriber(struct txn *txn, const struct batch_entry *entry)
{
    struct row row;
    for (uint64_t next = 1; next && tree_seek(txn, &batch_subscribers_tree, KEY(next), 0, &row); next++) {
        next = key_number(row.key, 0);
        tree_delete(txn, &batch_subscribers_tree, KEY(next, entry->feed, entry->sequence, entry->hash));
    }
}

static bool holds_feed(struct batch_list list, uint64_t feed)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.entries[i].feed == feed)
            return true;
    return false;
}

static bool is_first_of_feed(struct batch_list list, size_t index)
{
    return !holds_feed((struct batch_list){list.entries, index}, list.entries[index].feed);
}

/* Marks the feeds that `list` has and `other` lacks. */
static void mark_feeds(struct txn *txn, uint64_t webhook, struct batch_list list, struct batch_list other,
                       bool present)
{
    for (size_t i = 0; i < list.count; i++)
        if (is_first_of_feed(list, i) && !holds_feed(other, list.entries[i].feed))
            tree_mark(txn, &batch_feeds_tree, KEY(list.entries[i].feed, webhook), present);
}

void batch_retain(struct txn *txn, const struct batch_entry *entry, struct bytes json)
{
    uint64_t uses = uses_of(txn, entry);
    if (!uses) {
        mark_subscriber(txn, entry, json, true);
        tree_put(txn, &batch_events_tree, ENTRY_KEY(entry), json);
    }
    tree_put(txn, &batch_event_uses_tree, ENTRY_KEY(entry), KEY(uses + 1));
}

/* The copy goes with its last use. */
static void lower_uses(struct txn *txn, const struct batch_entry *entry, uint64_t uses)
{
    tree_set(txn, &batch_event_uses_tree, ENTRY_KEY(entry), KEY(uses), uses > 0);
    if (uses)
        return;
    struct bytes json;
    if (tree_get(txn, &batch_events_tree, ENTRY_KEY(entry), &json))
        mark_subscriber(txn, entry, json, false);
    else
        unmark_any_subscriber(txn, entry);
    tree_delete(txn, &batch_events_tree, ENTRY_KEY(entry));
}

static void release(struct txn *txn, const struct batch_entry *entry)
{
    lower_uses(txn, entry, GREATER(uses_of(txn, entry), 1) - 1);
}

static struct batch_entry entry_of_key(struct bytes key)
{
    return (struct batch_entry){key_number(key, 0), key_number(key, 1), key_number(key, 2)};
}

static void put_list(struct txn *txn, uint64_t webhook, struct batch_list list)
{
    struct batch_list before = batch_get(txn, webhook);
    mark_feeds(txn, webhook, before, list, false);
    mark_feeds(txn, webhook, list, before, true);
    if (list.count)
        record_put(txn, &batch_lists_tree, KEY(webhook), batch_list_layout, &list);
    else
        tree_delete(txn, &batch_lists_tree, KEY(webhook));
}

/* Of an item that has been deleted, only the `deleted` event is left to show. */
static bool load_event(struct txn *txn, const struct filter *filter, const struct batch_entry *entry,
                       struct event *event, struct item *item)
{
    return event_log_get(txn, entry->sequence, event, item) &&
           (!event_has_item(event) || view_event(filter, txn, event, item)) &&
           (!item->deleted || event->kind == EVENT_DELETED);
}

/* False if the event cannot be read. */
static bool write_event(struct txn *txn, const struct filter *filter, const struct batch_entry *entry,
                        struct buffer *json)
{
    struct event event;
    struct item item;
    return load_event(txn, filter, entry, &event, &item) &&
           event_log_write_json(txn, json, &event, &item, filter->extensions ? ALL_FIELDS : DEFAULT_FIELDS);
}

bool batch_put(struct txn *txn, uint64_t webhook, struct batch_list list, const struct item_filter *given)
{
    struct filter filter = filter_of(txn_arena(txn), given);
    struct event event;
    struct item item;
    for (size_t i = 0; i < list.count; i++)
        if (!uses_of(txn, &list.entries[i]) && (!load_event(txn, &filter, &list.entries[i], &event, &item) ||
                                                (event_has_item(&event) && !event_log_is_intact(txn, &item))))
            return false;

    struct buffer json = {0};
    for (struct batch_entry *entry = list.entries; entry < list.entries + list.count; entry++) {
        json.size = 0;
        if (!uses_of(txn, entry) && write_event(txn, &filter, entry, &json))
            entry->hash = bytes_hash(buffer_bytes(&json), 0);
        batch_retain(txn, entry, buffer_bytes(&json));
    }
    buffer_free(&json);

    struct batch_list earlier = batch_get(txn, webhook), whole = {.count = earlier.count + list.count};
    whole.entries = ARENA_NEW(txn_arena(txn), struct batch_entry, whole.count);
    for (size_t i = 0; i < whole.count; i++)
        whole.entries[i] = i < earlier.count ? earlier.entries[i] : list.entries[i - earlier.count];
    put_list(txn, webhook, whole);
    return true;
}

size_t batch_remove_if(struct txn *txn, uint64_t webhook, batch_predicate *goes, const void *context)
{
    struct batch_list list = batch_get(txn, webhook), kept = {list.entries, 0};
    for (size_t i = 0; i < list.count; i++) {
        if (goes(txn, &list.entries[i], context))
            release(txn, &list.entries[i]);
        else
            kept.entries[kept.count++] = list.entries[i];
    }
    if (kept.count < list.count)
        put_list(txn, webhook, kept);
    return list.count - kept.count;
}

static bool has_sequence(struct txn *txn, const struct batch_entry *entry, const void *sequence)
{
    (void)txn;
    return entry->sequence == *(const uint64_t *)sequence;
}

void batch_remove(struct txn *txn, uint64_t webhook, uint64_t sequence)
{
    batch_remove_if(txn, webhook, has_sequence, &sequence);
}

static void replace_copy(struct txn *txn, uint64_t webhook, const struct batch_entry *old, struct bytes json)
{
    struct batch_entry new = {old->feed, old->sequence, bytes_hash(json, 0)};
    batch_retain(txn, &new, json);
    release(txn, old);
    tree_put(txn, &batch_events_tree, ENTRY_KEY(&new), json);
    struct batch_list list = batch_get(txn, webhook);
    for (size_t i = 0; i < list.count; i++)
        if (list.entries[i].sequence == new.sequence)
            list.entries[i] = new;
    put_list(txn, webhook, list);
}

enum batch_repair batch_repair(struct txn *txn, uint64_t webhook, const struct batch_entry *entry,
                               const struct item_filter *given)
{
    struct filter filter = filter_of(txn_arena(txn), given);
    struct buffer json = {0};
    enum batch_repair repair = BATCH_LOST;
    if (write_event(txn, &filter, entry, &json)) {
        repair = bytes_hash(buffer_bytes(&json), 0) == entry->hash ? BATCH_RESTORED : BATCH_CHANGED;
        replace_copy(txn, webhook, entry, buffer_bytes(&json));
    } else {
        batch_remove(txn, webhook, entry->sequence);
    }
    buffer_free(&json);
    return repair;
}

bool batch_list_is_damaged(struct txn *txn, uint64_t webhook)
{
    return damage_is_known(txn, &batch_lists_tree, KEY(webhook));
}

void batch_discard(struct txn *txn, uint64_t webhook)
{
    tree_delete(txn, &batch_lists_tree, KEY(webhook));
    for (struct scan feeds = scan_of(txn, &batch_feeds_tree, NO_KEY); scan_next(&feeds);) {
        uint64_t feed = key_number(feeds.row.key, 0);
        if (key_number(feeds.row.key, 1) != webhook)
            continue;
        tree_delete(txn, &batch_feeds_tree, KEY(feed, webhook));
        for (struct scan copies = scan_of(txn, &batch_event_uses_tree, KEY(feed)); scan_next(&copies);) {
            struct batch_entry entry = entry_of_key(copies.row.key);
            lower_uses(txn, &entry, count_in_lists(txn, &entry));
        }
    }
}

static bool is_through(struct txn *txn, const struct batch_entry *entry, const void *sequence)
{
    (void)txn;
    return entry->sequence <= *(const uint64_t *)sequence;
}

void batch_remove_through(struct txn *txn, uint64_t webhook, uint64_t sequence)
{
    batch_remove_if(txn, webhook, is_through, &sequence);
}

void batch_index(struct txn *txn, uint64_t webhook)
{
    struct batch_list list = batch_get(txn, webhook);
    mark_feeds(txn, webhook, list, (struct batch_list){0}, true);
    for (size_t i = 0; i < list.count; i++)
        mark_subscriber(txn, &list.entries[i], batch_entry_json(txn, &list.entries[i]), true);
}

void batch_verify(struct verifier *verifier, uint64_t webhook, uint64_t *entries)
{
    verify_row(verifier, &batch_lists_tree, KEY(webhook), "webhook", webhook);
    struct batch_list list = batch_get(verifier->txn, webhook);
    for (size_t i = 0; i < list.count; i++)
        if (!uses_of(verifier->txn, &list.entries[i]))
            verify_fault(verifier, "the batch of webhook %" PRIu64 " lacks an event", webhook);
    for (size_t i = 0; i < list.count; i++)
        if (is_first_of_feed(list, i))
            verify_row(verifier, &batch_feeds_tree, KEY(list.entries[i].feed, webhook), "webhook", webhook);
    *entries += list.count;
}

void batches_verify(struct verifier *verifier, uint64_t entries)
{
    uint64_t uses = 0;
    for (struct scan scan = scan_of(verifier->txn, &batch_event_uses_tree, NO_KEY); verify_next(&scan);) {
        verify_row(verifier, &batch_events_tree, scan.row.key, "batched event", key_number(scan.row.key, 1));
        uses += key_number(scan.row.value, 0);
        struct batch_entry entry = entry_of_key(scan.row.key);
        uint64_t subscriber = subscriber_of(verifier->txn, batch_entry_json(verifier->txn, &entry));
        if (subscriber)
            verify_row(verifier, &batch_subscribers_tree,
                       KEY(subscriber, entry.feed, entry.sequence, entry.hash), "batched event",
                       entry.sequence);
    }
    verify_count(verifier, "uses of batched events", uses, entries);
    VERIFY_NO_STRAYS(verifier, &batch_lists_tree, &batch_events_tree, &batch_feeds_tree,
                     &batch_subscribers_tree);
}
