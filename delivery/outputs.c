#include "delivery/outputs.h"

#include "delivery/purge.h"
#include "delivery/trees.h"

#include <inttypes.h>

struct output_totals {
    uint64_t last_id;
    uint64_t origin;
};

static void totals_layout(struct codec *codec, void *value)
{
    struct output_totals *totals = value;
    codec_u64(codec, &totals->last_id);
    codec_hash(codec, &totals->origin);
}

static const struct meta_record totals_record = {"outputs", sizeof(struct output_totals), totals_layout,
                                                 false};

static void output_layout(struct codec *codec, void *value)
{
    struct output *output = value;
    codec_u64(codec, &output->id);
    codec_u64(codec, &output->token);
    codec_i64(codec, &output->created_at);
    codec_i64(codec, &output->changed_at);
    codec_raw(codec, output->secret, sizeof output->secret);
    codec_string(codec, &output->title);
    codec_part(codec, item_filter_layout, &output->filter);
    codec_string(codec, &output->name);
}

bool outputs_get(struct txn *txn, uint64_t id, struct output *output)
{
    return record_get(txn, &outputs_tree, KEY(id), output_layout, output);
}

bool outputs_next(struct txn *txn, uint64_t after, struct output *output)
{
    struct row row;
    return after < UINT64_MAX && tree_seek(txn, &outputs_tree, KEY(after + 1), 0, &row) &&
           record_decode(txn, row.value, output_layout, output);
}

bool outputs_next_registration(struct txn *txn, uint64_t output, uint64_t after, struct webhook *registration)
{
    struct row row;
    return tree_seek(txn, &registrations_tree, KEY(output, after + 1), sizeof output, &row) &&
           webhooks_get(txn, key_number(row.key, 1), registration);
}

uint64_t outputs_origin(struct txn *txn)
{
    return ((const struct output_totals *)meta_get(txn, &totals_record))->origin;
}

struct owned output_as_owned(const struct output *output)
{
    return (struct owned){OWNED_OUTPUT, output->id, output->token, output->filter.subscriber, output->name};
}

void outputs_remove(struct txn *txn, const struct output *output)
{
    for (struct webhook registration = {0};
         outputs_next_registration(txn, output->id, registration.id, &registration);)
        webhooks_remove(txn, &registration);
    owned_mark(txn, output_as_owned(output), false);
    tree_delete(txn, &outputs_tree, KEY(output->id));
}

static void command_layout(struct codec *codec, void *value)
{
    struct output_command *command = value;
    codec_u64(codec, &command->id);
    codec_bool(codec, &command->remove);
    codec_u64(codec, &command->token);
    codec_string(codec, &command->title);
    codec_u64(codec, &command->filter_rows);
    codec_part(codec, item_filter_layout, &command->filter);
    codec_bool(codec, &command->has_name);
    codec_string(codec, &command->name);
}

static struct output create_output(struct txn *txn, uint64_t token)
{
    struct output_totals totals = *(const struct output_totals *)meta_get(txn, &totals_record);
    if (!totals.last_id++)
        totals.origin = txn_random_below(txn, UINT64_MAX);
    meta_set(txn, &totals_record, &totals);
    struct output output = {
        .id = totals.last_id, .token = token, .created_at = txn_now(txn), .filter = ITEM_FILTER_NONE};
    txn_random(txn, output.secret, sizeof output.secret);
    return output;
}

/* A batch that waits may hold what the new filter keeps out, so it is collected again. */
static void refilter_registrations(struct txn *txn, const struct output *output)
{
    for (struct webhook registration = {0};
         outputs_next_registration(txn, output->id, registration.id, &registration);) {
        if (registration.registration.state != REGISTRATION_ACTIVE)
            continue;
        registration.filter = output->filter;
        webhook_drop_batch(txn, &registration);
        webhooks_put_changed(txn, &registration);
    }
}

/* 0 if there is none. */
static uint64_t id_of_name(struct txn *txn, uint64_t token, const char *name)
{
    return owned_next(txn, OWNED_BY_NAME, &(struct owned){OWNED_OUTPUT, .token = token, .name = name});
}

static bool find_or_create(struct txn *txn, const struct output_command *command, struct output *output,
                           struct outcome *outcome)
{
    uint64_t id = command->id ? command->id : id_of_name(txn, command->token, command->name);
    if (!id) {
        if (!delivery_has_room(txn, command->filter.subscriber, &outcome->error))
            return false;
        *output = create_output(txn, command->token);
        outcome->number = 1;
        return true;
    }
    if (!outputs_get(txn, id, output))
        return error_set(&outcome->error, ERROR_NOT_FOUND, "there is no output %" PRIu64, id);
    uint64_t namesake = id_of_name(txn, output->token, command->name);
    return !namesake || namesake == id ||
           error_set(&outcome->error, ERROR_CONFLICT, "output %" PRIu64 " already has that `name`", namesake);
}

static void apply_command(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct output_command *command = value;
    struct output output;
    if (!find_or_create(txn, command, &output, outcome))
        return;
    outcome->id = output.id;
    if (command->remove) {
        outputs_remove(txn, &output);
        return;
    }
    owned_mark(txn, output_as_owned(&output), false);
    output.changed_at = txn_now(txn);
    if (!command->id)
        output.token = command->token;
    if (*command->title)
        output.title = command->title;
    if (command->has_name)
        output.name = command->name;
    item_filter_change(&output.filter, &command->filter, command->id ? command->filter_rows : UINT64_MAX);
    owned_mark(txn, output_as_owned(&output), true);
    record_put(txn, &outputs_tree, KEY(output.id), output_layout, &output);
    if (command->filter_rows || !command->id)
        refilter_registrations(txn, &output);
}

const struct command_type output_command_type = {sizeof(struct output_command), command_layout,
                                                 apply_command};
