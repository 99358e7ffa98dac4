/* Writing each item's postings to disk would touch a page for every word. So the newest are gathered in
 * memory, where queries can read them, until there are enough for a run. A zeroed memtable is empty and
 * ready. One thread at a time. */
#pragma once

#include "search/index/run.h"
#include "search/text/words.h"

struct memtable {
    struct memtable_term *terms; /* a hash table */
    size_t term_count, term_capacity;
    uint64_t hash_multiplier; /* random, so that no feed can choose words that collide in it */
    struct memtable_posting *postings;
    size_t posting_count, posting_capacity;
    struct sequences documents;
};

void memtable_free(struct memtable *memtable);

/* The bytes that it uses. */
size_t memtable_size(const struct memtable *memtable);

void memtable_add_words(struct memtable *memtable, uint64_t sequence, const struct words *words);
void memtable_add_term(struct memtable *memtable, uint64_t sequence, uint64_t term);

/* Adds the sequences of these terms, in no order. A range of several takes a pass over all terms. */
void memtable_get(const struct memtable *memtable, struct term_range terms, struct sequences *sequences);

void memtable_write(const struct memtable *memtable, struct run_writer *writer);
