#include "items/plan.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "items/body.h"
#include "items/event_log.h"
#include "items/match.h"
#include "items/revision.h"
#include "items/twins.h"

enum {
    STEP_BYTES = 2 << 20,
    /* The fewest entries whose minor edits show a habit of the feed rather than a correction. */
    HABIT_ENTRIES = 3,
};

struct ingest_plan {
    struct ingest_step_command step; /* its `ingest` is the part that is on its way */
    struct ingest rest;              /* the entries and tombstones that are still to go */
    struct prepared_entry *left_out;
    size_t left_out_count;
    struct bytes memo;

    struct store *store;
    ingest_plan_ready *ready;
    void *context;
};

void reading_recall(struct reading *reading, struct arena *arena, struct store *store, uint64_t feed)
{
    struct txn *txn = store_read(store);
    reading->memo = memo_load(arena, txn, feed);
    reading->source.known = &reading->memo.known;
    txn_end(txn);
}

bool reading_parse(struct reading *reading, struct arena *arena, struct error *error)
{
    return document_read(arena, &reading->source, &reading->document, error);
}

/* A feed that lengthens its list shows old articles at its end. */
static void mark_entries_behind_known(struct ingest *all, const struct entry **sources)
{
    const struct entry *last_known = NULL;
    int64_t oldest_known = INT64_MAX;
    for (size_t i = 0; i < all->entry_count; i++) {
        if (all->entries[i].sequence && (!last_known || sources[i] > last_known))
            last_known = sources[i];
        if (all->entries[i].sequence && sources[i]->published != DATE_ABSENT)
            oldest_known = LESSER(oldest_known, sources[i]->published);
    }
    for (size_t i = 0; i < all->entry_count && oldest_known != INT64_MAX; i++)
        all->entries[i].is_behind_known = sources[i] > last_known && sources[i]->published != DATE_ABSENT &&
                                          sources[i]->published < oldest_known;
}

enum effect {
    EFFECT_NONE,
    EFFECT_MINOR_EDIT,
    EFFECT_OTHER,
    EFFECT_UNKNOWN, /* it was skipped, and its text is needed */
};

static enum effect effect_of(struct ingest_plan *plan, struct txn *txn, struct revision *revision,
                             struct prepared_entry *entry, const struct entry *source)
{
    struct item item;
    if (!entry->sequence)
        return source->skipped ? EFFECT_UNKNOWN : EFFECT_OTHER;
    if (!event_log_get_item(txn, entry->sequence, &item)) {
        entry->members = BYTES(""); /* a seen id needs no text */
        return EFFECT_OTHER;
    }
    bool id_is_known = entry->listing.id_hash == item.id_hash || entry->listing.id_hash == item.alias;
    if (source->skipped)
        return id_is_known && memo_entry_is_stored(source, &item) ? EFFECT_NONE : EFFECT_UNKNOWN;
    revision_plan(revision, txn, &item, entry, plan->step.via, clock_now());
    plan->step.ingest.so_far.deferred |= revision->edit.deferred;
    if (revision->is_minor)
        return EFFECT_MINOR_EDIT;
    return revision->edit.kind == EDIT_NONE && id_is_known ? EFFECT_NONE : EFFECT_OTHER;
}

/* False if skipped entries must be read after all. The memo has then forgotten them. */
static bool leave_out_unchanged(struct arena *arena, struct ingest_plan *plan, struct txn *txn,
                                const struct entry **sources, struct memo *memo)
{
    bool is_complete = true;
    struct ingest *rest = &plan->rest;
    struct revision revision = {0};
    size_t count = rest->entry_count, minor_edits = 0;
    rest->entry_count = 0;
    plan->left_out = arena_allocate(arena, count * sizeof *plan->left_out);
    for (size_t i = 0; i < count; i++) {
        enum effect effect = effect_of(plan, txn, &revision, &rest->entries[i], sources[i]);
        if (effect == EFFECT_UNKNOWN) {
            memo_forget(memo, sources[i]);
            is_complete = false;
        }
        minor_edits += effect == EFFECT_MINOR_EDIT;
        *(effect == EFFECT_NONE ? &plan->left_out[plan->left_out_count++]
                                : &rest->entries[rest->entry_count++]) = rest->entries[i];
    }
    revision_free(&revision);
    if (!is_complete)
        return false;

    bool is_habit = plan->step.via == VIA_POLL && minor_edits >= HABIT_ENTRIES && 2 * minor_edits > count;
    for (struct prepared_entry *entry = rest->entries; entry < rest->entries + rest->entry_count; entry++) {
        entry->minor_edit_is_silent = is_habit;
        if (!entry->sequence) {
            entry->body = body_pack(arena, entry->members);
            entry->members = BYTES("");
        }
    }
    return true;
}

