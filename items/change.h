/* An `updated` event says which fields its edit changed, and whether a reader would care. This works both
 * out from the two versions' text. It writes nothing, so it runs on a snapshot or in a command. */
#pragma once

#include "items/fields.h"

/* Two versions of an item. */
struct versions {
    const struct item_fields *before, *after;
    uint64_t taken;  /* the fields that come from `after`; the rest stay */
    uint64_t edited; /* those among them that the publisher changed */
};

/* Equal for edits that add and remove the same words, such as a site's new footer. 0 for an edit that is too
 * large to come of a template, or that is minor anyway. */
uint64_t change_signature(const struct versions *versions);

/* `template` is the signature of an edit that most of the document has had, or 0. Such an edit is minor. */
struct item_change change_of(const struct versions *versions, uint64_t template);

/* For readers who have `before`, and are now shown `after`, which is another copy of the article. If
 * either is damaged, anything may have changed. */
struct item_change change_between_copies(struct txn *txn, const struct item *before, const struct item *after,
                                         uint64_t template);

/* For readers whose version is unknown: anything may have changed. */
static inline struct item_change change_of_everything(const struct item *item)
{
    uint64_t fields = version_fields(&item->version), but_id = fields & ~FIELD_BIT(ENTRY_ID);
    return (struct item_change){.fields = but_id ? but_id : fields};
}
