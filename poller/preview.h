/* Before subscribing, a user may want to see which feeds an address has. A preview runs the same fetch and
 * search as a subscription's first poll, but goes on after the first feed, and stores nothing. Any thread may
 * call. */
#pragma once

#include "catalog/feed.h"

struct poller;
struct preview;

struct preview_request {
    const char *url; /* canonical */
    bool scheme_guessed;
    struct credentials credentials;
    uint64_t owner; /* see catalog/owner.h */

    /* Called when the search has ended, on any thread, and never after preview_close(). Must not block. */
    void (*ended)(void *context);
    void *context;
};

/* Copies what it needs. Fails with ERROR_OVERLOADED once the owner has its share of those that may run. */
struct preview *preview_start(struct poller *poller, const struct preview_request *request,
                              struct error *error);

/* Ends the preview, once and before the poller stops. It writes `{"feeds", "detail"}` to `out`, or fails as a
 * subscription would, or with ERROR_OVERLOADED if the search is still running. */
bool preview_close(struct preview *preview, struct buffer *out, struct error *error);
