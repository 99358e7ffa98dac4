/* A webhook must neither lose nor reorder items across a crash, so its position in the event log and the
 * batch that it is trying to deliver are stored. This is that record, and its owner's command; progress.h has
 * the sender's. A chat is a webhook with another format, and so is a registration at tidings's hub.
 * Any thread may read. */
#pragma once

#include "base/clock.h"
#include "delivery/owned.h"
#include "items/filter_table.h"
#include "storage/command.h"

#define OLD_SECRET_KEPT DAY

enum {
    WEBHOOK_SECRET_SIZE = 32,
};

/* The latest time that retention removed events before the webhook had read them. */
struct webhook_gap {
    int64_t at;
    uint64_t events;
    bool unreported; /* no batch has reported it yet */
};

/* How much of an item is left out, after the endpoint has found it too large. */
enum truncation {
    TRUNCATE_NOTHING,
    TRUNCATE_CONTENT,
    TRUNCATE_ALL_LARGE_FIELDS,
    TRUNCATIONS,
};

/* What is known of the events that a chat has refused, as sequences or 0: see refusals.h. */
struct webhook_refusals {
    uint64_t refused_to; /* each event of the batch up to this one has been refused alone */
    uint64_t probe;      /* the next message is this event, ahead of its turn */
    uint64_t accepted;   /* the latest probe that the chat took */
    bool wants_events;   /* it has refused them all, so new ones join the batch as probes */
};

/* The latest event that was given up. */
struct webhook_skip {
    int64_t at; /* 0: there is none */
    uint64_t feed;
    const char *key; /* of its item, if it has one */
    const char *error;
};

/* Events that were set aside for delivery (batch.h). They are sent as one message or several. */
struct webhook_batch {
    uint64_t number;  /* random, and drawn anew whenever the next message is another; 0: there is no batch */
    uint64_t reached; /* the webhook's position once all of it is acknowledged */
    int64_t staged_at;
    struct webhook_gap gap; /* for the next message to report */
    uint64_t most_events;   /* in a message, after a 413 or a refusal; 0: no limit */
    enum truncation truncation;
    struct webhook_refusals refusals;
};

/* Edits that a webhook is not sent, because the item's `new` event waited for them and so showed their text.
 */
struct covered_edits {
    uint64_t *sequences;
    size_t count;
};

enum registration_state {
    REGISTRATION_ACTIVE,
    /* Requests to the hub, each stored until its callback has been asked or told. */
    REGISTRATION_SUBSCRIBING,
    REGISTRATION_UNSUBSCRIBING,
    REGISTRATION_DENIED,
    REGISTRATION_STATES,
};

/* What a registration has beyond a webhook: see hub.h. */
struct registration {
    uint64_t output; /* 0: the webhook is no registration */
    enum registration_state state;
    const char *topic;
    struct bytes secret;
    int64_t duration, expires_at;
    struct bytes verify_token; /* of PubSubHubbub 0.3, which the verification must give back */
    uint64_t caller;           /* the owner that asked for it (catalog/owner.h); 0 if that is not known */
};

/* How the service behind the format `custom` reads text. The store keeps these numbers. */
enum custom_escape {
    CUSTOM_UNSET,
    CUSTOM_MARKDOWN,
    CUSTOM_HTML,
    CUSTOM_NONE,
    CUSTOM_ESCAPES,
};

/* Where and how to deliver, as the owner has set it. */
struct webhook_target {
    const char *url; /* canonical */
    const char *username, *password;
    bool trusted;         /* an admin chose the URL, so the address guard does not apply */
    bool secret_url;      /* it has served as a chat's, so only its origin may be shown */
    const char **headers; /* each "Name: value" */
    size_t header_count;
    const char *format; /* see format_find() */
    const char *template;
    const char *body; /* compact JSON: see chat_body.h */
    enum custom_escape escape;
    int64_t every; /* between digests; 0: send at once */
    bool paused;
    const char *name; /* unique among the webhooks of its token's owner; or "" */
};

struct webhook {
    uint64_t id;
    uint64_t token;         /* the one that made it, or last replaced it */
    uint64_t version;       /* counts the changes that its sender did not make */
    uint64_t seek_version;  /* the version in which its owner last set the position */
    uint64_t url_version;   /* likewise, its URL */
    uint64_t changed_after; /* the log's head when `version` last rose */
    int64_t created_at;
    struct webhook_target target;
    struct item_filter filter;
    bool minor_was_given;
    struct registration registration;
    int64_t digests_from; /* digests fall due at whole multiples of `every` after this */

