#include "delivery/purge.h"

#include "catalog/subscriptions.h"
#include "delivery/batch.h"
#include "delivery/headlines.h"
#include "delivery/outputs.h"
#include "items/fields.h"

void delivery_purge_token(struct txn *txn, uint64_t token)
{
    for (struct output output = {0}; outputs_next(txn, output.id, &output);)
        if (output.token == token)
            outputs_remove(txn, output.id);
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);)
        if (webhook.token == token)
            webhooks_remove(txn, &webhook);
}

static void purge_batches(struct txn *txn, batch_predicate *goes, const void *context)
{
    for (struct webhook webhook = {0}; webhooks_next_or_lease(txn, webhook.id, &webhook);) {
        if (!webhook.batch.number)
            continue;
        bool was_whole = batch_get_whole_body(txn, webhook.id, NULL);
        batch_split_whole_body(txn, webhook.id);
        if (batch_remove_if(txn, webhook.id, goes, context) || was_whole) {
            webhook_renew_batch(txn, &webhook);
            webhooks_put_changed(txn, &webhook);
        }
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
    if (batches_may_hold_feed(txn, feed))
        purge_batches(txn, is_of_feed, &feed);
}

static bool names_subscriber(struct txn *txn, const struct batch_entry *entry, const void *subscriber)
{
    struct stored_value event = {batch_entry_json(txn, entry)};
    return string_equal(stored_text(txn_arena(txn), stored_member(event, "subscriber")), subscriber);
}

void delivery_purge_subscriber(struct txn *txn, const char *subscriber)
{
    for (struct output output = {0}; outputs_next(txn, output.id, &output);)
        if (string_equal(output.filter.subscriber, subscriber))
            outputs_remove(txn, output.id);
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);)
        if (string_equal(webhook.filter.subscriber, subscriber))
            webhooks_remove(txn, &webhook);
    purge_batches(txn, names_subscriber, subscriber);
}

bool delivery_has_room(struct txn *txn, const char *name, struct error *error)
{
    struct subscriber subscriber;
    if (!subscribers_get(txn, name, &subscriber) || subscriber.quotas[QUOTA_WEBHOOKS] == QUOTA_NONE)
        return true;
    uint64_t count = 0;
    for (struct output output = {0}; outputs_next(txn, output.id, &output);)
        count += string_equal(output.filter.subscriber, name);
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);)
        count += string_equal(webhook.filter.subscriber, name);
    return subscriber_has_room(&subscriber, QUOTA_WEBHOOKS, count, error);
}
