#include "cli/schema/migration.h"

#include "catalog/feeds.h"
#include "catalog/subscription_index.h"
#include "catalog/tokens.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "catalog/windows.h"
#include "delivery/batch.h"
#include "delivery/format.h"
#include "delivery/outputs.h"
#include "items/copies.h"
#include "items/event_log.h"
#include "items/feed_bytes.h"
#include "items/feed_index.h"
#include "items/handover.h"
#include "items/pruning.h"
#include "items/trees.h"

/* Format 2 took an edited item off its feed's list when its `new` event was old enough to be pruned. The
 * job's argument is the last event that can be one of those. */
static bool relist_next_item(struct txn *txn, struct job *job)
{
    uint64_t sequence;
    struct item item;
    if (!job_next_row(txn, job, &event_log_tree, &sequence) || sequence > job->argument)
        return false;
    if (event_log_get_item(txn, sequence, &item) && sequence <= pruning_get(txn, item.feed).pruned)
        feed_index_relist(txn, item.feed, sequence);
    return true;
}

const struct job_type relist_items_job = {relist_next_item};

/* Format 2 compared a target's new items with those of each merged feed. Merging that feed again makes the
 * target inherit them instead. */
static bool settle_next_merge(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct feed feed;
    if (!job_next_row(txn, job, &feeds_merged_tree, &id))
        return false;
    if (feeds_get(txn, id, &feed) && !feed.handover) {
        windows_follow_merge(txn, &feed); /* one that was never listed had no window */
        feed.handover = HANDOVER_MERGING;
        feeds_reconcile(txn, &feed);
        handover_begin(txn, id);
        job->extra_steps += feed.activity.items;
    }
    return true;
}

const struct job_type settle_merges_job = {settle_next_merge};

/* Format 2 did not mark the items that a target had lent when a merge was undone. They are among those that
 * have a copy in a feed which is fetched again. */
static bool mark_next_lent(struct txn *txn, struct job *job)
{
    uint64_t original;
    if (!job_next_row(txn, job, &feed_copies_tree, &original))
        return false;
    struct audience readers = {.feed = key_number(key_bytes(&job->next_key), 0)};
    struct item item;
    for (uint64_t lender = 0; (lender = windows_next_feed(txn, readers, lender));)
        if (!windows_lead_to(txn, readers.feed, lender) &&
            event_log_get_item(txn, copies_in_feed(txn, original, lender), &item))
            handover_mark_lent(txn, item);
    return true;
}

const struct job_type mark_lent_job = {mark_next_lent};

/* Format 2 did not list a subscriber's subscriptions that wait for their first fetch. */
static bool list_next_tentative(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct subscription subscription;
    if (!job_next_row(txn, job, &subscriptions_tree, &id))
        return false;
    if (record_get(txn, &subscriptions_tree, KEY(id), subscription_layout, &subscription) &&
        subscription.tentative)
        tree_put(txn, &tentative_list_tree, KEY(subscriber_hash(subscription.subscriber), id),
                 KEY(subscription.feed));
    return true;
}

const struct job_type list_tentative_job = {list_next_tentative};

/* Format 2 had no filter `minor`, so its chats get the default. */
static void quieten_chats(struct txn *txn)
{
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);)
        if (format_of(&webhook)->chat.size) {
            webhook.filter.skip_minor = true;
            webhooks_put(txn, &webhook);
        }
}

/* Format 2 had no indexes by owner. They are not left to a job, since a revocation must never miss a webhook.
 */
static void index_by_owner(struct txn *txn)
{
    for (struct token token = {0}; tokens_next(txn, token.id, &token);)
        tokens_mark_bound(txn, &token, true);
    for (struct output output = {0}; outputs_next(txn, output.id, &output);)
        owned_mark(txn, output_as_owned(&output), true);
    for (struct webhook webhook = {0}; webhooks_next_or_registration(txn, webhook.id, &webhook);) {
        if (!webhook.registration.output)
            owned_mark(txn, webhook_as_owned(&webhook), true);
        batch_index(txn, webhook.id);
    }
}

void migration_begin(struct txn *txn)
{
    struct totals *totals = txn_totals(txn);
    if (totals->migrated_to < 3) {
        index_by_owner(txn);
        jobs_add(txn, &relink_copies_job, NO_KEY, 0);
        jobs_queue(txn, &settle_merges_job, NO_KEY, 0);
        jobs_queue(txn, &mark_lent_job, NO_KEY, 0);
        jobs_add(txn, &relist_items_job, NO_KEY,
                 tree_count(txn, &retention_tree) ? totals->head : totals->pruned);
        jobs_add(txn, &list_tentative_job, NO_KEY, 0);
        quieten_chats(txn);
        totals->migrated_to = 3;
    }
    feed_bytes_begin_count(txn);
}