    unsigned char secret[WEBHOOK_SECRET_SIZE], old_secret[WEBHOOK_SECRET_SIZE];
    int64_t old_secret_until;

    uint64_t known_pruned; /* how far keep-days had come when its position was set, or at its last gap */
    uint64_t position;     /* all up to this sequence is acknowledged, or of no interest */
    struct webhook_batch batch;
    struct webhook_gap gap;
    struct covered_edits covered;

    uint64_t failures; /* in a row */
    bool gone;         /* the last answer said that the endpoint is no more */
    uint64_t skipped;  /* events */
    struct webhook_skip last_skipped;
    int64_t last_attempt_at, last_success_at, failing_since, next_attempt_at;
    int64_t last_status;
    const char *last_error;
};

bool webhooks_get(struct txn *txn, uint64_t id, struct webhook *webhook);

/* The one with the least id above `after`. webhooks_next() skips registrations. */
bool webhooks_next(struct txn *txn, uint64_t after, struct webhook *webhook);
bool webhooks_next_or_registration(struct txn *txn, uint64_t after, struct webhook *webhook);

/* Among those of the token's owner. False for an empty name. */
bool webhooks_find_named(struct txn *txn, uint64_t token, const char *name, struct webhook *webhook);

/* For a webhook with `every`: the first instant after `now` at which a digest falls due. */
int64_t webhook_next_digest(const struct webhook *webhook, int64_t now);

enum webhook_part {
    WEBHOOK_URL = 1 << 0, /* with the credentials and `trusted` */
    WEBHOOK_POSITION = 1 << 1,
    WEBHOOK_HEADERS = 1 << 2,
    WEBHOOK_FORMAT = 1 << 3,
    WEBHOOK_TEMPLATE = 1 << 4,
    WEBHOOK_EVERY = 1 << 5,
    WEBHOOK_PAUSED = 1 << 6,
    WEBHOOK_SECRET = 1 << 7, /* draws a new one */
    WEBHOOK_BODY = 1 << 8,
    WEBHOOK_ESCAPE = 1 << 9,
    WEBHOOK_NAME = 1 << 10,
};

/* Takes those parts from `given`. */
void webhook_target_change(struct webhook_target *target, const struct webhook_target *given, uint64_t parts);

/* Creates one if `id` is 0, at the log's end unless `parts` say otherwise, and gives its `id` and `number` 1.
 * But if the token's owner has one of that name, that one gets the token and all the settings, and keeps its
 * place and secret.
 *
 * With an `id`, changes or removes it (ERROR_NOT_FOUND, or ERROR_CONFLICT for a name that is taken). Any
 * change ends the wait after a failure; a new position also drops the batch. */
struct webhook_command {
    uint64_t id;
    bool remove;
    uint64_t token;
    uint64_t parts, filter_rows; /* which of the following count */
    struct webhook_target target;
    uint64_t position;
    struct item_filter filter;
};
extern const struct command_type webhook_command_type;

/* Inside a command. */

/* With the next id, at the log's end. It is not stored yet. */
struct webhook webhooks_create(struct txn *txn, uint64_t token);

/* The second is for a change that its sender did not make: the sender is woken, and what it read from the log
 * before is refused. */
void webhooks_put(struct txn *txn, const struct webhook *webhook);
void webhooks_put_changed(struct txn *txn, struct webhook *webhook);
void webhooks_remove(struct txn *txn, struct webhook *webhook);

/* These change the batch. The caller stores the webhook afterwards. */
void webhook_drop_batch(struct txn *txn, struct webhook *webhook);

/* After anything that makes the next message another one. It gets a new id, so that the endpoint does not
 * drop it as a repeat. A batch that has no event left ends, and the webhook moves past it. */
void webhook_renew_batch(struct txn *txn, struct webhook *webhook);

void covered_edits_layout(struct codec *codec, void *value);
void registration_layout(struct codec *codec, void *value);

struct owned webhook_as_owned(const struct webhook *webhook);

/* For the schema. */
void webhooks_verify(struct verifier *verifier);
