#include "delivery/rewind.h"

#include "base/memory.h"
#include "delivery/trees.h"
#include "delivery/webhooks.h"

static bool rewind_webhook(struct txn *txn, struct job *job)
{
    uint64_t id;
    if (!job_next_row(txn, job, &webhooks_tree, &id))
        return false;
    int64_t now = txn_now(txn);
    struct webhook webhook;
    if (!webhooks_get(txn, id, &webhook))
        return true;
    if (webhook.last_attempt_at > now && webhook.next_attempt_at)
        webhook.next_attempt_at -= webhook.last_attempt_at - now;
    int64_t *const past[] = {&webhook.last_attempt_at, &webhook.last_success_at, &webhook.failing_since,
                             &webhook.digests_from};
    for (size_t i = 0; i < COUNT_OF(past); i++)
        *past[i] = LESSER(*past[i], now);
    webhook.old_secret_until = LESSER(webhook.old_secret_until, now + OLD_SECRET_KEPT);
    webhook.registration.expires_at =
        LESSER(webhook.registration.expires_at, now + webhook.registration.duration);
    /* Even if nothing differs: its sender may be asleep until a time that has moved away. */
    webhooks_put_changed(txn, &webhook);
    return true;
}

const struct job_type rewind_webhooks_job = {rewind_webhook};
