#include "search/index/memtable.h"

#include "base/crypto.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64,
    LOOK_AHEAD = 8, /* words */
    RADIX_BITS = TERM_BITS / 6,
    RADIX = 1 << RADIX_BITS,
};

struct memtable_term {
    uint64_t term; /* TERM_NONE: the slot is free */
    uint32_t newest;
    uint32_t count;
};

/* A term's postings are chained from the newest back. The oldest points to itself. */
struct memtable_posting {
    uint32_t older;
    uint32_t document;
};

/* The part of a term's chain that a reader has left. */
struct memtable_chain {
    uint32_t next;
    uint32_t count;
};

void memtable_free(struct memtable *memtable)
{
    arena_free(&memtable->term_storage);
    buffer_free(&memtable->posting_storage);
    free(memtable->documents.values);
    free(memtable->ceilings.values);
    for (size_t i = 0; i < MEMTABLE_SHELVES; i++)
        free(memtable->shelves[i].values);
    *memtable = (struct memtable){0};
}

size_t memtable_size(const struct memtable *memtable)
{
    return memtable->term_capacity * sizeof *memtable->terms +
           memtable->posting_count * sizeof *memtable->postings +
           (2 * memtable->documents.count + memtable->term_count) * sizeof(uint64_t);
}

static inline size_t first_slot(const struct memtable *memtable, uint64_t term)
{
    return (size_t)(term * memtable->hash_multiplier >> 32) & (memtable->term_capacity - 1);
}

/* The term's slot, or the free one where it would go. */
static inline struct memtable_term *probe(const struct memtable *memtable, uint64_t term)
{
    size_t at = first_slot(memtable, term);
    while (memtable->terms[at].term != term && memtable->terms[at].term != TERM_NONE)
        at = (at + 1) & (memtable->term_capacity - 1);
    return &memtable->terms[at];
}

static void grow_terms(struct memtable *memtable)
{
    struct memtable_term *old = memtable->terms;
    size_t old_capacity = memtable->term_capacity;
    struct arena old_storage = memtable->term_storage;
    if (!memtable->hash_multiplier) {
        crypto_random(&memtable->hash_multiplier, sizeof memtable->hash_multiplier);
        memtable->hash_multiplier |= 1;
    }
    memtable->term_capacity = GREATER(2 * old_capacity, FIRST_CAPACITY);
    memtable->term_storage = (struct arena){0};
    memtable->terms = ARENA_NEW(&memtable->term_storage, struct memtable_term, memtable->term_capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].term)
            *probe(memtable, old[i].term) = old[i];
    arena_free(&old_storage);
}

/* Returns the number that the document's first posting will have. */
static size_t begin_document(struct memtable *memtable, uint64_t sequence)
{
    if (!memtable->term_capacity)
        grow_terms(memtable);
    const struct sequences *ceilings = &memtable->ceilings;
    uint64_t ceiling = ceilings->count ? ceilings->values[ceilings->count - 1] : 0;
    sequences_add(&memtable->ceilings, GREATER(ceiling, sequence));
    sequences_add(&memtable->documents, sequence);
    return memtable->posting_count;
}

static void note_new_term(struct memtable *memtable, uint64_t term)
{
    if (term_is_word(term))
        sequences_add(&memtable->shelves[term_stem(term) % MEMTABLE_SHELVES], term);
    if (8 * ++memtable->term_count > 5 * memtable->term_capacity)
        grow_terms(memtable);
}

static inline void add_posting(struct memtable *memtable, uint64_t term, size_t first_posting)
{
    struct memtable_term *slot = probe(memtable, term);
    if (slot->term && slot->newest >= first_posting)
        return;
    if (memtable->posting_count == memtable->posting_capacity)
        memtable->postings = buffer_grow_array(&memtable->posting_storage, sizeof *memtable->postings,
                                               memtable->posting_count, &memtable->posting_capacity);
    uint32_t posting = (uint32_t)memtable->posting_count++;
    memtable->postings[posting] = (struct memtable_posting){slot->term ? slot->newest : posting,
                                                            (uint32_t)(memtable->documents.count - 1)};
    *slot = (struct memtable_term){term, posting, slot->count + 1};
    if (slot->count == 1)
        note_new_term(memtable, term);
}

