#include "subscriber/verification.h"

#include "base/memory.h"
#include "subscriber/commands.h"
#include "subscriber/internal.h"
#include "subscriber/lease_store.h"

static const struct {
    const char *name;
    enum lease_event_kind kind;
    bool challenged;
} modes[] = {
    {"subscribe", LEASE_ON_SUBSCRIBE, true},
    {"unsubscribe", LEASE_ON_UNSUBSCRIBE, true},
    {"denied", LEASE_ON_DENIAL, false},
};

static bool read_event(struct arena *arena, const struct verification *verification,
                       struct lease_event *event, struct error *error)
{
    size_t mode = 0;
    while (mode < COUNT_OF(modes) && !bytes_equal(verification->mode, bytes_of(modes[mode].name)))
        mode++;
    if (mode == COUNT_OF(modes))
        return error_set(error, ERROR_NOT_FOUND, "hub.mode must be subscribe, unsubscribe or denied");
    if (modes[mode].challenged && !verification->challenge.size)
        return error_set(error, ERROR_NOT_FOUND, "hub.challenge is missing");

    event->kind = modes[mode].kind;
    event->topic = arena_string(arena, verification->topic);
    event->text = verification->reason;
    /* A length that makes no sense is as good as none. */
    if (!bytes_to_number(bytes_trim(verification->lease_seconds), &event->seconds))
        event->seconds = 0;
    return strlen(event->topic) == verification->topic.size ||
           error_set(error, ERROR_NOT_FOUND, "hub.topic is no URL");
}

/* The command checks all this again. Checking here too keeps strangers' requests away from the writer. */
static bool prepare(struct txn *txn, struct arena *arena, const struct verification *verification,
                    struct lease_command *command, struct error *error)
{
    struct lease lease;
    if (!leases_find(txn, verification->token, &lease))
        return txn_is_sound(txn, error) && error_set(error, ERROR_NOT_FOUND, "there is no such subscription");
    command->lease = lease.id;
    return read_event(arena, verification, &command->event, error) &&
           (lease_expects(&lease, &command->event) ||
            error_set(error, ERROR_NOT_FOUND, "that topic and mode are not wanted"));
}

void verification_receive(const struct websub *websub, const struct verification *verification,
                          command_done *done, void *context)
{
    struct arena arena = {0};
    struct lease_command command = {0};
    struct outcome refusal = {0};
    struct txn *txn = store_read(websub->options.store);
    bool wanted = prepare(txn, &arena, verification, &command, &refusal.error);
    txn_end(txn);

    if (wanted)
        STORE_SUBMIT_FOR(websub->options.store, verification->owner, lease, &command, done, context);
    else
        done(context, &refusal);
    arena_free(&arena);
}
