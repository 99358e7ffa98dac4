#include "delivery/webhooks.h"

#include "base/memory.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "delivery/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

static void webhook_layout(struct codec *codec, void *value)
{
    struct webhook *webhook = value;
    codec_u64(codec, &webhook->id);
    codec_u64(codec, &webhook->token);
    codec_u64(codec, &webhook->version);
    codec_u64(codec, &webhook->seek_version);
    codec_i64(codec, &webhook->created_at);
    codec_string(codec, &webhook->url);
    codec_string(codec, &webhook->username);
    codec_string(codec, &webhook->password);
    codec_bool(codec, &webhook->trusted);
    codec_raw(codec, webhook->secret, sizeof webhook->secret);
    codec_part(codec, item_filter_layout, &webhook->filter);
    codec_u64(codec, &webhook->position);
    codec_hash(codec, &webhook->batch.number);
    codec_u64(codec, &webhook->batch.reached);
    codec_i64(codec, &webhook->batch.staged_at);
    codec_i64(codec, &webhook->gap.at);
    codec_u64(codec, &webhook->gap.events);
    codec_bool(codec, &webhook->gap.unreported);
    codec_u64(codec, &webhook->failures);
    codec_i64(codec, &webhook->last_attempt_at);
    codec_i64(codec, &webhook->last_success_at);
    codec_i64(codec, &webhook->failing_since);
    codec_i64(codec, &webhook->next_attempt_at);
    codec_i64(codec, &webhook->last_status);
    codec_string(codec, &webhook->last_error);
}

bool webhooks_get(struct txn *txn, uint64_t id, struct webhook *webhook)
{
    return record_get(txn, &webhooks_tree, KEY(id), webhook_layout, webhook);
}

bool webhooks_next(struct txn *txn, uint64_t after, struct webhook *webhook)
{
    struct row row;
    return after < UINT64_MAX && tree_seek(txn, &webhooks_tree, KEY(after + 1), 0, &row) &&
           record_decode(txn, row.value, webhook_layout, webhook);
}

struct bytes webhooks_body(struct txn *txn, uint64_t id)
{
    struct bytes body = BYTES("");
    if (!tree_get(txn, &webhook_batches_tree, KEY(id), &body))
        txn_fail(txn, "a webhook's batch is missing");
    return body;
}

static bool get_or_refuse(struct txn *txn, uint64_t id, struct webhook *webhook, struct outcome *outcome)
{
    return webhooks_get(txn, id, webhook) ||
           error_set(&outcome->error, ERROR_NOT_FOUND, "there is no webhook %" PRIu64, id);
}

static void drop_batch(struct txn *txn, struct webhook *webhook)
{
    if (webhook->batch.number)
        tree_delete(txn, &webhook_batches_tree, KEY(webhook->id));
    webhook->batch = (struct webhook_batch){0};
    webhook->failures = 0;
    webhook->failing_since = webhook->next_attempt_at = 0;
    webhook->last_error = "";
}

static void remove_webhook(struct txn *txn, struct webhook *webhook)
{
    drop_batch(txn, webhook);
    tree_delete(txn, &webhooks_tree, KEY(webhook->id));
    txn_changed(txn, CHANGED_WEBHOOKS);
}

void webhooks_remove_of_token(struct txn *txn, uint64_t token)
{
    for (struct webhook webhook = {0}; webhooks_next(txn, webhook.id, &webhook);)
        if (webhook.token == token)
            remove_webhook(txn, &webhook);
}

static void webhook_command_layout(struct codec *codec, void *value)
{
    struct webhook_command *command = value;
    codec_u64(codec, &command->id);
    codec_bool(codec, &command->remove);
    codec_u64(codec, &command->token);
    codec_u64(codec, &command->parts);
    codec_string(codec, &command->url);
    codec_string(codec, &command->username);
    codec_string(codec, &command->password);
    codec_bool(codec, &command->trusted);
    codec_u64(codec, &command->position);
    codec_part(codec, item_filter_layout, &command->filter);
    codec_u64(codec, &command->filter_rows);
}

static struct webhook new_webhook(struct txn *txn, uint64_t token)
{
    struct webhook webhook = {
        .id = ++txn_totals(txn)->last_webhook,
        .token = token,
        .created_at = txn_now(txn),
        .position = txn_totals(txn)->head,
    };
    txn_random(txn, webhook.secret, sizeof webhook.secret);
    return webhook;
}

static void apply_webhook(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct webhook_command *command = value;
    struct webhook webhook;
    if (!command->id)
        webhook = new_webhook(txn, command->token);
    else if (!get_or_refuse(txn, command->id, &webhook, outcome))
        return;
    outcome->id = webhook.id;
    if (command->remove) {
        remove_webhook(txn, &webhook);
        return;
    }

    webhook.version++;
    if (command->parts & WEBHOOK_URL) {
        webhook.url = command->url;
        webhook.username = command->username;
        webhook.password = command->password;
        webhook.trusted = command->trusted;
    }
    if (command->parts & WEBHOOK_POSITION) {
        drop_batch(txn, &webhook);
        webhook.position = command->position;
        webhook.seek_version = webhook.version;
        webhook.gap = (struct webhook_gap){0};
    }
    item_filter_change(&webhook.filter, &command->filter, command->id ? command->filter_rows : UINT64_MAX);
    webhook.next_attempt_at = 0;
    record_put(txn, &webhooks_tree, KEY(webhook.id), webhook_layout, &webhook);
    txn_changed(txn, CHANGED_WEBHOOKS);
}

