/* Subscribers: their records, and the command that changes one. */
#include "base/crypto.h"
#include "catalog/feeds.h"
#include "catalog/notice.h"
#include "catalog/subscription_index.h"
#include "catalog/sweep.h"
#include "catalog/tokens.h"
#include "catalog/trees.h"

#include <inttypes.h>

const char *const tier_names[TIERS] = {[TIER_FREE] = "free", [TIER_PRO] = "pro", [TIER_TEAM] = "team"};

const char *const quota_names[QUOTAS] = {
    [QUOTA_SUBSCRIPTIONS] = "max_subscriptions",
    [QUOTA_BOOSTS] = "max_boosts",
    [QUOTA_WEBHOOKS] = "max_webhooks",
};

uint64_t subscriber_hash(const char *name)
{
    struct digest digest = crypto_sha256(bytes_of(name));
    uint64_t hash = digest_word(&digest, 0);
    return hash ? hash : 1;
}

/* Stored as one more, which makes QUOTA_NONE the zero that an absent field reads as. */
static void quota_layout(struct codec *codec, uint64_t *quota)
{
    uint64_t stored = codec->out ? *quota + 1 : 0;
    codec_u64(codec, &stored);
    if (!codec->out)
        *quota = stored - 1;
}

void subscriber_layout(struct codec *codec, void *value)
{
    struct subscriber *subscriber = value;
    codec_string(codec, &subscriber->name);
    CODEC_ENUM(codec, subscriber->tier, TIERS);
    codec_bool(codec, &subscriber->active);
    codec_i64(codec, &subscriber->created_at);
    codec_u64(codec, &subscriber->subscriptions);
    codec_u64(codec, &subscriber->boosts);
    for (size_t quota = 0; quota < QUOTAS; quota++)
        quota_layout(codec, &subscriber->quotas[quota]);
}

bool subscribers_get(struct txn *txn, const char *name, struct subscriber *subscriber)
{
    return record_get(txn, &subscribers_tree, KEY(subscriber_hash(name)), subscriber_layout, subscriber);
}

bool subscribers_next(struct txn *txn, uint64_t *position, struct subscriber *subscriber)
{
    struct row row;
    if (*position == UINT64_MAX || !tree_seek(txn, &subscribers_tree, KEY(*position + 1), 0, &row))
        return false;
    *position = key_number(row.key, 0);
    return record_decode(txn, row.value, subscriber_layout, subscriber);
}

bool subscriber_has_room(const struct subscriber *subscriber, enum quota quota, uint64_t used,
                         struct error *error)
{
    static const char *const things[QUOTAS] = {"subscriptions", "boosted subscriptions",
                                               "webhooks and outputs"};
    return used < subscriber->quotas[quota] ||
           error_set(error, ERROR_LIMIT_REACHED,
                     "this subscriber's limit on %s is %" PRIu64 " (%s), and has been reached", things[quota],
                     subscriber->quotas[quota], quota_names[quota]);
}

static struct subscriber new_subscriber(struct txn *txn, const char *name)
{
    return (struct subscriber){name, TIER_FREE, true, txn_now(txn),
                               .quotas = {QUOTA_NONE, QUOTA_NONE, QUOTA_NONE}};
}

static bool is_counted(const struct subscriber *subscriber)
{
    return subscriber->quotas[QUOTA_SUBSCRIPTIONS] != QUOTA_NONE ||
           subscriber->quotas[QUOTA_BOOSTS] != QUOTA_NONE;
}

static void count(struct subscriber *subscriber, const struct subscription *subscription, bool present)
{
    uint64_t step = present ? 1 : UINT64_MAX;
    subscriber->subscriptions += step;
    subscriber->boosts += subscription->boost ? step : 0;
}

void subscribers_count(struct txn *txn, const struct subscription *subscription, bool present)
{
    if (subscription->tentative)
        return;
    struct subscriber subscriber = new_subscriber(txn, subscription->subscriber);
    bool known = subscribers_get(txn, subscriber.name, &subscriber);
    if (is_counted(&subscriber))
        count(&subscriber, subscription, present);
    if (is_counted(&subscriber) || (!known && present))
        record_put(txn, &subscribers_tree, KEY(subscriber_hash(subscriber.name)), subscriber_layout,
                   &subscriber);
}

bool subscribers_drop_tentative(struct txn *txn, const char *name)
{
    struct scan scan = scan_of(txn, &tentative_list_tree, KEY(subscriber_hash(name)));
    struct subscription subscription;
    struct feed feed;
    if (!scan_next(&scan) || !subscription_load(txn, key_number(scan.row.key, 1), &subscription, &feed))
        return false;
    subscription_detach(txn, &feed, &subscription);
    notice_send(txn, &(struct notice){NOTICE_SUBSCRIPTION, .feed = feed.id, .subscription = subscription.id,
                                      .error = &(struct error){ERROR_CONFLICT, PURGED_MEANWHILE}});
    feeds_reconcile(txn, &feed);
    return true;
}

static void set_quotas(struct txn *txn, struct subscriber *subscriber,
                       const struct subscriber_command *command)
{
    bool was_counted = is_counted(subscriber);
    for (size_t quota = 0; quota < QUOTAS; quota++)
        if (command->has_quota[quota])
            subscriber->quotas[quota] = command->quotas[quota];
    if (was_counted || !is_counted(subscriber))
        return;
    subscriber->subscriptions = subscriber->boosts = 0;
    for (struct subscription each = {0}; subscriptions_next(txn, subscriber->name, each.id, &each);)
        count(subscriber, &each, true);
}

static void subscriber_command_layout(struct codec *codec, void *value)
{
    struct subscriber_command *command = value;
    codec_string(codec, &command->name);
    codec_bool(codec, &command->has_tier);
    CODEC_ENUM(codec, command->tier, TIERS);
    codec_bool(codec, &command->has_active);
    codec_bool(codec, &command->active);
    for (size_t quota = 0; quota < QUOTAS; quota++) {
        codec_bool(codec, &command->has_quota[quota]);
        quota_layout(codec, &command->quotas[quota]);
    }
    codec_bool(codec, &command->remove);
}

static void subscriber_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct subscriber_command *command = value;
    struct bytes key = KEY(subscriber_hash(command->name));
    struct subscriber subscriber = new_subscriber(txn, command->name);
    outcome->number = !subscribers_get(txn, command->name, &subscriber);

    bool had_tokens = command->remove && tokens_remove_bound_to(txn, command->name);
    if (command->remove && outcome->number && !had_tokens) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no subscriber %s", command->name);
    } else if (command->remove) {
        tree_delete(txn, &subscribers_tree, key);
        sweep_end_subscriptions(txn, command->name);
    } else {
        struct subscriber before = subscriber;
        subscriber.tier = command->has_tier ? command->tier : subscriber.tier;
        subscriber.active = command->has_active ? command->active : subscriber.active;
        set_quotas(txn, &subscriber, command);
        record_update(txn, &subscribers_tree, key, subscriber_layout, &subscriber);
        if (subscriber.tier != before.tier || subscriber.active != before.active)
            sweep_recount_subscriber(txn, command->name);
    }
}

const struct command_type subscriber_command_type = {sizeof(struct subscriber_command),
                                                     subscriber_command_layout, subscriber_apply};
