#include "catalog/sweep.h"

#include "catalog/feeds.h"
#include "catalog/subscription_index.h"
#include "catalog/totals.h"
#include "catalog/trees.h"

static bool reconcile_next_feed(struct txn *txn, struct job *job)
{
    uint64_t id;
    if (!job_next_row(txn, job, job->prefix_size ? &feed_hosts_tree : &feeds_tree, &id))
        return false;
    feeds_reconcile_stored(txn, id);
    return true;
}

const struct job_type reconcile_feeds_job = {reconcile_next_feed};

void sweep_feeds(struct txn *txn, const char *domain)
{
    struct key prefix = feeds_domain_prefix(bytes_of(domain));
    jobs_add(txn, &reconcile_feeds_job, key_bytes(&prefix), 0);
}

/* The job's argument is the last subscription that there was when it began. Later ones are left alone. */
static bool next_subscription(struct txn *txn, struct job *job, struct subscription *subscription,
                              struct feed *feed)
{
    uint64_t id;
    return job_next_row(txn, job, &subscriber_list_tree, &id) && id <= job->argument &&
           subscription_load(txn, id, subscription, feed);
}

static bool recount_next_subscription(struct txn *txn, struct job *job)
{
    struct subscription subscription;
    struct feed feed;
    if (!next_subscription(txn, job, &subscription, &feed))
        return false;
    readers_recount(txn, &feed, subscription.subscriber);
    feeds_reconcile(txn, &feed);
    return true;
}

static bool end_next_subscription(struct txn *txn, struct job *job)
{
    struct subscription subscription;
    struct feed feed;
    if (!next_subscription(txn, job, &subscription, &feed))
        return false;
    subscription_end(txn, &feed, &subscription);
    feeds_reconcile(txn, &feed);
    return true;
}

const struct job_type recount_subscriber_job = {recount_next_subscription};
const struct job_type end_subscriptions_job = {end_next_subscription};

void sweep_recount_subscriber(struct txn *txn, const char *name)
{
    jobs_add(txn, &recount_subscriber_job, KEY(subscriber_hash(name)), txn_totals(txn)->last_subscription);
}

void sweep_end_subscriptions(struct txn *txn, const char *name)
{
    jobs_add(txn, &end_subscriptions_job, KEY(subscriber_hash(name)), txn_totals(txn)->last_subscription);
}