const struct command_type webhook_command_type = {sizeof(struct webhook_command), webhook_command_layout,
                                                  apply_webhook};

static void delivery_command_layout(struct codec *codec, void *value)
{
    struct delivery_command *command = value;
    codec_u64(codec, &command->webhook);
    codec_u64(codec, &command->version);
    codec_u64(codec, &command->position);
    codec_hash(codec, &command->batch);
    CODEC_ENUM(codec, command->step, DELIVERY_STEPS);
    codec_u64(codec, &command->reached);
    codec_bytes(codec, &command->body);
    codec_i64(codec, &command->status);
    codec_string(codec, &command->error);
    codec_i64(codec, &command->pause);
}

static void advance(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    (void)txn;
    webhook->position = GREATER(webhook->position, command->reached);
}

static void overtake(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    advance(txn, webhook, command);
    uint64_t pruned = txn_totals(txn)->pruned, unreported = webhook->gap.unreported ? webhook->gap.events : 0;
    if (pruned > webhook->position) {
        webhook->gap = (struct webhook_gap){txn_now(txn), unreported + pruned - webhook->position, true};
        webhook->position = pruned;
    }
}

static void stage(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    uint64_t number = 1 + txn_random_below(txn, UINT64_MAX);
    webhook->batch = (struct webhook_batch){number, command->reached, txn_now(txn)};
    webhook->gap.unreported = false;
    tree_put(txn, &webhook_batches_tree, KEY(webhook->id), command->body);
}

static void acknowledge(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    webhook->position = webhook->batch.reached;
    webhook->last_attempt_at = webhook->last_success_at = txn_now(txn);
    webhook->last_status = command->status;
    drop_batch(txn, webhook);
}

static void fail(struct txn *txn, struct webhook *webhook, const struct delivery_command *command)
{
    webhook->last_attempt_at = txn_now(txn);
    webhook->next_attempt_at = txn_now(txn) + command->pause;
    webhook->last_status = command->status;
    webhook->last_error = command->error;
    if (!webhook->failures++)
        webhook->failing_since = txn_now(txn);
}

static const struct {
    void (*take)(struct txn *txn, struct webhook *webhook, const struct delivery_command *command);
    bool has_batch;
    bool outlives_changes; /* it still counts if the owner has changed the webhook meanwhile */
} steps[DELIVERY_STEPS] = {
    [DELIVERY_ADVANCED] = {advance, false, false}, [DELIVERY_OVERTAKEN] = {overtake, false, false},
    [DELIVERY_STAGED] = {stage, false, false},     [DELIVERY_ACKNOWLEDGED] = {acknowledge, true, true},
    [DELIVERY_FAILED] = {fail, true, false},
};

static void apply_delivery(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct delivery_command *command = value;
    struct webhook webhook;
    if (!get_or_refuse(txn, command->webhook, &webhook, outcome))
        return;
    /* In a cluster, a step of the node that had the webhook before may come after those of the one that has
     * it. */
    bool unchanged = webhook.version == command->version && webhook.position == command->position;
    if (webhook.batch.number != command->batch || steps[command->step].has_batch != (command->batch != 0) ||
        (!unchanged && !steps[command->step].outlives_changes)) {
        error_set(&outcome->error, ERROR_CONFLICT, "webhook %" PRIu64 " has changed", webhook.id);
        return;
    }
    steps[command->step].take(txn, &webhook, command);
    record_put(txn, &webhooks_tree, KEY(webhook.id), webhook_layout, &webhook);
}

const struct command_type delivery_command_type = {sizeof(struct delivery_command), delivery_command_layout,
                                                   apply_delivery};

void webhooks_verify(struct verifier *verifier)
{
    const struct totals *totals = txn_totals(verifier->txn);
    for (struct scan scan = scan_of(verifier->txn, &webhooks_tree, NO_KEY); verify_next(&scan);) {
        uint64_t id = key_number(scan.row.key, 0);
        struct webhook webhook;
        if (!record_decode(verifier->txn, scan.row.value, webhook_layout, &webhook))
            return;
        if (webhook.id != id || id > totals->last_webhook)
            verify_fault(verifier, "webhook %" PRIu64 " has an id that it was not given", id);
        if (GREATER(webhook.position, webhook.batch.reached) > totals->head)
            verify_fault(verifier, "webhook %" PRIu64 " is past the log's end", id);
        if (webhook.batch.number)
            verify_row(verifier, &webhook_batches_tree, KEY(id), "webhook", id);
    }
    VERIFY_NO_STRAYS(verifier, &webhook_batches_tree);
}
