/* Where a poll is going: the addresses that it may start from, and the redirects that it has followed from
 * there. Pure. Strings are not copied. */
#pragma once

#include "poller/polled.h"

/* In the order in which they are tried. */
enum route_start {
    START_TEMPORARY,
    START_PERMANENT,
    START_ORIGINAL,
    ROUTE_STARTS,
};

struct redirect_chain {
    const char *url; /* the next to be asked for */
    struct polled_route taken;

    const char *starts[ROUTE_STARTS]; /* "" where there is none */
    enum route_start start;
    const char **visited; /* since the start */
    size_t visited_count;
    struct arena *arena;
};

/* Starts at the feed's fetch URL. */
void route_begin(struct redirect_chain *route, struct arena *arena, const struct feed *feed, int64_t now);

/* Starts again from an older address; false if there is none left. */
bool route_fall_back(struct redirect_chain *route);

/* Goes on to the feed that a page links to. There is no falling back after that. */
void route_follow_link(struct redirect_chain *route, const char *link);

/* Fails with ERROR_FETCH_FAILED on a loop, or after `most` redirects. */
bool route_follow_redirect(struct redirect_chain *route, int64_t status, const char *target, uint64_t most,
                           struct error *error);

/* The address that the feed's validators came from, however long ago. */
const char *route_last_source(const struct feed *feed);
