#include "search/text/expression.h"

#include "base/utf8.h"

/* Straight quotes, and the curly ones that phones put in their rank. */
static bool is_quote(uint32_t code_point)
{
    return code_point == '"' || (code_point >= 0x201C && code_point <= 0x201E);
}

static bool is_space(uint32_t code_point)
{
    return code_point <= ' ' || code_point == 0xA0 || code_point == 0x3000;
}

static bool is_space_or_quote(uint32_t code_point)
{
    return is_space(code_point) || is_quote(code_point);
}

/* Moves past the first character if it is of that kind. */
static bool skip_one(struct bytes *text, bool (*is_kind)(uint32_t))
{
    uint32_t code_point;
    size_t length = utf8_decode(*text, &code_point);
    if (!length || !is_kind(code_point))
        return false;
    *text = bytes_skip(*text, length);
    return true;
}

static struct bytes take_until(struct bytes *text, bool (*is_end)(uint32_t))
{
    struct bytes start = *text;
    for (struct bytes ahead = *text; ahead.size && !skip_one(&ahead, is_end); ahead = *text)
        *text = bytes_skip(*text, 1);
    return bytes_take(start, start.size - text->size);
}

/* A pair of characters is rarer than either, so it stands for both. */
static void choose_terms(struct phrase *phrase)
{
    for (size_t i = 0; i < phrase->words.count && phrase->term_count < PHRASE_MAX_TERMS; i++) {
        uint64_t term = words_pair_term(&phrase->words, i);
        if (!term && !(i && words_pair_term(&phrase->words, i - 1)))
            term = words_term(&phrase->words, i);
        if (term)
            phrase->terms[phrase->term_count++] = term;
    }
}

static struct phrase phrase_of(struct arena *arena, struct bytes text, bool negated)
{
    struct words words = {0};
    words_add_text(&words, text);
    struct phrase phrase = {.words = {ARENA_NEW(arena, uint64_t, words.count), .count = words.count},
                            .negated = negated};
    for (size_t i = 0; i < words.count; i++)
        phrase.words.hashes[i] = words.hashes[i];
    words_free(&words);
    choose_terms(&phrase);
    return phrase;
}

static void add_phrase(struct arena *arena, struct expression *expression, struct phrase phrase,
                       bool alternative)
{
    if (!alternative) {
        expression->clauses =
            arena_extend(arena, expression->clauses, expression->count, sizeof(struct clause));
        expression->count++;
    }
    struct clause *clause = &expression->clauses[expression->count - 1];
    clause->phrases = arena_extend(arena, clause->phrases, clause->count, sizeof phrase);
    clause->phrases[clause->count++] = phrase;
    clause->has_negation |= phrase.negated;
}

bool expression_parse(struct arena *arena, struct bytes text, struct expression *expression,
                      struct error *error)
{
    *expression = (struct expression){0};
    if (text.size > EXPRESSION_MAX_SIZE)
        return error_set(error, ERROR_INVALID, "q is longer than %d bytes", EXPRESSION_MAX_SIZE);

    bool alternative = false;
    for (size_t phrases = 0; text.size;) {
        if (skip_one(&text, is_space))
            continue;
        bool negated = text.data[0] == '-';
        text = bytes_skip(text, negated);
        bool quoted = skip_one(&text, is_quote);
        struct bytes piece = take_until(&text, quoted ? is_quote : is_space_or_quote);
        if (quoted) {
            skip_one(&text, is_quote);
        } else if (!negated && expression->count && bytes_equal(piece, BYTES("OR"))) {
            alternative = true;
            continue;
        }

        struct phrase phrase = phrase_of(arena, piece, negated);
        if (!phrase.words.count)
            continue;
        if (++phrases > EXPRESSION_MAX_PHRASES)
            return error_set(error, ERROR_INVALID, "q has more than %d words and phrases",
                             EXPRESSION_MAX_PHRASES);
        add_phrase(arena, expression, phrase, alternative);
        alternative = false;
    }
    return true;
}

static bool contains(const struct words *words, const struct words *phrase)
{
    for (size_t at = 0; at + phrase->count <= words->count; at++)
        if (words->hashes[at] == phrase->hashes[0] &&
            memcmp(words->hashes + at, phrase->hashes, phrase->count * sizeof *phrase->hashes) == 0)
            return true;
    return false;
}

static bool satisfies(const struct words *words, const struct clause *clause)
{
    for (size_t i = 0; i < clause->count; i++)
        if (contains(words, &clause->phrases[i].words) != clause->phrases[i].negated)
            return true;
    return false;
}

bool expression_matches(const struct expression *expression, const struct words *words)
{
    for (size_t i = 0; i < expression->count; i++)
        if (!satisfies(words, &expression->clauses[i]))
            return false;
    return expression->count > 0;
}
