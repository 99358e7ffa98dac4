#include "items/erasure.h"

#include "catalog/authors.h"
#include "catalog/feeds.h"
#include "catalog/hooks.h"
#include "catalog/subscription_index.h"
#include "catalog/tokens.h"
#include "catalog/trees.h"
#include "items/feed_event_log.h"
#include "items/inherited.h"
#include "items/pruning.h"
#include "items/seen_id.h"
#include "items/trees.h"

/* The number that follows the prefix in the first key under it, or 0. */
static uint64_t first_under(struct txn *txn, const struct tree *tree, struct bytes prefix)
{
    struct row row;
    return tree_seek(txn, tree, prefix, prefix.size, &row) ? key_number(bytes_skip(row.key, prefix.size), 0)
                                                           : 0;
}

/* Each of these removes one thing of the feed's, and returns false if there is none. */

static bool end_subscription(struct txn *txn, struct feed *feed)
{
    struct subscription subscription;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(feed->id)); scan_next(&scan);)
        if (subscriptions_get(txn, key_number(scan.row.key, 2), &subscription)) {
            subscription_end(txn, feed, &subscription);
            feeds_reconcile(txn, feed);
            return true;
        }
    return false;
}

/* If someone subscribes meanwhile, a purge leaves the feed alone. It must then be read whole again. */
static bool end_polling(struct txn *txn, struct feed *feed)
{
    struct feed_poll *poll = &feed->poll;
    if (!feed_is_asked_for(feed) && !*poll->etag && !*poll->last_modified && !poll->body_hash)
        return false;
    feed_forget_validators(feed);
    feeds_refuse_waiters(txn, feed, &(struct error){ERROR_CONFLICT, "the feed is being deleted; try again"});
    feeds_reconcile(txn, feed);
    return true;
}

static bool remove_event(struct txn *txn, uint64_t feed)
{
    struct feed_pruning pruning = pruning_get(txn, feed);
    struct event event;
    struct item item;
    if (pruning_oldest_spared(txn, feed, &item)) {
        pruning_release(txn, &item);
        return true;
    }
    if (!pruning_next_event(txn, &pruning, &event, &item))
        return false;
    pruning_take(txn, &event, &item, false);
    pruning_put(txn, (struct feed_pruning){feed, .is_stored = true, .pruned = event.sequence});
    return true;
}

static bool forget_id(struct txn *txn, uint64_t feed)
{
    struct row row;
    struct seen_id seen_id;
    if (!tree_seek(txn, &item_ids_tree, KEY(feed), sizeof feed, &row))
        return false;
    if (seen_id_get(txn, key_number(row.value, 0), &seen_id))
        seen_id_forget(txn, &seen_id);
    tree_delete(txn, &item_ids_tree, row.key);
    return true;
}

static bool disinherit(struct txn *txn, uint64_t feed)
{
    struct inherited inherited = {0};
    if (!inherited_next(txn, feed, &inherited))
        return false;
    inherited_remove(txn, feed, inherited.sequence);
    return true;
}

static bool remove_feed_event(struct txn *txn, uint64_t subscriber, uint64_t feed)
{
    uint64_t sequence = first_under(txn, &feed_event_index_tree, KEY(subscriber, feed));
    feed_event_log_remove(txn, sequence);
    return sequence != 0;
}

/* One step. False once the feed is gone. */
static bool erase_feed(struct txn *txn, uint64_t id)
{
    struct feed feed;
    txn_use_reserve(txn);
    if (!feeds_get(txn, id, &feed))
        return false;
    if (end_subscription(txn, &feed) || end_polling(txn, &feed) || remove_event(txn, id) ||
        forget_id(txn, id) || disinherit(txn, id) || remove_feed_event(txn, 0, id))
        return true;
    pruning_put(txn, (struct feed_pruning){.feed = id});
    feeds_delete(txn, &feed);
    catalog_hooks(txn)->feed_erased(txn, id);
    return false;
}

