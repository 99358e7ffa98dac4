/* Reads what people type into a search box (`q`): words, "a phrase", a prefix*, field:word, OR, AND, NOT or
 * -word, and brackets. No text is a syntax error: a quote or bracket that is not closed ends with the text,
 * an operator that lacks a side is passed over, and most punctuation only separates words. Pure. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "search/text/words.h"

enum {
    EXPRESSION_MAX_SIZE = 2048,
    EXPRESSION_MAX_PHRASES = 64,
    PHRASE_MAX_TERMS = 6,
};

/* One word or more, side by side. */
struct phrase {
    size_t number; /* from 0, in the order of the text */
    enum search_field field;
    struct bytes typed; /* without its quotes and star */
    uint64_t *hashes;
    size_t count;
    struct bytes prefix; /* unless empty, one more word follows, which begins so */
    struct bytes path;   /* for a site: how the link's path begins, as in `struct words` */

    /* An item that has the phrase has a term in each of these. With none, no index can find it. */
    struct term_range terms[PHRASE_MAX_TERMS];
    size_t term_count;
};

/* For a set of an expression's phrases. */
static inline uint64_t phrase_bit(const struct phrase *phrase)
{
    return UINT64_C(1) << phrase->number;
}

/* What an index knows of one item: sets of phrase_bit(). */
struct phrase_facts {
    uint64_t present, absent;
};

/* Whether every item with its term has the phrase: a whole word, with no sign, in any field. */
static inline bool phrase_is_its_term(const struct phrase *phrase)
{
    return phrase->field == SEARCH_ANY_FIELD && phrase->count == 1 && !phrase->prefix.size &&
           !(phrase->hashes[0] & (HASH_SIGNS | HASH_IS_CHARACTER));
}

bool phrase_is_in(const struct phrase *phrase, const struct words *words);

/* A tree, at most as deep as it has phrases. A zeroed one matches nothing, as does a text without words. */
struct expression {
    enum {
        EXPRESSION_ANY, /* of its parts */
        EXPRESSION_ALL,
        EXPRESSION_PHRASE,
    } kind;
    bool negated;
    struct expression *parts;
    size_t count;
    const struct phrase *phrase;
};

/* Fails with ERROR_INVALID past the limits above. The result lives in `arena`. */
bool expression_parse(struct arena *arena, struct bytes text, struct expression *expression,
                      struct error *error);

static inline bool expression_is_empty(const struct expression *expression)
{
    return expression->kind == EXPRESSION_ANY && !expression->count;
}

bool expression_matches(const struct expression *expression, const struct words *words);
