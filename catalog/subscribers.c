/* Subscribers: their records, and the command that changes one. */
#include "base/crypto.h"
#include "catalog/subscription_index.h"
#include "catalog/sweep.h"
#include "catalog/trees.h"

const char *const tier_names[TIERS] = {[TIER_FREE] = "free", [TIER_PRO] = "pro", [TIER_TEAM] = "team"};

uint64_t subscriber_hash(const char *name)
{
    struct digest digest = crypto_sha256(bytes_of(name));
    uint64_t hash = digest_word(&digest, 0);
    return hash ? hash : 1;
}

void subscriber_layout(struct codec *codec, void *value)
{
    struct subscriber *subscriber = value;
    codec_string(codec, &subscriber->name);
    CODEC_ENUM(codec, subscriber->tier, TIERS);
    codec_bool(codec, &subscriber->active);
    codec_i64(codec, &subscriber->created_at);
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

static void subscriber_command_layout(struct codec *codec, void *value)
{
    struct subscriber_command *command = value;
    codec_string(codec, &command->name);
    codec_bool(codec, &command->has_tier);
    CODEC_ENUM(codec, command->tier, TIERS);
    codec_bool(codec, &command->has_active);
    codec_bool(codec, &command->active);
    codec_bool(codec, &command->remove);
}

static void subscriber_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct subscriber_command *command = value;
    struct bytes key = KEY(subscriber_hash(command->name));
    struct subscriber subscriber = {command->name, TIER_FREE, true, txn_now(txn)};
    outcome->number = !subscribers_get(txn, command->name, &subscriber);

    if (command->remove && outcome->number) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no subscriber %s", command->name);
    } else if (command->remove) {
        tree_delete(txn, &subscribers_tree, key);
        sweep_end_subscriptions(txn, command->name);
    } else {
        subscriber.tier = command->has_tier ? command->tier : subscriber.tier;
        subscriber.active = command->has_active ? command->active : subscriber.active;
        if (record_update(txn, &subscribers_tree, key, subscriber_layout, &subscriber))
            sweep_recount_subscriber(txn, command->name);
    }
}

const struct command_type subscriber_command_type = {sizeof(struct subscriber_command),
                                                     subscriber_command_layout, subscriber_apply};
