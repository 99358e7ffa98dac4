/* The postings of the newest events, in memory, until there are enough to be worth a run. A zeroed one is
 * empty and ready. One thread at a time. */
#pragma once

#include "search/run.h"
#include "search/words.h"

struct recent {
    struct recent_term *terms; /* a hash table */
    size_t term_count, term_capacity;
    uint64_t scatter; /* random, so that no feed can choose words that collide in it */
    struct recent_posting *postings;
    size_t posting_count, posting_capacity;
    struct sequences documents;
};

void recent_free(struct recent *recent);

/* The bytes that it uses. */
size_t recent_size(const struct recent *recent);

void recent_add_words(struct recent *recent, uint64_t sequence, const struct words *words);
void recent_add_term(struct recent *recent, uint64_t sequence, uint64_t term);

/* Replaces `sequences` with the term's, tidy. */
void recent_get(const struct recent *recent, uint64_t term, struct sequences *sequences);

void recent_write(const struct recent *recent, struct run_writer *writer);
