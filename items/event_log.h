/* Consumers resume from a cursor, so everything that happens is an event in one log: in commit order, and
 * numbered from 1. Erasure and retention leave holes in it. An item is stored once, as it is now, and all its
 * events point to it. Any thread may read. */
#pragma once

#include "items/item.h"
#include "storage/store.h"

/* The store keeps these numbers. */
enum event_kind {
    EVENT_NEW,
    EVENT_UPDATED,
    EVENT_DELETED,
    EVENT_OF_FEED, /* it has no item: see feed_event_log.h */
    EVENT_KINDS,
};

extern const char *const event_kind_names[EVENT_KINDS];

struct event {
    uint64_t sequence;
    enum event_kind kind;
    uint64_t feed;
    uint64_t item; /* the sequence of its item's `new` event; 0 if it is about no item */
    int64_t received_at;
    enum item_via via;
    struct item_change change; /* zeroed for all but EVENT_UPDATED */
};

static inline bool event_has_item(const struct event *event)
{
    return event->item != 0;
}

/* Whether it changes an item that an earlier event brought. */
static inline bool event_is_edit(const struct event *event)
{
    return event->kind == EVENT_UPDATED || event->kind == EVENT_DELETED;
}

/* No event up to this one is kept. It lies below the totals' `pruned` if an edit or keep-latest has kept an
 * older item. */
uint64_t event_log_start(struct txn *txn);

/* About how many events are kept. */
uint64_t event_log_size(struct txn *txn);

/* The nearest sequence, from this one on, that may be an event; else one that is just outside the log. */
uint64_t event_log_skip_holes(struct txn *txn, uint64_t sequence, bool forward);

/* The first event above `after`. */
bool event_log_next(struct txn *txn, uint64_t after, struct event *event);

/* As stored. */
int64_t event_log_body_size(struct txn *txn, uint64_t item);

/* False for a hole, and for a row that is damaged beyond mending. `item` may be NULL. It is zeroed for an
 * event that has none. */
bool event_log_get(struct txn *txn, uint64_t sequence, struct event *event, struct item *item);

/* By the sequence of its `new` event, which is kept for as long as the item is. */
bool event_log_get_item(struct txn *txn, uint64_t sequence, struct item *item);

/* When the item's present version arrived. */
int64_t event_log_changed_at(struct txn *txn, const struct item *item);

/* Whether the item's text can be read. If not, it is logged, and must be left out of every answer. */
bool event_log_is_intact(struct txn *txn, const struct item *item);

/* Adds the item's serialised fields, as `members` in `struct entry`. To read their values, use fields.h.
 * False, with nothing added, if the item is damaged. */
bool event_log_add_fields(struct txn *txn, struct buffer *out, const struct item *item, uint64_t fields);

#define DEFAULT_FIELDS (ALL_FIELDS & ~fields_with_trait(FIELD_ON_REQUEST))

/* Adds the object that the API serves, with those of the item's fields that are in the set. False, with
 * nothing added, if the item is damaged. */
bool event_log_write_json(struct txn *txn, struct buffer *out, const struct event *event,
                          const struct item *item, uint64_t fields);

/* A feed's kept events beyond `from` (which is left out), going forward or back: at most `capacity`, nearest
 * first. Fewer means that there are no more. A store from before format 3 may list a few pruned ones too. */
size_t event_log_of_feed(struct txn *txn, uint64_t feed, uint64_t from, bool forward, uint64_t *sequences,
                         size_t capacity);

enum {
    SPAN_EVENTS = 256,
};

/* What the events with the same sequence / SPAN_EVENTS hold, so that a filter can skip them all. */
struct span {
    /* Of the `new` events' date_published; perhaps too wide. earliest > latest if none has a date. */
    int64_t earliest, latest;
    bool has_live;  /* a `new` event that is not backfill, or an edit */
    bool has_edits; /* an `updated` or `deleted` event, whose item may have any date */
};

/* False for the span that is still filling. */
bool event_log_span(struct txn *txn, uint64_t sequence, struct span *span);

/* A cursor is a sequence and the epoch that it was written in: it names the place just after that event. */
struct cursor {
    char text[32];
};

struct cursor event_log_cursor(struct txn *txn, uint64_t sequence);

/* For a reader that began at "0" and has come this far. While it is among the spared items, its cursor says
 * that it has not missed what was pruned around them. That holds for a day. */
struct cursor event_log_resume_cursor(struct txn *txn, uint64_t sequence);

/* Whether the cursor is "0", or came from event_log_resume_cursor() lately: pruning is no loss to its reader.
 */
bool event_log_cursor_is_from_oldest(struct bytes text);

/* "0" is the place before the oldest kept event. Fails with ERROR_INVALID for what is no cursor, and
 * ERROR_GONE for one of another store, or from after the backup that this one was restored from. The sequence
 * may lie below `pruned`: see event_log_can_follow(). */
bool event_log_read_cursor(struct txn *txn, struct bytes text, uint64_t *sequence, struct error *error);

/* The last event that keep-days has taken from a consumer with or without feed events. */
uint64_t event_log_pruned(struct txn *txn, bool feed_events);

/* Fails with ERROR_GONE if that lies after `sequence`. */
bool event_log_can_follow(struct txn *txn, uint64_t sequence, bool feed_events, struct error *error);

/* Inside a command. */

/* Appends an event for the item, and stores the item as it now is. Sets its `last_sequence`, and for
 * EVENT_NEW its `sequence`. `change` is for EVENT_UPDATED. The feed's own indexes are the caller's. */
void event_log_append(struct txn *txn, enum event_kind kind, struct item *item, struct bytes body,
                      enum item_via via, struct item_change change);

/* Appends an EVENT_OF_FEED, and returns its sequence. */
uint64_t event_log_append_of_feed(struct txn *txn, uint64_t feed);

/* Stores a change to an item that is no event. `body` is empty if that stays as it is. */
void event_log_put_item(struct txn *txn, const struct item *item, struct bytes body);

/* The item may from now on be shown with that date. */
void event_log_widen_span(struct txn *txn, uint64_t sequence, int64_t published);

/* Removes an edit, or a `new` event with its item. The feed's own indexes are the caller's. */
void event_log_remove(struct txn *txn, uint64_t sequence, enum event_kind kind);

/* From here on, cursors differ from any that a copy of this store gives out. */
void event_log_open_epoch(struct txn *txn);

/* For the schema. */
void event_log_verify(struct verifier *verifier);
