/* Tells which of many filters an event passes, at a cost that follows the matches and not the filters. Each
 * filter hangs on keys of which a passing event must have one: its feed, a word, a subscriber or a tag. A
 * zeroed sieve is empty and ready. One thread at a time. */
#pragma once

#include "base/table.h"
#include "items/filter.h"

struct sieve {
    struct table hooks; /* key -> the first hook that hangs on it */
    size_t count, on_words, on_selections;
};

/* It lives inside its owner, and begins zeroed but for the filter. */
struct sieve_entry {
    const struct filter *filter;
    struct hook *hooks; /* NULL unless it is in a sieve */
    size_t hook_count;
    uint64_t judged;          /* the last event that it was tried on; it is not tried on earlier ones */
    struct sieve_entry *next; /* in a result */
};

/* It must be empty. */
void sieve_free(struct sieve *sieve);

void sieve_add(struct sieve *sieve, struct sieve_entry *entry);
void sieve_remove(struct sieve *sieve, struct sieve_entry *entry);

/* The entries whose filters the event passes, as a list. */
struct sieve_entry *sieve_sift(struct sieve *sieve, struct sighting *sighting);
