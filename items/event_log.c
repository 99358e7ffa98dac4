#include "items/event_log.h"

#include "base/json.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "items/body.h"
#include "items/feed_event_log.h"
#include "items/layout.h"
#include "items/trees.h"
#include "storage/blob.h"
#include "storage/damage.h"

const char *const event_kind_names[EVENT_KINDS] = {
    [EVENT_NEW] = "new",
    [EVENT_UPDATED] = "updated",
    [EVENT_DELETED] = "deleted",
};

/* The other nodes of a cluster can read the record, so a command must not go on without it. */
static void note_damage(struct txn *txn, const struct tree *tree, uint64_t sequence)
{
    (txn_is_replicated(txn) ? damage_fail : damage_note)(txn, tree, KEY(sequence));
}

static bool row_get(struct txn *txn, uint64_t sequence, struct log_row *row)
{
    if (!record_get(txn, &event_log_tree, KEY(sequence), log_row_layout, row))
        return false;
    row->event.sequence = sequence;
    if (row->event.kind == EVENT_NEW) {
        row->event.item = row->item.sequence = sequence;
        row->item.feed = row->event.feed;
    }
    return true;
}

bool event_log_get_item(struct txn *txn, uint64_t sequence, struct item *item)
{
    struct log_row row;
    if (!row_get(txn, sequence, &row) || row.event.kind != EVENT_NEW)
        return false;
    *item = row.item;
    return true;
}

int64_t event_log_changed_at(struct txn *txn, const struct item *item)
{
    struct log_row row;
    return row_get(txn, item->last_sequence, &row) ? GREATER(row.event.received_at, item->edited_at) : 0;
}

bool event_log_get(struct txn *txn, uint64_t sequence, struct event *event, struct item *item)
{
    struct log_row row;
    if (!row_get(txn, sequence, &row))
        return false;
    if (item && event_is_edit(&row.event) && !event_log_get_item(txn, row.event.item, &row.item)) {
        note_damage(txn, &event_log_tree, row.event.item);
        return false;
    }
    *event = row.event;
    if (item)
        *item = event_has_item(event) ? row.item : (struct item){0};
    return true;
}

bool event_log_next(struct txn *txn, uint64_t after, struct event *event)
{
    return event_log_get(txn, event_log_skip_holes(txn, after + 1, true), event, NULL);
}

uint64_t event_log_skip_holes(struct txn *txn, uint64_t sequence, bool forward)
{
    struct row row;
    if ((forward ? tree_seek : tree_seek_back)(txn, &event_log_tree, KEY(sequence), 0, &row))
        return key_number(row.key, 0);
    return forward ? txn_totals(txn)->head + 1 : 0;
}

uint64_t event_log_size(struct txn *txn)
{
    return tree_count(txn, &event_log_tree);
}

uint64_t event_log_start(struct txn *txn)
{
    uint64_t pruned = txn_totals(txn)->pruned;
    return pruned ? LESSER(pruned, event_log_skip_holes(txn, 1, true) - 1) : 0;
}

int64_t event_log_body_size(struct txn *txn, uint64_t item)
{
    return (int64_t)blob_measure(txn, &bodies_tree, item).size;
}

static bool add_own_fields(struct txn *txn, struct buffer *out, const struct item *item, uint64_t fields)
{
    size_t end = out->size, unpacked_size = version_size(&item->version);
    struct bytes body = blob_get(txn, &bodies_tree, item->sequence);
    if (!body_unpack(buffer_reserve(out, unpacked_size), unpacked_size, body)) {
        if (txn_is_sound(txn, &(struct error){0}))
            note_damage(txn, &bodies_tree, item->sequence);
        return false;
    }
    for (size_t field = 0, from = end; field < ENTRY_FIELDS; from += item->version.sizes[field++]) {
        size_t size = fields & FIELD_BIT(field) ? item->version.sizes[field] : 0;
        if (size && from != end)
            memmove(out->data + end, out->data + from, size);
        end += size;
    }
    out->size = end;
    return true;
}

bool event_log_add_fields(struct txn *txn, struct buffer *out, const struct item *item, uint64_t fields)
{
    if (!item->stand_in)
        return add_own_fields(txn, out, item, fields);
    size_t start = out->size;
    struct item own, stand_in;
    if (event_log_get_item(txn, item->sequence, &own) && event_log_get_item(txn, item->stand_in, &stand_in) &&
        add_own_fields(txn, out, &own, fields & FIELD_BIT(ENTRY_ID)) &&
        add_own_fields(txn, out, &stand_in, fields & ~FIELD_BIT(ENTRY_ID)))
        return true;
    out->size = start;
    return false;
}

bool event_log_is_intact(struct txn *txn, const struct item *item)
{
    struct buffer scratch = {0};
    bool is_intact = event_log_add_fields(txn, &scratch, item, 0);
    buffer_free(&scratch);
    return is_intact;
}

/* The key follows from the item's identity rather than its place, so it survives a restore from a backup. */
static void put_key(struct buffer *out, const struct item *item)
{
    buffer_add(out, BYTES("\"key\":\""));
    buffer_add_number(out, item->feed);
    buffer_add_char(out, '-');
    buffer_add_hex(out, KEY(item->id_hash));
    buffer_add_char(out, '"');
}