static bool delete_feed_step(struct txn *txn, struct job *job)
{
    return erase_feed(txn, job->argument);
}

const struct job_type delete_feed_job = {delete_feed_step};

static void delete_feed_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct delete_feed_command *)value)->feed);
}

static void delete_feed_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct delete_feed_command *command = value;
    struct feed feed;
    if (feeds_get(txn, command->feed, &feed) && feed.listed)
        outcome->id = jobs_add(txn, &delete_feed_job, NO_KEY, feed.id);
    else
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such feed");
}

const struct command_type delete_feed_command_type = {sizeof(struct delete_feed_command), delete_feed_layout,
                                                      delete_feed_apply};

/* A lease that waited for its hub to be told would keep the feed's address in the store. */
static bool purge_subscription(struct txn *txn, uint64_t subscriber)
{
    struct subscription subscription;
    struct feed feed;
    if (!subscription_load(txn, first_under(txn, &subscriber_list_tree, KEY(subscriber)), &subscription,
                           &feed))
        return false;
    subscription_end(txn, &feed, &subscription);
    if (!feed.readers.subscriptions)
        catalog_hooks(txn)->forget_lease(txn, &feed);
    feeds_reconcile(txn, &feed);
    return true;
}

/* Those whose subscriptions a merge has moved away still read the old feed's items. */
static bool has_readers(struct txn *txn, uint64_t id)
{
    struct feed feed;
    struct audience audience = {0};
    while (windows_next_audience(txn, id, &audience))
        if (audience.subscriber)
            return true;
    return feeds_get(txn, id, &feed) && feed.readers.subscriptions;
}

static bool purge_former_feed(struct txn *txn, uint64_t subscriber)
{
    uint64_t feed = first_under(txn, &former_feeds_tree, KEY(subscriber));
    if (feed && (has_readers(txn, feed) || !erase_feed(txn, feed)))
        tree_delete(txn, &former_feeds_tree, KEY(subscriber, feed));
    return feed != 0;
}

/* The job's prefix is the subscriber's name. Its events go first, so that no consumer sees those that ending
 * its subscriptions makes. */
static bool purge_step(struct txn *txn, struct job *job)
{
    const char *name = arena_string(txn_arena(txn), key_bytes(&job->next_key));
    uint64_t subscriber = subscriber_hash(name);
    txn_use_reserve(txn);
    if (subscribers_drop_tentative(txn, name) || remove_feed_event(txn, subscriber, 0))
        return true;
    if (purge_subscription(txn, subscriber)) {
        remove_feed_event(txn, subscriber, 0);
        return true;
    }
    if (purge_former_feed(txn, subscriber))
        return true;
    tree_delete(txn, &subscribers_tree, KEY(subscriber));
    authors_note_purge(txn, name); /* again, for the requests that began between the steps */
    catalog_hooks(txn)->subscriber_purged(txn, name);
    return false;
}

const struct job_type purge_job = {purge_step};

static void purge_layout(struct codec *codec, void *value)
{
    codec_string(codec, &((struct purge_command *)value)->subscriber);
}

/* A subscriber that was removed without a purge has no record, but may have left any of the rest. */
static void purge_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const char *name = ((const struct purge_command *)value)->subscriber;
    uint64_t subscriber = subscriber_hash(name);
    bool had_tokens = tokens_remove_bound_to(txn, name);
    if (!had_tokens && !tree_get(txn, &subscribers_tree, KEY(subscriber), NULL) &&
        !first_under(txn, &former_feeds_tree, KEY(subscriber)) &&
        !first_under(txn, &tentative_list_tree, KEY(subscriber))) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no subscriber %s", name);
        return;
    }
    authors_note_purge(txn, name);
    outcome->id = jobs_add(txn, &purge_job, bytes_of(name), 0);
}

const struct command_type purge_command_type = {sizeof(struct purge_command), purge_layout, purge_apply};
