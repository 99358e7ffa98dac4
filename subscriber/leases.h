/* Leases at hubs, and each hub's counts. */
#pragma once

#include "items/ingest.h"
#include "storage/command.h"
#include "subscriber/lease.h"

bool leases_get(struct txn *txn, uint64_t id, struct lease *lease);

/* By the token of its callback. The time taken tells nothing about the right token. */
bool leases_find(struct txn *txn, struct bytes token, struct lease *lease);

struct hub_counts {
    const char *url;
    uint64_t leases[PUSH_STATES]; /* those that are being unsubscribed count as PUSH_OFF */
};

/* In a fixed order; `*position` starts as 0. */
bool hubs_next(struct txn *txn, uint64_t *position, struct hub_counts *hub);

/* An admin's hub and topic for a feed; "" goes back to discovery. ERROR_NOT_FOUND, or ERROR_CONFLICT for a
 * private feed. */
struct hub_override_command {
    uint64_t feed;
    bool has_hub, has_topic;
    const char *hub, *topic;
};
extern const struct command_type hub_override_command_type;

/* An event from outside the store. ERROR_NOT_FOUND if the lease is gone, or the event does not fit it. */
struct lease_command {
    uint64_t lease;
    struct lease_event event;
};
extern const struct command_type lease_command_type;

/* A push, be it valid or not. ERROR_GONE if the lease has been given up. */
struct push_command {
    uint64_t lease;
    enum history_outcome outcome; /* one of PUSHED_ */
    const char *detail;
    struct ingest ingest;
};
extern const struct command_type push_command_type;

/* Inside a command. */

/* Stores a lease with its due_queue and its hub's counts. `before` is NULL for a new one, `after` to delete
 * it.
 */
void leases_put(struct txn *txn, const struct lease *before, const struct lease *after);

/* For feeds_reconcile(): keeps, replaces or gives up the feed's lease as its hubs, readers, privacy, blocks
 * and the policy demand, and sets `feed->push.state`, `lease` and `why_off`. Writes nothing if nothing has
 * changed. */
void leases_reconcile(struct txn *txn, struct feed *feed);

/* A poll of the feed has ended, well or not; `found_new` if it found an item that is not backfill. The caller
 * settles the feed afterwards. */
void leases_note_poll(struct txn *txn, struct feed *feed, bool found_new);

/* The same for a valid push. Only a lease that is `silent` needs to hear of it. */
void leases_note_push(struct txn *txn, struct feed *feed);

/* For the schema. */
void leases_verify(struct verifier *verifier);
