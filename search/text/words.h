/* Finds the words of a text, the same way for the index, for queries and for matching. Text becomes a list of
 * hashes, one for each word, that ignore case, accents and compatibility forms. In scripts that are written
 * without spaces each character counts as a word, so a longer word there is a phrase. A zeroed list is empty
 * and ready. Pure.
 *
 * The index keeps what this file computes: a change to it needs a new SEARCH_VERSION. */
#pragma once

#include "items/fields.h"

struct words {
    uint64_t *hashes;
    size_t count, capacity;
};

void words_free(struct words *words);
void words_add_text(struct words *words, struct bytes text);

/* The title, text, summary, authors' names and tags. No phrase matches across two of them. */
void words_add_fields(struct words *words, const struct item_fields *fields);

#define HASH_IS_WORD (UINT64_C(1) << 63)
#define HASH_IS_CHARACTER UINT64_C(1)

static inline uint64_t words_mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
}

/* A term is what the index knows: a shortened hash, of a word or of two characters side by side. */
enum {
    TERM_NONE,
    TERM_EDIT, /* stands for every event that is not `new` */
    TERM_BITS = 40,
};

/* Each is TERM_NONE where there is no such term. The pair is of the word at `index` and the next. */
static inline uint64_t words_term(const struct words *words, size_t index)
{
    return words->hashes[index] >> (64 - TERM_BITS);
}

static inline uint64_t words_pair_term(const struct words *words, size_t index)
{
    const uint64_t *pair = &words->hashes[index];
    if (index + 1 == words->count || !(pair[0] & pair[1] & HASH_IS_CHARACTER))
        return TERM_NONE;
    return (words_mix(pair[0] >> 7, pair[1]) | HASH_IS_WORD) >> (64 - TERM_BITS);
}
