#include "catalog/sweep.h"

#include "catalog/feeds.h"
#include "catalog/subscription_index.h"
#include "catalog/totals.h"
#include "catalog/trees.h"

static const struct tree *feeds_in_domain(const struct job *job)
{
    return job->prefix_size ? &feed_hosts_tree : &feeds_tree;
}

static void reconcile_feed(struct txn *txn, const struct job *job, uint64_t id)
{
    (void)job;
    feeds_reconcile_stored(txn, id);
}

const struct job_type reconcile_feeds_job = {feeds_in_domain, reconcile_feed};

void sweep_feeds(struct txn *txn, const char *domain)
{
    struct key prefix = feeds_domain_prefix(bytes_of(domain));
    jobs_add(txn, &reconcile_feeds_job, key_bytes(&prefix), 0);
}

static const struct tree *subscriptions_of_subscriber(const struct job *job)
{
    (void)job;
    return &subscriber_list_tree;
}

/* The job's argument is the last subscription that there was when it began. Later ones are left alone. */
static void visit_subscription(struct txn *txn, const struct job *job, uint64_t id)
{
    struct subscription subscription;
    struct feed feed;
    if (id > job->argument || !subscription_load(txn, id, &subscription, &feed))
        return;
    if (job->type == &end_subscriptions_job)
        subscription_detach(txn, &feed, &subscription);
    else
        readers_recount(txn, &feed, subscription.subscriber);
    feeds_reconcile(txn, &feed);
}

const struct job_type recount_subscriber_job = {subscriptions_of_subscriber, visit_subscription};
const struct job_type end_subscriptions_job = {subscriptions_of_subscriber, visit_subscription};

void sweep_recount_subscriber(struct txn *txn, const char *name)
{
    jobs_add(txn, &recount_subscriber_job, KEY(subscriber_hash(name)), txn_totals(txn)->last_subscription);
}

void sweep_end_subscriptions(struct txn *txn, const char *name)
{
    jobs_add(txn, &end_subscriptions_job, KEY(subscriber_hash(name)), txn_totals(txn)->last_subscription);
}
