#include "delivery/webhooks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "delivery/batch.h"
#include "delivery/format.h"
#include "delivery/outputs.h"
#include "delivery/purge.h"
#include "delivery/trees.h"
#include "items/event_log.h"

#include <inttypes.h>

static void address_layout(struct codec *codec, struct webhook_target *target)
{
    codec_string(codec, &target->url);
    codec_string(codec, &target->username);
    codec_string(codec, &target->password);
    codec_bool(codec, &target->trusted);
}

/* The rest of a target. */
static void options_layout(struct codec *codec, void *value)
{
    struct webhook_target *target = value;
    codec_bool(codec, &target->secret_url);
    codec_strings(codec, &target->headers, &target->header_count);
    codec_string(codec, &target->format);
    codec_string(codec, &target->template);
    codec_i64(codec, &target->every);
    codec_bool(codec, &target->paused);
    codec_string(codec, &target->body);
    CODEC_ENUM(codec, target->escape, CUSTOM_ESCAPES);
    codec_string(codec, &target->name);
}

static void gap_layout(struct codec *codec, struct webhook_gap *gap)
{
    codec_i64(codec, &gap->at);
    codec_u64(codec, &gap->events);
    codec_bool(codec, &gap->unreported);
}

static void refusals_layout(struct codec *codec, void *value)
{
    struct webhook_refusals *refusals = value;
    codec_u64(codec, &refusals->refused_to);
    codec_u64(codec, &refusals->probe);
    codec_u64(codec, &refusals->accepted);
    codec_bool(codec, &refusals->wants_events);
}

static void skip_layout(struct codec *codec, void *value)
{
    struct webhook_skip *skip = value;
    codec_i64(codec, &skip->at);
    codec_u64(codec, &skip->feed);
    codec_string(codec, &skip->key);
    codec_string(codec, &skip->error);
}

static void sequence_layout(struct codec *codec, void *value)
{
    codec_u64(codec, value);
}

void covered_edits_layout(struct codec *codec, void *value)
{
    struct covered_edits *covered = value;
    CODEC_ARRAY(codec, covered->sequences, covered->count, sequence_layout);
}

void registration_layout(struct codec *codec, void *value)
{
    struct registration *registration = value;
    codec_u64(codec, &registration->output);
    CODEC_ENUM(codec, registration->state, REGISTRATION_STATES);
    codec_string(codec, &registration->topic);
    codec_bytes(codec, &registration->secret);
    codec_i64(codec, &registration->duration);
    codec_i64(codec, &registration->expires_at);
    codec_bytes(codec, &registration->verify_token);
    codec_hash(codec, &registration->caller);
}

static void webhook_layout(struct codec *codec, void *value)
{
    struct webhook *webhook = value;
    codec_u64(codec, &webhook->id);
    codec_u64(codec, &webhook->token);
    codec_u64(codec, &webhook->version);
    codec_u64(codec, &webhook->seek_version);
    codec_i64(codec, &webhook->created_at);
    address_layout(codec, &webhook->target);
    codec_raw(codec, webhook->secret, sizeof webhook->secret);
    codec_part(codec, item_filter_layout, &webhook->filter);
    codec_u64(codec, &webhook->position);
    codec_hash(codec, &webhook->batch.number);
    codec_u64(codec, &webhook->batch.reached);
    codec_i64(codec, &webhook->batch.staged_at);
    gap_layout(codec, &webhook->gap);
    codec_u64(codec, &webhook->failures);
    codec_i64(codec, &webhook->last_attempt_at);
    codec_i64(codec, &webhook->last_success_at);
    codec_i64(codec, &webhook->failing_since);
    codec_i64(codec, &webhook->next_attempt_at);
    codec_i64(codec, &webhook->last_status);
    codec_string(codec, &webhook->last_error);
    codec_part(codec, options_layout, &webhook->target);
    codec_part(codec, registration_layout, &webhook->registration);
    codec_i64(codec, &webhook->digests_from);
    codec_raw(codec, webhook->old_secret, sizeof webhook->old_secret);
    codec_i64(codec, &webhook->old_secret_until);
    gap_layout(codec, &webhook->batch.gap);
    codec_u64(codec, &webhook->batch.most_events);
    CODEC_ENUM(codec, webhook->batch.truncation, TRUNCATIONS);
    codec_u64(codec, &(uint64_t){0}); /* unused */
    codec_bool(codec, &webhook->gone);
    codec_u64(codec, &webhook->skipped);
    codec_u64(codec, &webhook->known_pruned);
    codec_u64(codec, &webhook->url_version);
    codec_u64(codec, &webhook->changed_after);
    codec_part(codec, covered_edits_layout, &webhook->covered);
    codec_part(codec, refusals_layout, &webhook->batch.refusals);
    codec_part(codec, skip_layout, &webhook->last_skipped);
    codec_bool(codec, &webhook->minor_was_given);
}

bool webhooks_get(struct txn *txn, uint64_t id, struct webhook *webhook)
{
    return record_get(txn, &webhooks_tree, KEY(id), webhook_layout, webhook);
}

