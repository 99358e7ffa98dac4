#include "storage/internal.h"

#include "base/clock.h"
#include "base/memory.h"

/* What stands before a command's own fields. */
struct envelope {
    uint64_t rules;
    uint64_t number; /* of its type in the schema */
    int64_t now;
    unsigned char seed[SEED_SIZE];
    struct bytes author;
};

static void envelope_layout(struct codec *codec, void *value)
{
    struct envelope *envelope = value;
    codec_u64(codec, &envelope->rules);
    codec_u64(codec, &envelope->number);
    codec_i64(codec, &envelope->now);
    codec_raw(codec, envelope->seed, sizeof envelope->seed);
    codec_bytes(codec, &envelope->author);
}

void command_encode(const struct store *store, struct buffer *out, const struct command_type *type,
                    const void *command, struct bytes author)
{
    struct envelope envelope = {.rules = RULES_VERSION,
                                .number = schema_command_number(store->environment.schema, type),
                                .now = clock_now(),
                                .author = author};
    crypto_random(envelope.seed, sizeof envelope.seed);
    codec_write(out, envelope_layout, &envelope);
    codec_write(out, type->layout, command);
}

uint64_t command_rules(struct bytes encoded)
{
    struct envelope envelope;
    codec_read(encoded, NULL, envelope_layout, &envelope);
    return envelope.rules;
}

void command_apply(struct txn *txn, struct bytes encoded, struct outcome *outcome)
{
    struct codec codec = {.in = encoded, .arena = &txn->arena};
    struct envelope envelope;
    envelope_layout(&codec, &envelope);
    const struct command_type *type = schema_command(txn->environment->schema, envelope.number);
    if (envelope.rules > RULES_VERSION || !type) {
        txn_set_failure(txn, FAILURE_TOO_NEW, "stream");
        return;
    }

    /* A command of earlier rules gets here only if it stands behind one of these rules in the stream. The
     * earlier nodes halted there, so none has applied it. */
    if (txn->duplicate || envelope.rules < RULES_VERSION) {
        error_set(&outcome->error, ERROR_UNAVAILABLE, "the write reached the cluster too late; try again");
        return;
    }
    void *command = arena_zeroed(&txn->arena, 1, type->size);
    type->layout(&codec, command);

    txn->now = envelope.now;
    memcpy(txn->random.seed, envelope.seed, sizeof envelope.seed);
    txn->random.draws = 0;
    if (codec.damaged)
        txn_fail(txn, "a command");
    else if (!envelope.author.size ||
             txn->environment->schema->authorize(txn, envelope.author, &outcome->error))
        type->apply(txn, command, outcome);
    arena_reset(&txn->arena);
}
