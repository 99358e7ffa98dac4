#include "items/template.h"

#include "items/event_log.h"
#include "items/revision.h"

#include <stdlib.h>

/* NULL for an entry that is new, or whose item is gone. */
static const struct item *item_of(struct txn *txn, const struct prepared_entry *entry, struct item *item)
{
    return entry->sequence && event_log_get_item(txn, entry->sequence, item) && !item->deleted ? item : NULL;
}

static bool is_most(size_t count, size_t known)
{
    return count >= HABIT_ENTRIES && 2 * count > known;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The signature that most of the known entries have, or 0. */
static uint64_t usual_signature(uint64_t *signatures, size_t count, size_t known)
{
    if (!is_most(count, known))
        return 0;
    qsort(signatures, count, sizeof *signatures, ascending);
    uint64_t median = signatures[count / 2];
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        alike += signatures[i] == median;
    return is_most(alike, known) ? median : 0;
}

void template_find(struct txn *txn, const struct ingest *ingest, enum item_via via, int64_t now,
                   size_t unchanged)
{
    if (ingest->entry_count < HABIT_ENTRIES || ingest->entry_count <= unchanged)
        return;
    struct prepared_entry *end = ingest->entries + ingest->entry_count;
    struct item item;
    size_t known = unchanged, differing = 0;
    for (const struct prepared_entry *entry = ingest->entries; entry < end; entry++)
        if (item_of(txn, entry, &item)) {
            known++;
            differing += version_differences(&item.version, &entry->version) != 0;
        }
    if (!is_most(differing, known))
        return;

    struct arena arena = {0};
    struct revision revision = {0};
    uint64_t *signatures = ARENA_NEW(&arena, uint64_t, ingest->entry_count);
    size_t count = 0;
    for (const struct prepared_entry *entry = ingest->entries; entry < end; entry++)
        if (item_of(txn, entry, &item)) {
            revision_plan(&revision, txn, &item, entry, via, now);
            signatures[count] = revision_signature(&revision);
            count += signatures[count] != 0;
        }
    uint64_t template = usual_signature(signatures, count, known);
    for (struct prepared_entry *entry = ingest->entries; entry < end; entry++)
        entry->template = template;
    revision_free(&revision);
    arena_free(&arena);
}
