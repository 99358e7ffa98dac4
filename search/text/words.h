/* Finds the words of a text, the same way for the index, for queries and for matching. Text becomes a list of
 * hashes, one for each word, that ignore case, accents and compatibility forms. In scripts that are written
 * without spaces each character counts as a word, so a longer word there is a phrase. A zeroed list is empty
 * and ready. Pure.
 *
 * The index keeps what this file computes: a change to it needs a new SEARCH_VERSION. */
#pragma once

#include "items/fields.h"

enum search_field {
    SEARCH_ANY_FIELD, /* the title, text, summary, authors' names and tags */
    SEARCH_TITLE,
    SEARCH_AUTHOR,
    SEARCH_TAG,
    SEARCH_SITE,     /* one word for the link's host, and one for each domain above it */
    SEARCH_LANGUAGE, /* likewise for "pt-BR" and "pt" */
    SEARCH_FIELDS,
};

struct words {
    uint64_t *hashes;
    size_t *starts; /* in `spellings` */
    size_t count, capacity;
    struct buffer hash_storage, start_storage; /* buffers, so that a huge item's can be spilled */
    struct buffer spellings;
    struct word_range {
        size_t first, end;
    } fields[SEARCH_FIELDS];
    struct buffer path; /* what follows the site's host and first slash, decoded and in lower case */
};

void words_free(struct words *words);

/* For an empty list: the words that a piece of a query stands for, in that field. */
void words_add_query(struct words *words, struct bytes text, enum search_field field);

/* For an empty list: the words of the inside of a stored JSON string. */
void words_add_stored(struct words *words, struct bytes escaped_text);

/* Replaces the list with the words of a piece of a stored value that has no ruby readings. */
void words_set_excerpt(struct words *words, struct bytes escaped_text, bool is_html);

/* Replaces the list with an item's words. No phrase matches across two values. An item that names no language
 * is in `feed_language`. */
void words_set_item(struct words *words, const struct item_fields *fields, const char *feed_language);

/* The word's folded letters. Empty for what has no prefixes: a character, a site, a language. */
static inline const char *words_spelling(const struct words *words, size_t index)
{
    return words->spellings.data + words->starts[index];
}

#define HASH_IS_WORD (UINT64_C(1) << 63)
#define HASH_IS_CHARACTER UINT64_C(1)

/* The signs that a word is written with, as in Disney+, Notepad++ and .NET. They are no part of its term. */
#define HASH_PLUS UINT64_C(4)
#define HASH_PLUS_PLUS UINT64_C(8)
#define HASH_SHARP UINT64_C(16)
#define HASH_AFTER_DOT UINT64_C(32)
#define HASH_SIGNS (HASH_PLUS | HASH_PLUS_PLUS | HASH_SHARP | HASH_AFTER_DOT)

/* Whether the word is the wanted one, with at least its signs. */
static inline bool words_has_at(const struct words *words, size_t index, uint64_t wanted)
{
    return (words->hashes[index] & (wanted | ~HASH_SIGNS)) == wanted;
}

static inline uint64_t words_mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
}

/* A term is what the index knows: a hash without its signs, of a word or of two characters side by side. A
 * word's first letters give the high bits, so the words that share a prefix have neighbouring terms. */
enum {
    TERM_NONE,
    TERM_EDIT, /* stands for every event that is not `new` */
    TERM_BITS = 60,
    TERM_STEM_BITS = 17, /* the high bits that a word's first three letters decide */
};

/* The terms between TERM_EDIT and the words' stand for dates, the newest first. A run thus also lists its
 * items in a timeline's order. They reach millions of years each way. */
#define EARLIEST_TERM_DATE (1 - (INT64_C(1) << (TERM_BITS - 2)))

static inline uint64_t term_of_date(int64_t date)
{
    return (uint64_t)(1 - EARLIEST_TERM_DATE - date);
}

static inline int64_t term_date(uint64_t term)
{
    return 1 - EARLIEST_TERM_DATE - (int64_t)term;
}

struct term_range {
    uint64_t first, last;
};

/* The terms of all words that begin with this one, and of some others. TERM_NONE if it is too short. */
struct term_range words_prefix_terms(const struct words *words, size_t index);

/* As opposed to a date or TERM_EDIT. */
static inline bool term_is_word(uint64_t term)
{
    return term >> (TERM_BITS - 1);
}

/* Whether all its letters count towards a term's high bits. If not, a word that has the prefix and one that
 * only begins like it differ in just the low half of their terms, and among many such words two may collide.
 */
bool words_prefix_is_leading(const char *prefix);

/* The same for all terms of one range of words_prefix_terms(). */
static inline uint64_t term_stem(uint64_t term)
{
    return term >> (TERM_BITS - TERM_STEM_BITS);
}

/* It drops the signs and nothing else, so two words have one term only if they are the same to a search. */
static inline uint64_t term_of_hash(uint64_t hash)
{
    const uint64_t below_signs = HASH_PLUS - 1;
    return (hash >> (64 - TERM_BITS) & ~below_signs) | (hash & below_signs);
}

/* Each is TERM_NONE where there is no such term. The pair is of the word at `index` and the next. */
static inline uint64_t words_term(const struct words *words, size_t index)
{
    return term_of_hash(words->hashes[index]);
}

static inline uint64_t words_pair_term(const struct words *words, size_t index)
{
    const uint64_t *pair = &words->hashes[index];
    if (index + 1 == words->count || !(pair[0] & pair[1] & HASH_IS_CHARACTER))
        return TERM_NONE;
    return term_of_hash(words_mix(pair[0] >> 7, pair[1]) | HASH_IS_WORD | HASH_IS_CHARACTER);
}
