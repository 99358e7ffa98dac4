/* A chat limits what one channel is sent, however many webhooks post there, and Discord also limits what its
 * host is sent. So senders share pacers, at which they take turns in the order in which they came. Times are
 * on the steady clock. Only the sender loop's thread may call. */
#pragma once

#include "base/table.h"
#include "delivery/answer.h"

/* A zeroed one is empty. */
struct pacers {
    struct table by_key;
    size_t sweep_at; /* the count at which idle pacers are next removed */
};

void pacers_free(struct pacers *pacers);

enum pace_scope {
    PACE_CHANNEL,
    PACE_HOST,
    PACE_SCOPES,
};

/* One sender's place at its pacers. */
struct pacing {
    uint64_t webhook;
    const struct format *format;
    uint64_t address; /* a hash of where it posts, and with which credentials */
    uint64_t host;
    int64_t turns[PACE_SCOPES]; /* 0: it has none booked */
    int64_t rests_until;        /* after its last message */
};

/* At first, and after each change to the webhook. */
void pacing_aim(struct pacing *pacing, const struct webhook *webhook);

/* Books a turn if need be, and returns when to ask again. A time that is not after `now` means: send. */
int64_t pacing_turn(struct pacing *pacing, struct pacers *pacers, int64_t now);

/* The turn is used. */
void pacing_start(struct pacing *pacing, struct pacers *pacers, int64_t now);

void pacing_finish(struct pacing *pacing, struct pacers *pacers, const struct rate_notice *notice,
                   int64_t now);
