/* Every body becomes items through this one call, however it came. It parses the body, shows the document to
 * the caller, and sends its entries to the writer in steps, so that other commands get in between.
 *
 * The last step goes in the caller's own command, which acknowledges the push or records the poll. After a
 * crash halfway the body therefore comes again, and what was stored is recognised. Any thread may call; all
 * but a small body belongs on a worker. */
#pragma once

#include "items/ingest.h"

enum {
    STEP_ENTRIES = 1000, /* a step takes the writer some milliseconds */
};

enum reading_mode {
    /* For a feed's current document, which is mostly as it was. Entries in the feed's memo are not parsed,
     * and those that change nothing are not sent. If the result is `outdated`, they should have been. */
    READ_CHANGES,
    /* Every entry is parsed and sent, and the feed's memo stays. The result is never `outdated`. */
    READ_ALL,
    /* The store is not consulted: the whole document is the last step, and fits any feed. */
    READ_AT_ONCE,
};

struct reading {
    struct store *store;
    uint64_t owner; /* in whose share of the writer's queue the steps wait, or 0 */
    uint64_t feed;
    /* VIA_IMPORT, which needs READ_ALL, stores only the entries that the feed lacks, as backfill. It changes
     * no stored item and ignores tombstones. The caller's command passes it on to ingest_apply(). */
    enum item_via via;
    bool is_second_hand; /* an import that the publisher did not serve: see imported.h */
    enum reading_mode mode;
    struct document_source source;

    /* Says whether to store the document. That is NULL if the body cannot be parsed, and `error` then says
     * why. It runs once, before anything is stored and before read_into_feed() returns. */
    bool (*accept)(struct reading *reading, const struct document *document, const struct error *error);

    /* Submits the caller's command with the last step. That is NULL if the store failed with `error`. It runs
     * once for an accepted document, which lasts until it returns: either before read_into_feed() returns, or
     * later as a `command_done` does. */
    void (*commit)(void *context, const struct ingest *last, const struct error *error);
    void *context;
};

/* What to spill_enter() for work on a body of that size, such as decompressing it. NULL for a small one. */
const struct spill *reading_spill(struct store *store, size_t size);

/* Neither `reading` nor its source is needed once this returns. */
void read_into_feed(struct reading *reading);

/* For the schema: one step before the last. */
extern const struct command_type ingest_step_command_type;

/* The last step of a reading with VIA_IMPORT, for a caller with nothing else to record. Its outcome's
 * `number` is how many items all the steps have added. */
struct import_items_command {
    uint64_t feed;
    struct ingest last;
};
extern const struct command_type import_items_command_type;
