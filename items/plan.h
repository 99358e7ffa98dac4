/* A polled feed is mostly unchanged, and a large document would hold up the writer for seconds. So a plan
 * judges the whole document against a snapshot, on the caller's thread. It leaves out the entries that change
 * nothing, and sends the rest to the writer in steps, with other commands between them.
 *
 * The last step goes in the caller's own command, which acknowledges the push or records the poll. After a
 * crash halfway the document therefore comes again, and what was stored is recognised. One thread at a time.
 */
#pragma once

#include "items/memo.h"

enum {
    STEP_ENTRIES = 1000, /* a step takes the writer some milliseconds */
};

struct ingest_plan;

/* A document, and how it was read. */
struct reading {
    struct memo memo;
    struct document_source source;
    struct document document;
};

/* Before reading_parse(): lets it skip what is in the feed's memo. Call memo_free() afterwards. */
void reading_recall(struct reading *reading, struct arena *arena, struct store *store, uint64_t feed);

/* Makes its document of its source, and fails as document_read() does. */
bool reading_parse(struct reading *reading, struct arena *arena, struct error *error);

/* The plan points into the document, and lives in `arena` like it. Where it needs the text of skipped
 * entries, it reads the body again. If that fails, it returns NULL. */
struct ingest_plan *ingest_plan_make(struct arena *arena, struct txn *txn, uint64_t feed, enum item_via via,
                                     struct reading *reading, struct error *error);

/* Applies all steps but the last, which it gives to `ready`; `last` is NULL if the store refused one with
 * `error`. `ready` runs before this returns if there is no other step, and else as a `command_done` does. */
typedef void ingest_plan_ready(void *context, const struct ingest *last, const struct error *error);
void ingest_plan_run(struct ingest_plan *plan, struct store *store, ingest_plan_ready *ready, void *context);

/* For a result that is `outdated`: the next run offers the entries that were left out. False if there are
 * none. It is not for a document that `has_skipped`, which must be read again, whole. */
bool ingest_plan_include_unchanged(struct ingest_plan *plan);

/* One step. Its outcome is the plan's own business. */
struct ingest_step_command {
    uint64_t feed;
    enum item_via via;
    struct ingest ingest;
};
extern const struct command_type ingest_step_command_type;
