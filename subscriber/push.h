/* Anyone can POST to a callback, and a hub takes a 2xx to mean that the items are safe. This checks a push's
 * signature, parses it, and reports back only once its items are on disk. Any thread may call. */
#pragma once

#include "items/reading.h"
#include "storage/command.h"
#include "subscriber/subscriber.h"

/* The caller owns it. It and all it points to must last until `done` is called. */
struct push {
    uint64_t owner; /* of the work that it causes */
    struct bytes token;
    struct bytes body; /* as received */
    bool oversized;    /* the body was past the limit, and is not here */
    const char *signature, *content_type, *content_encoding; /* the headers' values, or NULL */
    struct arena *arena;

    /* Called exactly once, on any thread, perhaps before push_receive() returns. `error` is NULL if the push
     * is taken, and its items are on disk. Otherwise: ERROR_GONE, ERROR_FORBIDDEN for the signature,
     * ERROR_TOO_LARGE, or why the store could not take it. */
    void (*done)(struct push *push, const struct error *error);

    /* Private to push.c. */
    const struct websub *websub;
    uint64_t lease, feed;
    const char *secret; /* NULL if the lease has none */
    bool is_exposed;    /* see lease_is_exposed() */
    const char *feed_url;
    enum document_kind feed_kind;
    enum error_code refusal;
    const char *why_refused;
    struct pool_job job;

    /* Of the body that is being read. */
    enum history_outcome outcome;
    const char *repairs;
    bool is_outdated; /* entries were left out that must be offered after all */
};

/* Quick enough for an event loop: a large or compressed body goes to the pool. */
void push_receive(const struct websub *websub, struct push *push);

/* Whether a body for that callback is worth reading. Fails with ERROR_GONE. */
bool push_is_wanted(const struct websub *websub, struct bytes token, struct error *error);
