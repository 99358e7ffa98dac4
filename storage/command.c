#include "storage/internal.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

/* Raise it when a command would be applied differently: in a cluster, a node must not apply what a later
 * release wrote. */
#define RULES_VERSION 1

/* Each command's number is its place here: add at the end. */
#define COMMANDS(X)                                                                                          \
    X(start)                                                                                                 \
    X(chore)                                                                                                 \
    X(prune)                                                                                                 \
    X(subscribe)                                                                                             \
    X(subscription)                                                                                          \
    X(subscriber)                                                                                            \
    X(domain)                                                                                                \
    X(refresh)                                                                                               \
    X(polled)                                                                                                \
    X(push)                                                                                                  \
    X(lease)                                                                                                 \
    X(hub_override)                                                                                          \
    X(token)                                                                                                 \
    X(webhook)                                                                                               \
    X(delivery)                                                                                              \
    X(advance)                                                                                               \
    X(piece)                                                                                                 \
    X(assemble)

#define DECLARE(name) extern const struct command_type name##_command_type;
#define ADDRESS(name) &name##_command_type,
COMMANDS(DECLARE) /* NOLINT(readability-redundant-declaration): core/ sees few of their headers */
static const struct command_type *const types[] = {COMMANDS(ADDRESS)};

struct envelope {
    uint64_t rules;
    uint64_t number;
    int64_t now;
    unsigned char seed[SEED_SIZE];
};

static void envelope_layout(struct codec *codec, void *value)
{
    struct envelope *envelope = value;
    codec_u64(codec, &envelope->rules);
    codec_u64(codec, &envelope->number);
    codec_i64(codec, &envelope->now);
    codec_raw(codec, envelope->seed, sizeof envelope->seed);
}

void command_encode(struct buffer *out, const struct command_type *type, const void *command)
{
    struct envelope envelope = {.rules = RULES_VERSION, .now = clock_now()};
    while (types[envelope.number] != type)
        if (++envelope.number == COUNT_OF(types))
            abort();
    crypto_random(envelope.seed, sizeof envelope.seed);
    codec_write(out, envelope_layout, &envelope);
    codec_write(out, type->layout, command);
}

void command_apply(struct txn *txn, struct bytes encoded, struct outcome *outcome)
{
    struct codec codec = {.in = encoded, .arena = &txn->arena};
    struct envelope envelope;
    envelope_layout(&codec, &envelope);
    if (envelope.rules > RULES_VERSION || envelope.number >= COUNT_OF(types)) {
        txn_note_failure(txn, FAILURE_TOO_NEW, "stream");
        return;
    }
    const struct command_type *type = types[envelope.number];
    if (txn->repeating && type != &advance_command_type) {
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
    else
        type->apply(txn, command, outcome);
    arena_reset(&txn->arena);
}
