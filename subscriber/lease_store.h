/* Leases must survive a restart, and the API counts them by hub without reading them all. This stores each
 * lease and each hub's counts. Any thread may read; what is read belongs to the transaction. */
#pragma once

#include "storage/command.h"
#include "storage/jobs.h"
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

/* Inside a command: stores a lease, and updates the due queue and its hub's counts to match. `before` is NULL
 * for a new lease, and `after` is NULL to delete one. */
void leases_put(struct txn *txn, const struct lease *before, const struct lease *after);

/* Reports leases that disagree with their feed, the due queue or their hub's counts. */
void leases_verify(struct verifier *verifier);

/* For leases what catalog/rewind.h is for feeds. */
extern const struct job_type rewind_leases_job;
