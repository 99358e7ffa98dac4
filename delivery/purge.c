#include "delivery/purge.h"

#include "catalog/subscription_index.h"
#include "delivery/batch.h"
#include "delivery/headlines.h"
#include "delivery/outputs.h"
#include "delivery/trees.h"

/* Removes the webhooks and outputs that are on the same list as `like`. */
static void remove_listed(struct txn *txn, enum owned_list list, struct owned like)
{
    struct output output;
    for (like.kind = OWNED_OUTPUT; (like.id = owned_next(txn, list, &like));)
        if (outputs_get(txn, like.id, &output))
            outputs_remove(txn, &output);
    struct webhook webhook;
    for (like.kind = OWNED_WEBHOOK; (like.id = owned_next(txn, list, &like));)
        if (webhooks_get(txn, like.id, &webhook))
            webhooks_remove(txn, &webhook);
}

void delivery_purge_token(struct txn *txn, uint64_t token)
{
    remove_listed(txn, OWNED_BY_TOKEN, (struct owned){.token = token});
}

/* Of the batches that hold an event of the feed. */
static void purge_batches(struct txn *txn, uint64_t feed, batch_predicate *goes, const void *context)
{
    struct webhook webhook;
    for (struct scan scan = scan_of(txn, &batch_feeds_tree, KEY(feed)); scan_next(&scan);)
        if (webhooks_get(txn, key_number(scan.row.key, 1), &webhook) &&
            batch_remove_if(txn, webhook.id, goes, context)) {
            webhook_renew_batch(txn, &webhook);
            webhooks_put_changed(txn, &webhook);
        }
}

static bool is_of_feed(struct txn *txn, const struct batch_entry *entry, const void *feed)
{
    (void)txn;
    return entry->feed == *(const uint64_t *)feed;
}

void delivery_purge_feed(struct txn *txn, uint64_t feed)
{
    headlines_forget_feed(txn, feed);
    purge_batches(txn, feed, is_of_feed, &feed);
}

static bool names_subscriber(struct txn *txn, const struct batch_entry *entry, const void *hash)
{
    return tree_get(txn, &batch_subscribers_tree,
                    KEY(*(const uint64_t *)hash, entry->feed, entry->sequence, entry->hash), NULL);
}

void delivery_purge_subscriber(struct txn *txn, const char *subscriber)
{
    remove_listed(txn, OWNED_BY_SUBSCRIBER, (struct owned){.subscriber = subscriber});
    uint64_t hash = subscriber_hash(subscriber);
    for (struct scan scan = scan_of(txn, &batch_subscribers_tree, KEY(hash)); scan_next(&scan);)
        purge_batches(txn, key_number(scan.row.key, 1), names_subscriber, &hash);
}

static uint64_t count_filtered_by(struct txn *txn, enum owned_kind kind, const char *subscriber)
{
    uint64_t count = 0;
    for (struct owned like = {kind, .subscriber = subscriber};
         (like.id = owned_next(txn, OWNED_BY_SUBSCRIBER, &like));)
        count++;
    return count;
}

bool delivery_has_room(struct txn *txn, const char *name, struct error *error)
{
    struct subscriber subscriber;
    if (!subscribers_get(txn, name, &subscriber) || subscriber.quotas[QUOTA_WEBHOOKS] == QUOTA_NONE)
        return true;
    uint64_t count = count_filtered_by(txn, OWNED_OUTPUT, name) + count_filtered_by(txn, OWNED_WEBHOOK, name);
    return subscriber_has_room(&subscriber, QUOTA_WEBHOOKS, count, error);
}
