/* A retry must send the very same bytes, though the item may be edited or pruned meanwhile. So a batch keeps
 * copies of its events. A thousand webhooks may want the same event, so each version is copied once and
 * counted, and a batch is only a list of such copies. Any thread may read. */
#pragma once

#include "items/filter_table.h"
#include "storage/verify.h"

struct batch_entry {
    uint64_t feed, sequence;
    uint64_t hash; /* of the event's JSON */
};

/* In the order of the log. */
struct batch_list {
    struct batch_entry *entries;
    size_t count;
};

void batch_list_layout(struct codec *codec, void *value);

struct batch_list batch_get(struct txn *txn, uint64_t webhook);

/* Empty if the copy is damaged, which is logged and counted. A replicated command then fails, since this node
 * would decide otherwise than its peers. */
struct bytes batch_entry_json(struct txn *txn, const struct batch_entry *entry);

/* Inside a command. */

/* Adds to the batch, or begins one. An event that has changed since its hash was taken is copied as it is
 * now. False, with nothing written, if an event has been removed from the log. */
bool batch_put(struct txn *txn, uint64_t webhook, struct batch_list list, const struct item_filter *given);

/* Counts one more use of an event's copy. `json` is needed only for the first. */
void batch_retain(struct txn *txn, const struct batch_entry *entry, struct bytes json);

enum batch_repair {
    BATCH_RESTORED, /* it has the same bytes as before */
    BATCH_CHANGED,  /* the item has changed since, and is copied as it is now */
    BATCH_LOST,     /* the event can no longer be read, and has left the batch */
};

/* Makes the damaged copy of one of the batch's events again, from the log. */
enum batch_repair batch_repair(struct txn *txn, uint64_t webhook, const struct batch_entry *entry,
                               const struct item_filter *given);

/* Whether batch_get() has failed for that reason on this node. */
bool batch_list_is_damaged(struct txn *txn, uint64_t webhook);

/* Removes the batch without reading its list. */
void batch_discard(struct txn *txn, uint64_t webhook);

typedef bool batch_predicate(struct txn *txn, const struct batch_entry *entry, const void *context);

/* Returns how many entries it has removed. */
size_t batch_remove_if(struct txn *txn, uint64_t webhook, batch_predicate *goes, const void *context);

void batch_remove(struct txn *txn, uint64_t webhook, uint64_t sequence);

/* Removes the entries up to and including that sequence. */
void batch_remove_through(struct txn *txn, uint64_t webhook, uint64_t sequence);

/* Lists a stored batch under its feeds, and its events under the subscribers that they name. */
void batch_index(struct txn *txn, uint64_t webhook);

/* For webhooks_verify(): first each webhook that has a batch, and then the copies that they share. */
void batch_verify(struct verifier *verifier, uint64_t webhook, uint64_t *entries);
void batches_verify(struct verifier *verifier, uint64_t entries);
