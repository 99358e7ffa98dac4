#include "items/plan.h"

#include "base/clock.h"
#include "base/memory.h"
#include "items/backfill.h"
#include "items/body.h"
#include "items/copies.h"
#include "items/event_log.h"
#include "items/imported.h"
#include "items/item_repair.h"
#include "items/revision.h"
#include "items/template.h"

enum effect {
    EFFECT_NONE,
    EFFECT_CHURN,
    EFFECT_PRUNED, /* only its seen id is left, so nothing shows how it has changed */
    EFFECT_OTHER,
    EFFECT_UNKNOWN, /* it was skipped, and its text is needed */
};

static enum effect effect_of(struct ingest *plan, struct txn *txn, enum item_via via,
                             struct revision *revision, struct prepared_entry *entry,
                             const struct entry *source)
{
    struct item item;
    if (!entry->sequence)
        return source->skipped ? EFFECT_UNKNOWN : EFFECT_OTHER;
    if (!event_log_get_item(txn, entry->sequence, &item)) {
        if (!copies_exist(txn, entry->sequence)) /* a seen id needs no text, but a copy of it may */
            entry->members = BYTES("");
        return EFFECT_PRUNED;
    }
    if (item_repair_is_wanted(txn, item.sequence) || item_repair_is_wanted_in_copies(txn, item.sequence))
        return source->skipped ? EFFECT_UNKNOWN : EFFECT_OTHER;
    bool id_is_known = entry->listing.id_hash == item.id_hash || entry->listing.id_hash == item.alias;
    if (source->skipped)
        return id_is_known && memo_entry_is_stored(source, &item) ? EFFECT_NONE : EFFECT_UNKNOWN;
    revision_plan(revision, txn, &item, entry, via, clock_now());
    plan->so_far.deferred |= revision->edit.deferred;
    if (revision_is_churn(revision))
        return EFFECT_CHURN;
    return revision->edit.kind == EDIT_NONE && id_is_known ? EFFECT_NONE : EFFECT_OTHER;
}

/* False if skipped entries must be read after all. The memo has then forgotten them. */
static bool leave_out_unchanged(struct ingest *plan, struct txn *txn, enum item_via via,
                                const struct entry **sources, struct memo *memo)
{
    bool is_complete = true;
    struct revision revision = {0};
    size_t count = plan->entry_count, churned = 0, pruned = 0;
    plan->entry_count = 0;
    for (size_t i = 0; i < count; i++) {
        enum effect effect = effect_of(plan, txn, via, &revision, &plan->entries[i], sources[i]);
        if (effect == EFFECT_UNKNOWN) {
            memo_forget(memo, sources[i]);
            is_complete = false;
        }
        churned += effect == EFFECT_CHURN;
        pruned += effect == EFFECT_PRUNED;
        if (effect != EFFECT_NONE)
            plan->entries[plan->entry_count++] = plan->entries[i];
    }
    revision_free(&revision);
    plan->has_left_out = plan->entry_count < count;

    bool is_habit = via == VIA_POLL && churned >= HABIT_ENTRIES && 2 * churned > count - pruned;
    for (size_t i = 0; i < plan->entry_count; i++)
        plan->entries[i].churn_is_silent = is_habit;
    return is_complete;
}

/* An id that another reader has made, and a text that it has rewritten, are no clues to the feed's own. */
static void mark_imported(struct prepared_entry *entry, const struct entry *source)
{
    entry->origin = imported_origin(source->id);
    if (!origin_hides_id(entry->origin))
        return;
    struct evidence *evidence = &entry->version.evidence;
    evidence->clues[CLUE_ID] = evidence->clues[CLUE_TEXT] = 0;
    entry->listing.evidence = entry->listing.frozen = *evidence;
}

/* An import changes nothing that is stored, and says nothing of what the feed lists now. */
static void keep_only_unknown(struct ingest *plan)
{
    size_t count = plan->entry_count;
    plan->entry_count = plan->deletion_count = 0;
    plan->memo = BYTES("");
    for (size_t i = 0; i < count; i++)
        if (!plan->entries[i].sequence)
            plan->entries[plan->entry_count++] = plan->entries[i];
}

static void compress_new_entries(struct arena *arena, struct ingest *plan)
{
    for (struct prepared_entry *entry = plan->entries; entry < plan->entries + plan->entry_count; entry++)
        if (!entry->sequence) {
            entry->body = body_pack(arena, entry->members);
            entry->members = BYTES("");
        }
}

bool plan_make(struct arena *arena, struct txn *txn, const struct plan_scope *scope,
               const struct document *document, struct memo *memo, struct ingest *plan)
{
    size_t count = document->entry_count;
    *plan = (struct ingest){
        .entries = arena_allocate(arena, count * sizeof *plan->entries),
        .entry_count = count,
        .deletions = ingest_deletions(arena, document),
        .deletion_count = document->tombstone_count,
        .several = count > 1,
        .known = txn_totals(txn)->head,
    };
    const struct entry **sources = ingest_order(arena, document);
    for (size_t i = 0; i < count; i++)
        plan->entries[i] = sources[i]->skipped
                               ? memo_prepare_entry(sources[i])
                               : ingest_prepare_entry(sources[i], document->encoding_in_doubt);
    for (size_t i = 0; scope->is_second_hand && i < count; i++)
        mark_imported(&plan->entries[i], sources[i]);
    plan->memo = memo_make(arena, memo, document, sources, plan->entries);

    candidates_pair(
        txn, &(struct candidate_scope){scope->feed, scope->via, .several = plan->several, .owner = arena},
        plan->entries, count);
    if (scope->via == VIA_POLL) {
        backfill_mark_behind_known(plan, sources);
        for (size_t i = 0; i < count; i++)
            plan->entries[i].order = ORDER_AFTER_POLLS;
    }
    if (scope->via == VIA_IMPORT)
        keep_only_unknown(plan);
    else if (!scope->keeps_unchanged && !leave_out_unchanged(plan, txn, scope->via, sources, memo))
        return false;
    plan->is_archive = backfill_is_archive(txn, scope->feed, plan, clock_now());
    template_find(txn, plan, scope->via, clock_now(), count - plan->entry_count);
    compress_new_entries(arena, plan);
    return true;
}