bool webhooks_next_or_registration(struct txn *txn, uint64_t after, struct webhook *webhook)
{
    struct row row;
    return after < UINT64_MAX && tree_seek(txn, &webhooks_tree, KEY(after + 1), 0, &row) &&
           record_decode(txn, row.value, webhook_layout, webhook);
}

bool webhooks_next(struct txn *txn, uint64_t after, struct webhook *webhook)
{
    for (; webhooks_next_or_registration(txn, after, webhook); after = webhook->id)
        if (!webhook->registration.output)
            return true;
    return false;
}

bool webhooks_find_named(struct txn *txn, uint64_t token, const char *name, struct webhook *webhook)
{
    uint64_t id =
        owned_next(txn, OWNED_BY_NAME, &(struct owned){OWNED_WEBHOOK, .token = token, .name = name});
    return id && webhooks_get(txn, id, webhook);
}

struct owned webhook_as_owned(const struct webhook *webhook)
{
    return (struct owned){OWNED_WEBHOOK, webhook->id, webhook->token, webhook->filter.subscriber,
                          webhook->target.name};
}

int64_t webhook_next_digest(const struct webhook *webhook, int64_t now)
{
    int64_t every = webhook->target.every, elapsed = GREATER(now - webhook->digests_from, 0);
    return webhook->digests_from + (elapsed / every + 1) * every;
}

struct webhook webhooks_create(struct txn *txn, uint64_t token)
{
    struct webhook webhook = {
        .id = ++txn_totals(txn)->last_webhook,
        .token = token,
        .created_at = txn_now(txn),
        .filter = ITEM_FILTER_NONE,
        .position = txn_totals(txn)->head,
    };
    txn_random(txn, webhook.secret, sizeof webhook.secret);
    return webhook;
}

void webhooks_put(struct txn *txn, const struct webhook *webhook)
{
    record_put(txn, &webhooks_tree, KEY(webhook->id), webhook_layout, webhook);
}

void webhooks_put_changed(struct txn *txn, struct webhook *webhook)
{
    webhook->version++;
    webhook->changed_after = txn_totals(txn)->head;
    webhooks_put(txn, webhook);
    txn_changed(txn, CHANGED_WEBHOOKS);
}

void webhooks_remove(struct txn *txn, struct webhook *webhook)
{
    webhook_drop_batch(txn, webhook);
    if (webhook->registration.output)
        tree_delete(txn, &registrations_tree, KEY(webhook->registration.output, webhook->id));
    else
        owned_mark(txn, webhook_as_owned(webhook), false);
    tree_delete(txn, &webhooks_tree, KEY(webhook->id));
    txn_changed(txn, CHANGED_WEBHOOKS);
}

void webhook_drop_batch(struct txn *txn, struct webhook *webhook)
{
    if (webhook->batch.number)
        batch_remove_through(txn, webhook->id, UINT64_MAX);
    webhook->batch = (struct webhook_batch){0};
    webhook->failures = 0;
    webhook->gone = false;
    webhook->failing_since = webhook->next_attempt_at = 0;
    webhook->last_error = "";
}

void webhook_renew_batch(struct txn *txn, struct webhook *webhook)
{
    if (batch_get(txn, webhook->id).count) {
        webhook->batch.number = 1 + txn_random_below(txn, UINT64_MAX);
    } else {
        webhook->position = GREATER(webhook->position, webhook->batch.reached);
        webhook_drop_batch(txn, webhook);
    }
}

/* Until its owner sets `minor`, a webhook has the default of whichever format it has. */
static void default_minor(struct webhook *webhook, const struct webhook_command *command)
{
    bool is_given = command->filter_rows & filter_row_bit("minor");
    webhook->minor_was_given = is_given || (command->id && webhook->minor_was_given);
    if (!webhook->minor_was_given)
        webhook->filter.skip_minor = format_of(webhook)->chat.size != 0;
}

static void command_layout(struct codec *codec, void *value)
{
    struct webhook_command *command = value;
    codec_u64(codec, &command->id);
    codec_bool(codec, &command->remove);
    codec_u64(codec, &command->token);
    codec_u64(codec, &command->parts);
    codec_u64(codec, &command->filter_rows);
    address_layout(codec, &command->target);
    codec_part(codec, options_layout, &command->target);
    codec_u64(codec, &command->position);
    codec_part(codec, item_filter_layout, &command->filter);
}

void webhook_target_change(struct webhook_target *target, const struct webhook_target *given, uint64_t parts)
{
    if (parts & WEBHOOK_URL) {
        /* Headers hold secrets that were meant for the old server. */
        if (target->header_count && !url_same_origin(target->url, given->url))
            target->header_count = 0;
        target->url = given->url;
        target->username = given->username;
        target->password = given->password;
        target->trusted = given->trusted;
        target->secret_url = false;
    }
    target->secret_url |= given->secret_url;
    if (parts & WEBHOOK_HEADERS) {
        target->headers = given->headers;
        target->header_count = given->header_count;
    }
    target->format = (parts & WEBHOOK_FORMAT ? given : target)->format;
    target->template = (parts & WEBHOOK_TEMPLATE ? given : target)->template;
    target->every = (parts & WEBHOOK_EVERY ? given : target)->every;
    target->paused = (parts & WEBHOOK_PAUSED ? given : target)->paused;
    target->body = (parts & WEBHOOK_BODY ? given : target)->body;
    target->escape = (parts & WEBHOOK_ESCAPE ? given : target)->escape;
    target->name = (parts & WEBHOOK_NAME ? given : target)->name;
}