static void put_change(struct buffer *out, const struct item_change *change)
{
    json_open_array(out, "changed");
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (change->fields & FIELD_BIT(field))
            json_put_string(out, NULL, field_table[field].name);
    json_close_array(out);
    json_put_bool(out, "minor", change->is_minor);
}

bool event_log_write_json(struct txn *txn, struct buffer *out, const struct event *event,
                          const struct item *item, uint64_t fields)
{
    if (!event_has_item(event)) {
        feed_event_log_write_json(txn, out, event);
        return true;
    }
    size_t start = out->size;
    json_open_object(out, NULL);
    if (!event_log_add_fields(txn, out, item, fields)) {
        out->size = start;
        return false;
    }
    put_key(out, item);
    json_put_string(out, "cursor", event_log_cursor(txn, event->sequence).text);
    json_put_id(out, "feed", event->feed);
    json_put_optional(out, "feed_title", feed_metadata_get(txn, event->feed).fields[FEED_TITLE]);
    json_put_string(out, "event", event_kind_names[event->kind]);
    if (event->change.fields)
        put_change(out, &event->change);
    json_put_number(out, "revision", (int64_t)item->revision);
    json_put_string(out, "via", item_via_names[event->via]);
    json_put_time(out, "received_at", event->received_at);
    json_put_bool(out, "backfill", item->backfill);
    json_close_object(out);
    return true;
}

static void span_layout(struct codec *codec, void *value)
{
    struct span *span = value;
    codec_i64(codec, &span->earliest);
    codec_i64(codec, &span->latest);
    codec_bool(codec, &span->has_live);
    codec_bool(codec, &span->has_edits);
}

bool event_log_span(struct txn *txn, uint64_t sequence, struct span *span)
{
    return record_get(txn, &spans_tree, KEY(sequence / SPAN_EVENTS), span_layout, span);
}

static void span_widen(struct span *span, int64_t published)
{
    if (published != DATE_ABSENT) {
        span->earliest = LESSER(span->earliest, published);
        span->latest = GREATER(span->latest, published);
    }
}

static void span_close(struct txn *txn, uint64_t last)
{
    struct span span = {INT64_MAX, INT64_MIN, false, false};
    struct log_row row;
    for (uint64_t sequence = last + 1 - SPAN_EVENTS; sequence <= last; sequence++) {
        if (!row_get(txn, sequence, &row))
            continue;
        if (row.event.kind == EVENT_NEW)
            span_widen(&span, row.item.version.published);
        span.has_edits |= event_is_edit(&row.event);
        span.has_live |= row.event.kind == EVENT_NEW ? !row.item.backfill : event_is_edit(&row.event);
    }
    tree_append(txn, &spans_tree, KEY(last / SPAN_EVENTS), record_encode(txn, span_layout, &span));
}

void event_log_put_item(struct txn *txn, const struct item *item, struct bytes body)
{
    struct log_row row;
    if (!row_get(txn, item->sequence, &row)) {
        txn_fail(txn, "log");
        return;
    }
    txn_totals(txn)->alterations +=
        item_writes(item) != item_writes(&row.item) || item->is_lent != row.item.is_lent;
    row.item = *item;
    if (body.size)
        blob_replace(txn, &bodies_tree, item->sequence, body);
    record_put(txn, &event_log_tree, KEY(item->sequence), log_row_layout, &row);
    event_log_widen_span(txn, item->sequence, item->version.published);
}

void event_log_widen_span(struct txn *txn, uint64_t sequence, int64_t published)
{
    struct span span;
    if (event_log_span(txn, sequence, &span)) {
        span_widen(&span, published);
        record_update(txn, &spans_tree, KEY(sequence / SPAN_EVENTS), span_layout, &span);
    }
}

static void append_row(struct txn *txn, const struct log_row *row)
{
    uint64_t sequence = row->event.sequence;
    tree_append(txn, &event_log_tree, KEY(sequence), record_encode(txn, log_row_layout, row));
    if ((sequence + 1) % SPAN_EVENTS == 0)
        span_close(txn, sequence);
    txn_changed(txn, CHANGED_LOG);
}

uint64_t event_log_append_of_feed(struct txn *txn, uint64_t feed)
{
    struct log_row row = {
        .event = {++txn_totals(txn)->head, EVENT_OF_FEED, feed, .received_at = txn_now(txn)}};
    append_row(txn, &row);
    return row.event.sequence;
}

void event_log_append(struct txn *txn, enum event_kind kind, struct item *item, struct bytes body,
                      enum item_via via, struct item_change change)
{
    uint64_t sequence = ++txn_totals(txn)->head;
    change.follows = item->last_sequence;
    item->last_sequence = sequence;
    item->edited_at = 0;
    if (kind == EVENT_NEW) {
        item->sequence = sequence;
        blob_append(txn, &bodies_tree, sequence, body);
    } else {
        event_log_put_item(txn, item, body);
    }
    struct log_row row = {{sequence, kind, item->feed, item->sequence, txn_now(txn), via, change}, *item};
    append_row(txn, &row);
}

void event_log_remove(struct txn *txn, uint64_t sequence, enum event_kind kind)
{
    txn_totals(txn)->alterations++;
    tree_delete(txn, &event_log_tree, KEY(sequence));
    if (kind == EVENT_NEW)
        blob_delete(txn, &bodies_tree, sequence);
}
