#include "items/reading.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/spill.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "items/doubles.h"
#include "items/event_log.h"
#include "items/plan.h"

enum {
    STEP_BYTES = 2 << 20,
    SMALL_BODY_SHARE = 8 << 20,
    LARGE_BODY = 4 << 20,
};

struct ingest_step_command {
    uint64_t feed;
    enum item_via via;
    struct ingest ingest;
};

/* A step's outcome has room for two numbers. Its `id` is the new `known`, or 0, and its `number` is this. */
union packed_result {
    uint64_t number;
    struct {
        unsigned added : 12, updated : 12, deferred : 1, outdated : 1;
        unsigned deleted : 12, news : 12;
    };
};
_Static_assert(STEP_ENTRIES < 1 << 12, "a step's counts must fit");

static void step_layout(struct codec *codec, void *value)
{
    struct ingest_step_command *command = value;
    codec_u64(codec, &command->feed);
    CODEC_ENUM(codec, command->via, VIAS);
    ingest_layout(codec, &command->ingest);
}

static void step_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct ingest_step_command *command = value;
    struct feed feed;
    if (!feeds_get(txn, command->feed, &feed)) {
        error_set(&outcome->error, ERROR_GONE, "the feed has been removed");
        return;
    }
    bool polled = command->via == VIA_POLL;
    /* Those who subscribe must be readers before the first item passes their streams. */
    if (polled && feed.readers.tentative) {
        subscriptions_confirm_early(txn, &feed);
        feeds_reconcile(txn, &feed);
    }
    uint64_t next;
    bool alone = !event_log_of_feed(txn, feed.id, command->ingest.known, true, &next, 1);
    struct ingest part = command->ingest;
    part.so_far = (struct ingest_result){0};
    struct ingest_result result =
        ingest_apply(txn, feed.id, &part, command->via, polled && feed.poll.backfill);

    union packed_result packed = {0};
    packed.added = result.items.added & 0xFFF;
    packed.updated = result.items.updated & 0xFFF;
    packed.deleted = result.items.deleted & 0xFFF;
    packed.news = result.news & 0xFFF;
    packed.deferred = result.deferred;
    packed.outdated = result.outdated;
    outcome->number = packed.number;
    outcome->id = alone ? txn_totals(txn)->head : 0;
}

const struct command_type ingest_step_command_type = {sizeof(struct ingest_step_command), step_layout,
                                                      step_apply};

static void import_items_layout(struct codec *codec, void *value)
{
    struct import_items_command *command = value;
    codec_u64(codec, &command->feed);
    ingest_layout(codec, &command->last);
}

static void import_items_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct import_items_command *command = value;
    struct feed feed;
    if (feeds_get(txn, command->feed, &feed))
        outcome->number = ingest_apply(txn, feed.id, &command->last, VIA_IMPORT, true).items.added;
    else
        error_set(&outcome->error, ERROR_GONE, "the feed has been removed");
}

const struct command_type import_items_command_type = {sizeof(struct import_items_command),
                                                       import_items_layout, import_items_apply};

/* A document on its way to the writer. It lives in its own arena, with the document. */
struct progress {
    struct arena arena;
    struct reading reading;
    struct ingest_step_command step; /* its `ingest` is the part that is being applied */
    struct ingest rest;              /* the entries and tombstones that are still to go, and the memo */
};

static void finish(struct progress *progress, const struct ingest *last, const struct error *error)
{
    struct arena arena = progress->arena;
    progress->reading.commit(progress->reading.context, last, error);
    arena_free(&arena);
}

/* Moves the next step's share from `rest` to `part`, tombstones first. Returns whether any is left. */
static bool take_part(struct ingest *rest, struct ingest *part)
{
    part->deletions = rest->deletions;
    part->deletion_count = LESSER(rest->deletion_count, STEP_ENTRIES);
    part->entries = rest->entries;
    part->entry_count = 0;
    size_t most = LESSER(rest->entry_count, STEP_ENTRIES - part->deletion_count);
    for (size_t size = 0; part->entry_count < most && size < STEP_BYTES; part->entry_count++)
        size += part->entries[part->entry_count].body.size + part->entries[part->entry_count].members.size;

    rest->deletions += part->deletion_count;
    rest->deletion_count -= part->deletion_count;
    rest->entries += part->entry_count;
    rest->entry_count -= part->entry_count;
    return rest->deletion_count || rest->entry_count;
}

static command_done step_done;

