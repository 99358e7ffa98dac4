/* Leases at hubs, and each hub's counts. */
#pragma once

#include "model/lease.h"
#include "storage/command.h"

bool leases_get(struct txn *txn, uint64_t id, struct lease *lease);

struct hub_counts {
    const char *url;
    uint64_t leases[PUSH_STATES];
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

/* Inside a command. */

/* For feeds_settle(): keeps, replaces or gives up the feed's lease as its hubs, readers, privacy, blocks and
 * the policy demand, and sets `feed->push.state`, `lease` and `why_off`. Writes nothing if nothing has
 * changed. */
void leases_settle(struct txn *txn, struct feed *feed);

/* A poll of the feed has ended, well or not; `found_new` if it found an item that is not backfill. The caller
 * settles the feed afterwards. */
void leases_note_poll(struct txn *txn, struct feed *feed, bool found_new);
