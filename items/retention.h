/* Keeps the store from growing for ever: removes events that are older than `keep-days` or their feed's own
 * limit, but for each feed's `keep-latest` items, and forgets the seen ids of pruned items once their feed
 * has stopped listing them. The housekeeper's thread drives it. */
#pragma once

#include "catalog/feed.h"
#include "storage/command.h"

/* The schema's periodic work: prunes a little if anything is due, and returns whether more may be. */
bool retention_step(struct store *store);

/* Inside a command, after a feed has changed, and after its items have. */
void retention_reconcile(struct txn *txn, const struct feed *feed);
void retention_note_items(struct txn *txn, uint64_t id);

/* Gives as `number` how many of `steps` it used: fewer if nothing more is due. With none, it only notes
 * the time. */
struct prune_command {
    uint64_t steps;
    int64_t clock_settle;
};
extern const struct command_type prune_command_type;
