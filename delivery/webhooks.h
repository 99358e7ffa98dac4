/* A webhook must neither lose nor reorder items across a crash, so its position in the event log and the
 * batch that it is trying to deliver are stored. This is that record, and the commands that change it. Any
 * thread may read it in a snapshot. */
#pragma once

#include "items/filter.h"
#include "storage/command.h"

enum {
    WEBHOOK_SECRET_SIZE = 32,
};

/* Items that were set aside for delivery. Until they are acknowledged, every attempt sends the same bytes. */
struct webhook_batch {
    uint64_t number;  /* random, and the source of its `webhook-id`; 0: there is no batch */
    uint64_t reached; /* the webhook's position once it is acknowledged */
    int64_t staged_at;
};

/* The latest time that retention removed events before the webhook had read them. */
struct webhook_gap {
    int64_t at;
    uint64_t events;
    bool unreported; /* no batch has reported it yet */
};

struct webhook {
    uint64_t id;
    uint64_t token;        /* the one that made it */
    uint64_t version;      /* counts its owner's changes */
    uint64_t seek_version; /* the version in which its owner last set the position */
    int64_t created_at;
    const char *url; /* canonical */
    const char *username, *password;
    bool trusted; /* an admin chose the URL, so the address guard does not apply */
    unsigned char secret[WEBHOOK_SECRET_SIZE];
    struct item_filter filter;

    uint64_t position; /* all up to this sequence is acknowledged, or of no interest */
    struct webhook_batch batch;
    struct webhook_gap gap;

    uint64_t failures; /* in a row */
    int64_t last_attempt_at, last_success_at, failing_since, next_attempt_at;
    int64_t last_status;
    const char *last_error;
};

bool webhooks_get(struct txn *txn, uint64_t id, struct webhook *webhook);

/* The one with the least id above `after`. */
bool webhooks_next(struct txn *txn, uint64_t after, struct webhook *webhook);

/* The body of its batch. */
struct bytes webhooks_body(struct txn *txn, uint64_t id);

enum webhook_part {
    WEBHOOK_URL = 1 << 0, /* with the credentials and `trusted` */
    WEBHOOK_POSITION = 1 << 1,
};

/* Creates one if `id` is 0, at the log's end and without backfill unless `parts` say otherwise, and gives its
 * `id`. Else changes or removes it (ERROR_NOT_FOUND). Any change ends the wait after a failure; a new
 * position also drops the batch. */
struct webhook_command {
    uint64_t id;
    bool remove;
    uint64_t token;
    uint64_t parts; /* which of the following count */
    const char *url, *username, *password;
    bool trusted;
    uint64_t position;
    struct item_filter filter;
    uint64_t filter_rows; /* for item_filter_change() */
};
extern const struct command_type webhook_command_type;

enum delivery_step {
    DELIVERY_ADVANCED,     /* nothing up to `reached` passed the filter */
    DELIVERY_OVERTAKEN,    /* nor did anything up to `reached`, and what followed has been pruned */
    DELIVERY_STAGED,       /* `body` holds what passed, up to `reached` */
    DELIVERY_ACKNOWLEDGED, /* with `status` */
    DELIVERY_FAILED,       /* with `status` or 0, and `error`; to be tried again after `pause` */
    DELIVERY_STEPS,
};

/* What became of a webhook as it was at `version` and `position`, with that `batch` or none. ERROR_CONFLICT
 * if it has moved on since; ERROR_NOT_FOUND. */
struct delivery_command {
    uint64_t webhook, version, position, batch;
    enum delivery_step step;
    uint64_t reached;
    struct bytes body;
    int64_t status;
    const char *error;
    int64_t pause;
};
extern const struct command_type delivery_command_type;

/* Inside a command: a token that is revoked must not go on reading through its webhooks. */
void webhooks_remove_of_token(struct txn *txn, uint64_t token);

/* For the schema. */
void webhooks_verify(struct verifier *verifier);
