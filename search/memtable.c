#include "search/memtable.h"

#include "base/crypto.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64,
    LOOK_AHEAD = 8, /* words */
    RADIX_BITS = 10,
    RADIX = 1 << RADIX_BITS,
};

struct recent_term {
    uint64_t term; /* TERM_NONE: the slot is free */
    uint32_t newest;
    uint32_t count;
};

/* A term's postings are chained from the newest back. */
struct recent_posting {
    uint32_t older;
    uint32_t document;
};

void recent_free(struct recent *recent)
{
    free(recent->terms);
    free(recent->postings);
    free(recent->documents.values);
    *recent = (struct recent){0};
}

size_t recent_size(const struct recent *recent)
{
    return recent->term_capacity * sizeof *recent->terms + recent->posting_count * sizeof *recent->postings +
           recent->documents.count * sizeof(uint64_t);
}

static inline size_t home_of(const struct recent *recent, uint64_t term)
{
    return (size_t)(term * recent->scatter >> 32) & (recent->term_capacity - 1);
}

/* The term's slot, or the free one where it would go. */
static inline struct recent_term *probe(const struct recent *recent, uint64_t term)
{
    size_t at = home_of(recent, term);
    while (recent->terms[at].term != term && recent->terms[at].term != TERM_NONE)
        at = (at + 1) & (recent->term_capacity - 1);
    return &recent->terms[at];
}

static void grow_terms(struct recent *recent)
{
    struct recent old = *recent;
    if (!old.scatter) {
        crypto_random(&recent->scatter, sizeof recent->scatter);
        recent->scatter |= 1;
    }
    recent->term_capacity = GREATER(2 * old.term_capacity, FIRST_CAPACITY);
    recent->terms = memory_zeroed(recent->term_capacity * sizeof *recent->terms);
    for (size_t i = 0; i < old.term_capacity; i++)
        if (old.terms[i].term)
            *probe(recent, old.terms[i].term) = old.terms[i];
    free(old.terms);
}

/* Returns the number that the document's first posting will have. */
static size_t begin_document(struct recent *recent, uint64_t sequence)
{
    if (!recent->terms)
        grow_terms(recent);
    *sequences_reserve(&recent->documents, 1) = sequence;
    recent->documents.count++;
    return recent->posting_count;
}

static inline void post(struct recent *recent, uint64_t term, size_t first_posting)
{
    struct recent_term *slot = probe(recent, term);
    if (slot->term && slot->newest >= first_posting)
        return;
    if (recent->posting_count == recent->posting_capacity) {
        recent->posting_capacity = GREATER(2 * recent->posting_capacity, FIRST_CAPACITY);
        recent->postings =
            memory_resize(recent->postings, recent->posting_capacity * sizeof *recent->postings);
    }
    recent->postings[recent->posting_count] =
        (struct recent_posting){slot->newest, (uint32_t)(recent->documents.count - 1)};
    *slot = (struct recent_term){term, (uint32_t)recent->posting_count++, slot->count + 1};
    if (slot->count == 1 && 8 * ++recent->term_count > 5 * recent->term_capacity)
        grow_terms(recent);
}

void recent_add_words(struct recent *recent, uint64_t sequence, const struct words *words)
{
    size_t first_posting = begin_document(recent, sequence);
    for (size_t i = 0; i < words->count; i++) {
        if (i + LOOK_AHEAD < words->count)
            __builtin_prefetch(&recent->terms[home_of(recent, words_term(words, i + LOOK_AHEAD))]);
        uint64_t term = words_term(words, i), pair = words_pair_term(words, i);
        if (term)
            post(recent, term, first_posting);
        if (pair)
            post(recent, pair, first_posting);
    }
}

void recent_add_term(struct recent *recent, uint64_t sequence, uint64_t term)
{
    post(recent, term, begin_document(recent, sequence));
}

static void follow_chain(const struct recent *recent, const struct recent_term *slot,
                         struct sequences *sequences)
{
    sequences->count = 0;
    uint64_t *out = sequences_reserve(sequences, slot->count);
    for (uint32_t left = slot->count, at = slot->newest; left; at = recent->postings[at].older)
        out[--left] = recent->documents.values[recent->postings[at].document];
    sequences->count = slot->count;
    sequences_tidy(sequences, 0);
}

void recent_get(const struct recent *recent, uint64_t term, struct sequences *sequences)
{
    sequences->count = 0;
    if (recent->terms)
        follow_chain(recent, probe(recent, term), sequences);
}

static void sort_by_digit(const struct recent_term *from, struct recent_term *to, size_t count,
                          unsigned shift)
{
    size_t starts[RADIX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].term >> shift) % RADIX + 1]++;
    for (size_t digit = 1; digit < RADIX; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].term >> shift) % RADIX]++] = from[i];
}

void recent_write(const struct recent *recent, struct run_writer *writer)
{
    size_t count = 0;
    struct recent_term *terms = memory_zeroed((2 * recent->term_count + 1) * sizeof *terms);
    for (size_t i = 0; i < recent->term_capacity; i++)
        if (recent->terms[i].term)
            terms[count++] = recent->terms[i];
    for (unsigned shift = 0; shift < TERM_BITS; shift += 2 * RADIX_BITS) {
        sort_by_digit(terms, terms + count, count, shift);
        sort_by_digit(terms + count, terms, count, shift + RADIX_BITS);
    }

    struct sequences sequences = {0};
    for (size_t i = 0; i < count; i++) {
        follow_chain(recent, &terms[i], &sequences);
        run_add(writer, terms[i].term, &sequences);
    }
    free(sequences.values);
    free(terms);
}
