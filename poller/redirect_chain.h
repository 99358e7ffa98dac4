/* A poll starts at a remembered redirect to save requests, and must find its way back if that address
 * fails. A redirect chain holds the addresses that a poll may start from, and the redirects that it has
 * followed since. Pure. Strings are not copied. */
#pragma once

#include "poller/poll_report.h"

/* In the order in which they are tried. */
enum chain_start {
    START_ANNOUNCED,
    START_TEMPORARY,
    START_PERMANENT,
    START_ORIGINAL,
    CHAIN_STARTS,
};

struct redirect_chain {
    const char *url; /* the next to be requested */
    struct poll_redirects taken;

    const char *starts[CHAIN_STARTS]; /* "" where there is none */
    enum chain_start start;
    bool fell_back;
    const char **visited; /* since the start */
    size_t visited_count;
    size_t revisitable; /* the first so many were visited with other cookies, so going back is no loop */
    struct arena *arena;
};

/* Starts at the address that the feed has announced, or else at its fetch URL. A poll that someone has asked
 * for skips a remembered temporary redirect, which may lead elsewhere by now. */
void redirect_chain_begin(struct redirect_chain *chain, struct arena *arena, const struct feed *feed,
                          int64_t now);

/* Starts at an address that has no other to fall back to. */
void redirect_chain_begin_at(struct redirect_chain *chain, struct arena *arena, const char *url);

/* Starts again from an older address; false if there is none left. */
bool redirect_chain_fall_back(struct redirect_chain *chain);

/* Starts again at an address that discovery has found. There is no falling back after that. */
void redirect_chain_follow_link(struct redirect_chain *chain, const char *link);

bool redirect_chain_has_visited(const struct redirect_chain *chain, const char *url);

/* `lifetime` is how long its Cache-Control lets it stand; negative if that does not say. Fails with
 * ERROR_FETCH_FAILED on a loop, or after `most` redirects. */
bool redirect_chain_follow(struct redirect_chain *chain, int64_t status, int64_t lifetime, const char *target,
                           uint64_t most, struct error *error);

/* The address that the feed's validators came from, however long ago. */
const char *redirect_chain_last_target(const struct feed *feed);
