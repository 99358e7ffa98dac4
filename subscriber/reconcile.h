/* Whether a feed should have a lease, and at which hub, depends on its document, its subscribers, domain
 * blocks and the settings, and any of those can change. This keeps the stored lease in line with them.
 *
 * Call these only inside a command. They change `feed` in memory: save it afterwards with feeds_reconcile().
 */
#pragma once

#include "storage/command.h"
#include "subscriber/lease.h"

/* Keeps, replaces or gives up the feed's lease, and sets `feed->push.state`, `lease` and `why_off`. It writes
 * nothing if nothing has changed. feeds_reconcile() calls it. */
void leases_reconcile(struct txn *txn, struct feed *feed);

/* Deletes the feed's lease at once. The hub learns of it from the 410 that its next push gets. */
void leases_forget(struct txn *txn, struct feed *feed);

/* Runs the state machine on a stored lease, stores the result, and adds the step to the feed's history. */
struct lease_result leases_apply_event(struct txn *txn, struct feed *feed, struct lease *lease,
                                       struct lease_event event);

/* Gives the lease up and opens one at the feed's next hub, if it has another. */
void leases_try_next_hub(struct txn *txn, struct feed *feed, struct lease *lease);

/* Gives the lease up, and opens another at the same hub. */
void leases_replace_secret(struct txn *txn, struct feed *feed, struct lease *lease);

/* Tells the feed's lease that a poll has ended, well or not. `found_new`: it found an item that is not
 * backfill, which the hub should have pushed. */
void leases_note_poll(struct txn *txn, struct feed *feed, bool found_new);