void memtable_add_words(struct memtable *memtable, uint64_t sequence, const struct words *words)
{
    size_t first_posting = begin_document(memtable, sequence);
    for (size_t i = 0; i < words->count; i++) {
        if (i + LOOK_AHEAD < words->count)
            __builtin_prefetch(&memtable->terms[first_slot(memtable, words_term(words, i + LOOK_AHEAD))]);
        uint64_t term = words_term(words, i), pair = words_pair_term(words, i);
        if (term)
            add_posting(memtable, term, first_posting);
        if (pair)
            add_posting(memtable, pair, first_posting);
    }
}

void memtable_add_term(struct memtable *memtable, uint64_t sequence, uint64_t term)
{
    add_posting(memtable, term, begin_document(memtable, sequence));
}

static void add_chain(struct memtable_reader *reader, struct arena *arena, const struct memtable_term *slot)
{
    if (!slot->term)
        return;
    reader->chains = arena_extend(arena, reader->chains, reader->count, sizeof *reader->chains);
    reader->chains[reader->count++] = (struct memtable_chain){slot->newest, slot->count};
    reader->ceiling = UINT64_MAX;
}

struct memtable_reader memtable_read(const struct memtable *memtable, struct arena *arena,
                                     struct term_range terms)
{
    struct memtable_reader reader = {0};
    const struct sequences *shelf = &memtable->shelves[term_stem(terms.first) % MEMTABLE_SHELVES];
    if (!memtable->terms)
        return reader;
    if (terms.first == terms.last)
        add_chain(&reader, arena, probe(memtable, terms.first));
    else
        for (size_t i = 0; i < shelf->count; i++)
            if (shelf->values[i] - terms.first <= terms.last - terms.first)
                add_chain(&reader, arena, probe(memtable, shelf->values[i]));
    return reader;
}

void memtable_take(const struct memtable *memtable, struct memtable_reader *reader, size_t most,
                   struct sequences *sequences)
{
    const struct memtable_posting *postings = memtable->postings;
    reader->ceiling = 0;
    for (size_t i = 0; i < reader->count; i++) {
        struct memtable_chain *chain = &reader->chains[i];
        size_t count = LESSER(chain->count, most);
        uint64_t *out = sequences_reserve(sequences, count);
        for (size_t left = count; left; chain->next = postings[chain->next].older)
            out[--left] = memtable->documents.values[postings[chain->next].document];
        sequences->count += count;
        chain->count -= (uint32_t)count;
        if (chain->count)
            reader->ceiling =
                GREATER(reader->ceiling, memtable->ceilings.values[postings[chain->next].document]);
    }
}

static void sort_by_digit(const struct memtable_term *from, struct memtable_term *to, size_t count,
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

/* Lists the documents of the first term, then those of the second, and so on. Following each chain would miss
 * the processor's cache at every step, so this goes back through all postings once, in order. */
static uint32_t *documents_by_term(struct arena *arena, const struct memtable *memtable,
                                   const struct memtable_term *terms)
{
    struct arena scratch = {0};
    uint32_t *places = ARENA_NEW(&scratch, uint32_t, memtable->posting_count);
    uint32_t *documents = ARENA_NEW(arena, uint32_t, memtable->posting_count);
    for (uint32_t i = 0, end = 0; i < memtable->term_count; i++) {
        end += terms[i].count;
        places[terms[i].newest] = end - 1;
    }
    for (size_t at = memtable->posting_count; at-- > 0;) {
        documents[places[at]] = memtable->postings[at].document;
        places[memtable->postings[at].older] = places[at] - 1;
    }
    arena_free(&scratch);
    return documents;
}

void memtable_write(const struct memtable *memtable, struct run_writer *writer)
{
    size_t count = 0;
    struct arena arena = {0};
    struct memtable_term *terms = ARENA_NEW(&arena, struct memtable_term, 2 * memtable->term_count + 1);
    for (size_t i = 0; i < memtable->term_capacity; i++)
        if (memtable->terms[i].term)
            terms[count++] = memtable->terms[i];
    for (unsigned shift = 0; shift < TERM_BITS; shift += 2 * RADIX_BITS) {
        sort_by_digit(terms, terms + count, count, shift);
        sort_by_digit(terms + count, terms, count, shift + RADIX_BITS);
    }

    struct sequences sequences = {0};
    uint32_t *documents = documents_by_term(&arena, memtable, terms);
    for (size_t i = 0, next = 0; i < count; i++) {
        sequences.count = 0;
        sequences_reserve(&sequences, terms[i].count);
        while (sequences.count < terms[i].count)
            sequences.values[sequences.count++] = memtable->documents.values[documents[next++]];
        sequences_normalise(&sequences, 0);
        run_add(writer, terms[i].term, &sequences);
    }
    free(sequences.values);
    arena_free(&arena);
}