/* NULL if skipped entries must be read after all. */
static struct ingest_plan *try_plan(struct arena *arena, struct txn *txn, uint64_t feed, enum item_via via,
                                    const struct document *document, struct memo *memo)
{
    size_t count = document->entry_count;
    struct ingest_plan *plan = ARENA_NEW(arena, struct ingest_plan, 1);
    plan->step =
        (struct ingest_step_command){feed, via, {.several = count > 1, .known = txn_totals(txn)->head}};
    struct ingest *all = &plan->rest;
    *all = (struct ingest){arena_allocate(arena, count * sizeof *all->entries), count,
                           ingest_deletions(arena, document), .deletion_count = document->tombstone_count};
    const struct entry **sources = ingest_order(arena, document);
    for (size_t i = 0; i < count; i++)
        all->entries[i] = sources[i]->skipped ? memo_prepare_entry(sources[i])
                                              : ingest_prepare_entry(sources[i], document->encoding_in_doubt);
    plan->memo = memo_make(arena, memo, document, sources, all->entries);

    match_entries(txn, &(struct match_scope){feed, via, .several = count > 1}, all->entries, count);
    if (via == VIA_POLL)
        mark_entries_behind_known(all, sources);
    if (!leave_out_unchanged(arena, plan, txn, sources, memo))
        return NULL;
    plan->step.ingest.has_left_out = plan->left_out_count > 0;
    return plan;
}

struct ingest_plan *ingest_plan_make(struct arena *arena, struct txn *txn, uint64_t feed, enum item_via via,
                                     struct reading *reading, struct error *error)
{
    struct ingest_plan *plan;
    while (!(plan = try_plan(arena, txn, feed, via, &reading->document, &reading->memo)))
        if (!reading_parse(reading, arena, error))
            break;
    return plan;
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

/* An outcome has room for two numbers. `id` is the new `known`, or 0, and `number` holds the step's result.
 */
union packed_result {
    uint64_t number;
    struct {
        unsigned added : 12, updated : 12, deferred : 1, outdated : 1;
        unsigned deleted : 12, news : 12;
    };
};
_Static_assert(STEP_ENTRIES < 1 << 12, "a step's counts must fit");

static void step_done(void *context, const struct outcome *outcome)
{
    struct ingest_plan *plan = context;
    if (outcome->error.code) {
        plan->ready(plan->context, NULL, &outcome->error);
        return;
    }
    struct ingest *part = &plan->step.ingest;
    union packed_result result = {outcome->number};
    part->so_far.items.added += result.added;
    part->so_far.items.updated += result.updated;
    part->so_far.items.deleted += result.deleted;
    part->so_far.news += result.news;
    part->so_far.deferred |= result.deferred;
    part->so_far.outdated |= result.outdated;
    part->has_own_items = !outcome->id;
    part->known = outcome->id ? outcome->id : part->known;
    ingest_plan_run(plan, plan->store, plan->ready, plan->context);
}

void ingest_plan_run(struct ingest_plan *plan, struct store *store, ingest_plan_ready *ready, void *context)
{
    plan->store = store;
    plan->ready = ready;
    plan->context = context;
    if (take_part(&plan->rest, &plan->step.ingest)) {
        STORE_SUBMIT(store, ingest_step, &plan->step, step_done, plan);
        return;
    }
    plan->step.ingest.memo = plan->memo;
    ready(context, &plan->step.ingest, NULL);
}

bool ingest_plan_include_unchanged(struct ingest_plan *plan)
{
    plan->rest.entries = plan->left_out;
    plan->rest.entry_count = plan->left_out_count;
    plan->step.ingest.has_left_out = false;
    plan->step.ingest.so_far = (struct ingest_result){0};
    plan->left_out_count = 0;
    return plan->rest.entry_count > 0;
}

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
    uint64_t next, head = txn_totals(txn)->head;
    bool alone = !event_log_of_feed(txn, feed.id, command->ingest.known, true, &next, 1);
    struct ingest part = command->ingest;
    part.so_far = (struct ingest_result){0};
    struct ingest_result result =
        ingest_apply(txn, feed.id, &part, command->via, polled && feed.poll.backfill);
    twins_follow(txn, feed.id, head);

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
