#include "cli/schema/rewind.h"

#include "base/clock.h"
#include "catalog/rewind.h"
#include "catalog/totals.h"
#include "delivery/rewind.h"
#include "storage/tree.h"
#include "subscriber/lease_store.h"

bool rewind_step(struct store *store)
{
    struct txn *txn = store_read(store);
    const struct totals *totals = txn_totals(txn);
    /* Waiting for other jobs keeps a cluster whose clocks disagree from piling these up. */
    bool due = (totals->clock.rewinds < totals->clock.steps_back || totals_are_ahead(totals, clock_now())) &&
               !jobs_are_waiting(txn);
    txn_end(txn);
    if (!due || !store_apply(store, &rewind_command_type, NULL, &(struct outcome){0}))
        return false;
    log_warn(store_log(store), "the clock has gone back, so stored times that lie ahead are rewound");
    return true;
}

static void rewind_layout(struct codec *codec, void *value)
{
    (void)codec, (void)value;
}

static void rewind_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    (void)value, (void)outcome;
    totals_note_time(txn);
    txn_totals(txn)->clock.rewinds = txn_totals(txn)->clock.steps_back;
    jobs_add(txn, &rewind_leases_job, NO_KEY, 0);
    jobs_add(txn, &rewind_webhooks_job, NO_KEY, 0);
    catalog_rewind(txn);
}

const struct command_type rewind_command_type = {0, rewind_layout, rewind_apply};
