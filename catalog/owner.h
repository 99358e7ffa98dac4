/* Wherever work waits, its owners take turns, so that one tenant or stranger cannot hold up the rest. An
 * owner is a number that stands for whoever caused the work. Any thread may call. */
#pragma once

#include "base/bytes.h"

/* All that is done for one subscriber has one owner, whichever token asks. Without a subscriber it is the
 * token. */
static inline uint64_t owner_of_token(const char *subscriber, uint64_t token)
{
    return string_is_empty(subscriber) ? bytes_hash(BYTES("token"), token)
                                       : bytes_hash(bytes_of(subscriber), 's');
}

/* A caller without a token, by its network address. */
static inline uint64_t owner_of_host(struct bytes address)
{
    return bytes_hash(address, 'h');
}
