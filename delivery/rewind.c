#include "delivery/rewind.h"

#include "base/memory.h"
#include "delivery/trees.h"
#include "delivery/webhooks.h"

static void rewind_webhook(struct txn *txn, const struct job *job, uint64_t id)
{
    (void)job;
    int64_t now = txn_now(txn);
    struct webhook webhook;
    if (!webhooks_get(txn, id, &webhook))
        return;
    if (webhook.last_attempt_at > now && webhook.next_attempt_at)
        webhook.next_attempt_at -= webhook.last_attempt_at - now;
    int64_t *const past[] = {&webhook.last_attempt_at, &webhook.last_success_at, &webhook.failing_since,
                             &webhook.digests_from};
    for (size_t i = 0; i < COUNT_OF(past); i++)
        *past[i] = LESSER(*past[i], now);
    webhook.old_secret_until = LESSER(webhook.old_secret_until, now + OLD_SECRET_KEPT);
    webhook.lease.expires_at = LESSER(webhook.lease.expires_at, now + webhook.lease.duration);
    /* Even if nothing differs: its sender may be asleep until a time that has moved away. */
    webhooks_put_changed(txn, &webhook);
}

static const struct tree *all_webhooks(const struct job *job)
{
    (void)job;
    return &webhooks_tree;
}

const struct job_type rewind_webhooks_job = {all_webhooks, rewind_webhook};
