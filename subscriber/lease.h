/* A subscription at a hub, a lease, must be requested, verified, renewed in time and finally cancelled, and
 * the hub can fail at each step. This is the state machine for that: lease_step() applies one event. Pure.
 *
 * A feed has at most one current lease. One that it has given up is kept until the hub has unsubscribed it.
 *
 * Users see the `state`. What happens next is the `phase`:
 *
 *        ┌─────────── refused ──┐
 *        ▼                      │
 *     QUEUED ─── due ───▶ REQUESTING ─ accepted ─▶ AWAITING ─── not in time ───▶ QUEUED
 *        ▲
 *        └─ REFETCHING ◀─ time to renew ── ESTABLISHED ◀─── verified, in any phase
 */
#pragma once

#include "catalog/feed.h"
#include "catalog/history_entry.h"
#include "catalog/policy.h"

enum lease_phase {
    LEASE_QUEUED,      /* the hub is asked at `next_at` */
    LEASE_REQUESTING,  /* still due, so that a request that a crash cut off is made again */
    LEASE_AWAITING,    /* the hub must verify by `next_at` */
    LEASE_ESTABLISHED, /* the renewal begins at `next_at` */
    LEASE_REFETCHING,  /* the renewal waits for a poll, until `next_at` at most */
    LEASE_PHASES,
};

struct lease {
    uint64_t id;
    uint64_t feed;
    enum push_state state; /* PUSH_OFF once it is given up */
    enum lease_phase phase;
    const char *hub; /* canonical */
    const char *topic;
    const char *public_url, *token; /* the callback is made of these */
    const char *secret;
    const char *last_error;

    int64_t expires_at; /* 0 while the hub holds no subscription */
    int64_t next_at;
    int64_t written_at; /* the latest time at which it was stored */
    int64_t missed_at;  /* a poll found an item then that had not been pushed */
    int64_t silent_at;  /* after such a miss, the hub counts as silent unless it pushes by then */

    uint64_t failures;                   /* since the last verification */
    uint64_t hub_count;                  /* how many hubs the feed could use */
    bool silent;                         /* kept through renewals and failures, until a push comes */
    bool without_length, without_secret; /* parameters that the hub has refused */

    /* These matter for a hub that is advertised as http, which may answer over https too. */
    bool secret_is_unseen; /* no request of this lease has gone over plain http */
    bool asked_securely;   /* the latest request went over https */
};

enum {
    LEASE_KEY_SIZE = 16,
    LEASE_SECRET_SIZE = 24,
    LEASE_JITTER_RANGE = 1000,
};

struct lease_randomness {
    char key[LEASE_KEY_SIZE], secret[LEASE_SECRET_SIZE];
};

/* Gives a lease its id, and a token and a secret to go with it. */
void lease_assign_identity(struct arena *arena, struct lease *lease, uint64_t id,
                           const struct lease_randomness *random);

/* The lease that a token claims to be of, or 0. Only a comparison with that lease's token proves it. */
uint64_t lease_token_id(struct bytes token);

enum lease_event_kind {
    /* From outside the store. */
    LEASE_ON_DUE,       /* its turn at the hub has come */
    LEASE_ON_HELD,      /* the hub was not asked after all, since it wants a pause until `retry_at` */
    LEASE_ON_REPLY,     /* `status` (0 if none came), `retry_at`, and `text` */
    LEASE_ON_SUBSCRIBE, /* the hub's verification: `topic` and `seconds` (0 if it named none) */
    LEASE_ON_UNSUBSCRIBE,
    LEASE_ON_DENIAL, /* `topic` (may be empty), and the reason as `text` */
    LEASE_ON_TIMER,
    /* From other changes to the feed. */
    LEASE_ON_POLL,       /* `found_new` */
    LEASE_ON_PUSH,       /* a valid one */
    LEASE_ON_GIVE_UP,    /* `text` says why */
    LEASE_ON_PUBLIC_URL, /* the policy has another; ask again at `retry_at` */
    /* From outside the store again. */
    LEASE_ON_FALLBACK, /* no hub answers over https, so the request is about to go over plain http */
    LEASE_EVENT_KINDS,
};

struct lease_event {
    enum lease_event_kind kind;
    int64_t status;
    int64_t retry_at;
    uint64_t seconds;
    const char *topic;
    struct bytes text; /* from the hub: any bytes */
    bool found_new;

    /* Filled in by whoever applies it. */
    uint64_t jitter; /* random, below LEASE_JITTER_RANGE */
    int64_t last_push_at, last_poll_at;
    bool may_poll;
};

struct lease_result {
    bool refused; /* the event does not fit, and has changed nothing */
    bool changed;
    enum history_outcome outcome; /* what happened, if `why` is set */
    const char *why;

    /* What the caller must do. */
    bool poll;         /* fetch the topic now */
    bool try_next_hub; /* give the lease up, for a lease_successor() at the feed's next hub */
    bool ended;        /* forget the lease */
};

/* New strings come from `arena`. */
struct lease_result lease_step(struct arena *arena, const struct lease_policy *policy, struct lease *lease,
                               const struct lease_event *event, int64_t now);

/* Whether a verification or denial is for the topic and mode that are wanted. */
bool lease_expects(const struct lease *lease, const struct lease_event *event);

/* A copy of the lease for another hub, which keeps its state and its count of failures. It still needs
 * lease_assign_identity(). */
struct lease lease_successor(const struct lease *lease, const char *hub);

/* The https address to try first, for a hub that is advertised as http on the default port (WebSub, 8.2);
 * else NULL. After a failure the two take turns, since port 443 may lead to another site that accepts
 * anything. */
const char *lease_secure_hub(struct arena *arena, const struct lease *lease);

/* Whether the feed is fetched over https, while the lease's secret may have crossed the network in clear.
 * Whoever read it could sign pushes, so they are not stored. */
bool lease_is_exposed(const struct lease *lease, const struct feed *feed);

static inline bool lease_is_given_up(const struct lease *lease)
{
    return lease->state == PUSH_OFF;
}

/* When the lease next needs LEASE_ON_DUE, and when LEASE_ON_TIMER; 0 for never. They are never both 0. */
int64_t lease_due_at(const struct lease *lease);
int64_t lease_timer_at(const struct lease *lease);

/* A hub's words as one short line, without the token or the secret, which some hubs repeat. */
const char *lease_quote(struct arena *arena, const struct lease *lease, struct bytes text);