static void take_step(struct progress *progress)
{
    struct ingest *part = &progress->step.ingest;
    if (take_part(&progress->rest, part)) {
        STORE_SUBMIT_FOR(progress->reading.store, progress->reading.owner, ingest_step, &progress->step,
                         step_done, progress);
        return;
    }
    part->memo = progress->rest.memo;
    finish(progress, part, NULL);
}

static void step_done(void *context, const struct outcome *outcome)
{
    struct progress *progress = context;
    if (outcome->error.code) {
        finish(progress, NULL, &outcome->error);
        return;
    }
    struct ingest *part = &progress->step.ingest;
    union packed_result result = {outcome->number};
    part->so_far.items.added += result.added;
    part->so_far.items.updated += result.updated;
    part->so_far.items.deleted += result.deleted;
    part->so_far.news += result.news;
    part->so_far.deferred |= result.deferred;
    part->so_far.outdated |= result.outdated;
    part->has_own_items = !outcome->id;
    part->known = outcome->id ? outcome->id : part->known;
    take_step(progress);
}

/* This takes over the arena. */
static void store_in_steps(const struct reading *reading, struct arena *arena, struct ingest plan)
{
    struct progress *progress = ARENA_NEW(arena, struct progress, 1);
    *progress = (struct progress){*arena, *reading, {reading->feed, reading->via, plan}, plan};
    *arena = (struct arena){0};
    progress->step.ingest.memo = BYTES(""); /* only the last step may say that the entries have been read */
    take_step(progress);
}

/* True if the same body must be read again later. */
static bool remove_doubles(const struct reading *reading, struct document *document)
{
    return doubles_remove(document, reading->via == VIA_POLL ? clock_now() : 0);
}

/* False if the body cannot be parsed. If it can, `error` is set only where the store could not be read. No
 * snapshot is held while the parser runs. */
static bool parse_and_plan(const struct reading *reading, struct arena *arena, struct memo *memo,
                           struct document *document, struct ingest *plan, struct error *error)
{
    struct plan_scope scope = {reading->feed, reading->via, reading->is_second_hand,
                               .keeps_unchanged = reading->mode == READ_ALL};
    struct document_source source = reading->source;
    if (reading->mode == READ_CHANGES) {
        struct txn *txn = store_read(reading->store);
        *memo = memo_load(txn, reading->feed);
        source.known = &memo->known;
        txn_end(txn);
    }
    bool planned = false;
    while (!planned && document_read(arena, &source, document, error)) {
        bool deferred = remove_doubles(reading, document);
        struct txn *txn = store_read(reading->store);
        planned = plan_make(arena, txn, &scope, document, memo, plan);
        plan->so_far.deferred |= deferred;
        error->code = ERROR_NONE;
        txn_is_sound(txn, error);
        txn_end(txn);
        if (!planned)
            arena_reset(arena);
    }
    return planned;
}

const struct spill *reading_spill(struct store *store, size_t size)
{
    return size >= LARGE_BODY ? store_spill(store) : NULL;
}

void read_into_feed(struct reading *reading)
{
    size_t size = reading->source.body.size;
    /* A document may take four times its size. Most of that goes to its body, to the libraries that parse it,
     * and to the pages that the writer changes. */
    bool is_large = size >= LARGE_BODY;
    struct arena arena = {.spill = store_spill(reading->store),
                          .share = is_large ? size / 2 : SMALL_BODY_SHARE,
                          .is_large = is_large};
    const struct spill *outer = spill_enter(reading_spill(reading->store, size));
    struct error error = {0};
    struct document document;
    struct memo memo = {0}; /* the document's skipped entries point into it */
    struct ingest plan;
    bool at_once = reading->mode == READ_AT_ONCE;
    bool parsed = at_once ? document_read(&arena, &reading->source, &document, &error)
                          : parse_and_plan(reading, &arena, &memo, &document, &plan, &error);
    if (reading->accept(reading, parsed ? &document : NULL, &error) && parsed) {
        if (at_once) {
            bool deferred = remove_doubles(reading, &document);
            plan = ingest_prepare(&arena, &document);
            plan.so_far.deferred = deferred;
            reading->commit(reading->context, &plan, NULL);
        } else if (error.code) {
            reading->commit(reading->context, NULL, &error);
        } else {
            store_in_steps(reading, &arena, plan);
        }
    }
    memo_free(&memo);
    arena_free(&arena);
    spill_leave(outer);
}
