/* Writing each item's postings to disk would touch a page for every word. So the newest are gathered in
 * memory, where queries can read them, until there are enough for a run. A zeroed memtable is empty and
 * ready. One thread at a time. */
#pragma once

#include "search/index/run.h"
#include "search/text/words.h"

enum {
    MEMTABLE_SHELVES = 256,
};

struct memtable {
    struct memtable_term *terms; /* a hash table */
    size_t term_count, term_capacity;
    uint64_t hash_multiplier; /* random, so that no feed can choose words that collide in it */
    struct memtable_posting *postings;
    size_t posting_count, posting_capacity;
    struct arena term_storage; /* these two can be spilled, for a huge item */
    struct buffer posting_storage;
    struct sequences documents;
    struct sequences ceilings;                  /* for each document, the greatest sequence up to it */
    struct sequences shelves[MEMTABLE_SHELVES]; /* the words' terms by their stem, to find a prefix's */
};

void memtable_free(struct memtable *memtable);

/* The bytes that it uses. */
size_t memtable_size(const struct memtable *memtable);

void memtable_add_words(struct memtable *memtable, uint64_t sequence, const struct words *words);
void memtable_add_term(struct memtable *memtable, uint64_t sequence, uint64_t term);

/* Reads the postings of a range of terms from the newest back, since a page mostly needs only those. It sees
 * none that are added after it is opened, and lasts until the memtable is freed. */
struct memtable_reader {
    struct memtable_chain *chains;
    size_t count;
    uint64_t ceiling; /* no unread posting has a greater sequence; 0 once all are read */
};

struct memtable_reader memtable_read(const struct memtable *memtable, struct arena *arena,
                                     struct term_range terms);

/* Adds the sequences of at most `most` more postings of each term, in no order. */
void memtable_take(const struct memtable *memtable, struct memtable_reader *reader, size_t most,
                   struct sequences *sequences);

void memtable_write(const struct memtable *memtable, struct run_writer *writer);