static bool is_worded_otherwise(const struct webhook_target *a, const struct webhook_target *b)
{
    return !string_equal(a->format, b->format) || !string_equal(a->template, b->template) ||
           !string_equal(a->body, b->body) || a->escape != b->escape;
}

static void change_webhook(struct txn *txn, struct webhook *webhook, const struct webhook_command *command)
{
    struct webhook_target before = webhook->target, *target = &webhook->target;
    owned_mark(txn, webhook_as_owned(webhook), false);
    if (!command->id)
        webhook->token = command->token;
    webhook_target_change(target, &command->target, command->parts);
    item_filter_change(&webhook->filter, &command->filter, command->id ? command->filter_rows : UINT64_MAX);
    default_minor(webhook, command);
    if (!string_equal(target->url, before.url))
        webhook->url_version = webhook->version + 1;
    if (target->every != before.every)
        webhook->digests_from = txn_now(txn);
    if (is_worded_otherwise(target, &before) ||
        (webhook->batch.refusals.refused_to && !string_equal(target->url, before.url))) {
        /* What was refused before says nothing about these messages. */
        webhook->batch.refusals = (struct webhook_refusals){0};
        webhook->batch.most_events = 0;
        webhook_renew_batch(txn, webhook);
    }
    if (command->parts & WEBHOOK_POSITION) {
        webhook_drop_batch(txn, webhook);
        webhook->position = command->position;
        webhook->known_pruned = event_log_pruned(txn, true);
        webhook->seek_version = webhook->version + 1;
        webhook->gap = (struct webhook_gap){0};
        webhook->covered.count = 0;
    }
    if (command->parts & WEBHOOK_SECRET) {
        memcpy(webhook->old_secret, webhook->secret, sizeof webhook->secret);
        webhook->old_secret_until = txn_now(txn) + OLD_SECRET_KEPT;
        txn_random(txn, webhook->secret, sizeof webhook->secret);
    }
    webhook->next_attempt_at = 0;
    owned_mark(txn, webhook_as_owned(webhook), true);
    webhooks_put_changed(txn, webhook);
}

static void create_or_replace(struct txn *txn, struct webhook_command command, struct outcome *outcome)
{
    struct webhook webhook;
    if (webhooks_find_named(txn, command.token, command.target.name, &webhook)) {
        command.parts = ~(uint64_t)(WEBHOOK_POSITION | WEBHOOK_SECRET);
    } else if (delivery_has_room(txn, command.filter.subscriber, &outcome->error)) {
        webhook = webhooks_create(txn, command.token);
        outcome->number = 1;
    } else {
        return;
    }
    outcome->id = webhook.id;
    change_webhook(txn, &webhook, &command);
}

/* The request was checked against a snapshot, and another change may have come since. */
static bool may_change(struct txn *txn, const struct webhook *webhook, const struct webhook_command *command,
                       struct error *error)
{
    struct webhook namesake;
    if (webhooks_find_named(txn, webhook->token, command->target.name, &namesake) &&
        namesake.id != webhook->id)
        return error_set(error, ERROR_CONFLICT, "webhook %" PRIu64 " already has that `name`", namesake.id);
    struct webhook_target target = webhook->target;
    webhook_target_change(&target, &command->target, command->parts);
    return format_check_body(txn_arena(txn), &target, error);
}

static void apply_command(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct webhook_command *command = value;
    struct webhook webhook;
    outcome->id = command->id;
    if (!command->id)
        create_or_replace(txn, *command, outcome);
    else if (!webhooks_get(txn, command->id, &webhook))
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no webhook %" PRIu64, command->id);
    else if (command->remove)
        webhooks_remove(txn, &webhook);
    else if (may_change(txn, &webhook, command, &outcome->error))
        change_webhook(txn, &webhook, command);
}

const struct command_type webhook_command_type = {sizeof(struct webhook_command), command_layout,
                                                  apply_command};

void webhooks_verify(struct verifier *verifier)
{
    const struct totals *totals = txn_totals(verifier->txn);
    uint64_t entries = 0;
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
            batch_verify(verifier, id, &entries);
        if (!webhook.registration.output) {
            owned_verify(verifier, webhook_as_owned(&webhook));
            continue;
        }
        verify_row(verifier, &registrations_tree, KEY(webhook.registration.output, id), "registration", id);
        if (!tree_get(verifier->txn, &outputs_tree, KEY(webhook.registration.output), NULL))
            verify_fault(verifier, "registration %" PRIu64 " is of an output that does not exist", id);
    }
    batches_verify(verifier, entries);
    for (struct output output = {0}; outputs_next(verifier->txn, output.id, &output);)
        owned_verify(verifier, output_as_owned(&output));
    VERIFY_NO_STRAYS(verifier, &registrations_tree, &owned_tree);
}
