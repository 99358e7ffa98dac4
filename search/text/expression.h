/* Reads what people type into a search box (`q`): all words, "a phrase", this OR that, -word. No text is a
 * syntax error: a quote that is not closed ends with the text, and punctuation only separates words. An
 * expression without words matches nothing. Pure. */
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
    struct words words;
    bool negated;
    /* An item that has the phrase has all of these. */
    uint64_t terms[PHRASE_MAX_TERMS];
    size_t term_count;
};

/* An item must satisfy one of its phrases. */
struct clause {
    struct phrase *phrases;
    size_t count;
    bool has_negation; /* an item can satisfy it without any term, so no index helps */
};

/* An item must satisfy all of its clauses. */
struct expression {
    struct clause *clauses;
    size_t count;
};

/* Fails with ERROR_INVALID past the limits above. The result lives in `arena`. */
bool expression_parse(struct arena *arena, struct bytes text, struct expression *expression,
                      struct error *error);

static inline bool expression_is_empty(const struct expression *expression)
{
    return !expression->count;
}

bool expression_matches(const struct expression *expression, const struct words *words);
