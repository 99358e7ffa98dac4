#include "search/text/expression.h"

#include "base/memory.h"
#include "base/utf8.h"

enum {
    MOST_INDEXED_PREFIXES = 8, /* each may stand for thousands of terms */
};

static const char *const field_names[SEARCH_FIELDS] = {
    [SEARCH_TITLE] = "title:", [SEARCH_AUTHOR] = "author:", [SEARCH_TAG] = "tag:",
    [SEARCH_SITE] = "site:",   [SEARCH_LANGUAGE] = "lang:",
};

/* The whole text, or a bracket that is open. OR binds more tightly than AND, so it is all of some clauses,
 * each of which is any of its parts. */
struct bracket {
    struct expression clauses;
    enum search_field field; /* for the phrases that name none */
    bool after_or;
    struct bracket *outer;
};

struct expression_parser {
    struct arena *arena;
    struct bytes text; /* what is left */
    bool after_not;
    struct bracket *bracket;
    size_t phrases, prefixes;
};

/* Straight quotes, and the curly ones that phones put in their place. */
static bool is_quote(uint32_t code_point)
{
    return code_point == '"' || (code_point >= 0x201C && code_point <= 0x201E);
}

static bool is_space(uint32_t code_point)
{
    return code_point <= ' ' || code_point == 0xA0 || code_point == 0x3000;
}

static bool ends_word(uint32_t code_point)
{
    return is_space(code_point) || is_quote(code_point) || code_point == '(' || code_point == ')';
}

static bool skip_char(struct bytes *text, char c)
{
    bool found = text->size && text->data[0] == c;
    *text = bytes_skip(*text, found);
    return found;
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

static void add_term(struct phrase *phrase, struct term_range range)
{
    if (range.first && phrase->term_count < PHRASE_MAX_TERMS)
        phrase->terms[phrase->term_count++] = range;
}

/* A pair of characters is rarer than either, so it stands for both. */
static void choose_terms(struct phrase *phrase, const struct words *words)
{
    for (size_t i = 0; i < phrase->count; i++) {
        uint64_t term = words_pair_term(words, i);
        if (!term && !(i && words_pair_term(words, i - 1)))
            term = words_term(words, i);
        add_term(phrase, (struct term_range){term, term});
    }
}

/* NULL if the text has no word. */
static struct phrase *phrase_of(struct expression_parser *parser, struct bytes text, enum search_field field,
                                bool starred)
{
    struct words words = {0};
    words_add_query(&words, text, field);
    struct phrase *phrase = NULL;
    if (words.count) {
        phrase = ARENA_NEW(parser->arena, struct phrase, 1);
        *phrase = (struct phrase){.number = parser->phrases++, .field = field};
        phrase->typed =
            arena_bytes(parser->arena, bytes_take(text, text.size - bytes_end_with(text, BYTES("*"))));
        phrase->path = arena_bytes(parser->arena, buffer_bytes(&words.path));
        if (starred)
            phrase->prefix = arena_bytes(parser->arena, bytes_of(words_spelling(&words, words.count - 1)));
        phrase->count = words.count - (phrase->prefix.size > 0);
        phrase->hashes = ARENA_NEW(parser->arena, uint64_t, words.count);
        memcpy(phrase->hashes, words.hashes, words.count * sizeof *words.hashes);

        /* An item may have its language from its feed, which can change with no event. */
        if (field != SEARCH_LANGUAGE)
            choose_terms(phrase, &words);
        if (phrase->prefix.size && parser->prefixes++ < MOST_INDEXED_PREFIXES)
            add_term(phrase, words_prefix_terms(&words, phrase->count));
    }
    words_free(&words);
    return phrase;
}

static void append(struct arena *arena, struct expression *whole, struct expression part)
{
    whole->parts = arena_extend(arena, whole->parts, whole->count, sizeof part);
    whole->parts[whole->count++] = part;
}

static void add_part(struct expression_parser *parser, struct expression part)
{
    struct expression *clauses = &parser->bracket->clauses;
    if (!parser->bracket->after_or)
        append(parser->arena, clauses, (struct expression){.kind = EXPRESSION_ANY});
    append(parser->arena, &clauses->parts[clauses->count - 1], part);
    parser->bracket->after_or = false;
}

/* A node with one part is that part, which keeps the tree shallow however many brackets there are. */
static struct expression simplified(struct expression node)
{
    if (node.count != 1)
        return node;
    node.parts[0].negated ^= node.negated;
    return node.parts[0];
}

static void open_bracket(struct expression_parser *parser, enum search_field field, bool negated)
{
    struct bracket *bracket = ARENA_NEW(parser->arena, struct bracket, 1);
    *bracket = (struct bracket){{.kind = EXPRESSION_ALL, .negated = negated}, field, false, parser->bracket};
    parser->bracket = bracket;
    parser->after_not = false;
}

/* Returns what it held. */
static struct expression close_bracket(struct expression_parser *parser)
{
    struct expression clauses = parser->bracket->clauses;
    for (size_t i = 0; i < clauses.count; i++)
        clauses.parts[i] = simplified(clauses.parts[i]);
    clauses = clauses.count ? simplified(clauses) : (struct expression){0};
    parser->bracket = parser->bracket->outer;
    parser->after_not = false;
    if (parser->bracket && !expression_is_empty(&clauses))
        add_part(parser, clauses);
    return clauses;
}

/* Moves past OR, AND or NOT. At the start of a bracket the first two are words, as is a NOT alone. */
static bool read_operator(struct expression_parser *parser)
{
    struct bytes rest = parser->text, word = take_until(&rest, ends_word);
    bool follows = parser->bracket->clauses.count;
    if (follows && bytes_equal(word, BYTES("OR")))
        parser->bracket->after_or = true;
    else if ((follows || bytes_trim(rest).size) && bytes_equal(word, BYTES("NOT")))
        parser->after_not = !parser->after_not;
    else if (!follows || !bytes_equal(word, BYTES("AND")))
        return false;
    parser->text = rest;
    return true;
}

/* Moves past the spaces after a field's colon. False if nothing follows that could be searched for there. */
static bool skip_to_operand(struct bytes *text)
{
    bool spaced = false;
    while (skip_one(text, is_space))
        spaced = true;
    if (!text->size || !spaced)
        return text->size;
    struct bytes rest = *text, word = take_until(&rest, ends_word);
    return text->data[0] != ')' && text->data[0] != '-' && !bytes_equal(word, BYTES("OR")) &&
           !bytes_equal(word, BYTES("AND")) && !bytes_equal(word, BYTES("NOT"));
}

/* A field's name without an operand is a word. */
static enum search_field read_field(struct expression_parser *parser)
{
    for (enum search_field field = 0; field < SEARCH_FIELDS; field++) {
        struct bytes name = bytes_of(field_names[field]), rest = bytes_skip(parser->text, name.size);
        if (name.size && bytes_start_with_any_case(parser->text, name) && skip_to_operand(&rest)) {
            parser->text = rest;
            return field;
        }
    }
    return parser->bracket->field;
}

/* A word, a quoted phrase, or the start of a bracket. */
static void read_operand(struct expression_parser *parser)
{
    struct bytes *text = &parser->text;
    bool negated = skip_char(text, '-') != parser->after_not;
    enum search_field field = read_field(parser);
    if (skip_char(text, '(')) {
        open_bracket(parser, field, negated);
        return;
    }
    bool quoted = skip_one(text, is_quote);
    struct bytes piece = take_until(text, quoted ? is_quote : ends_word);
    bool starred = bytes_end_with(piece, BYTES("*"));
    if (quoted && skip_one(text, is_quote))
        starred |= bytes_start_with(*text, BYTES("*"));

    const struct phrase *phrase = phrase_of(parser, piece, field, starred);
    if (phrase) {
        add_part(parser,
                 (struct expression){.kind = EXPRESSION_PHRASE, .negated = negated, .phrase = phrase});
        parser->after_not = false;
    }
}

bool expression_parse(struct arena *arena, struct bytes text, struct expression *expression,
                      struct error *error)
{
    *expression = (struct expression){0};
    if (text.size > EXPRESSION_MAX_SIZE)
        return error_set(error, ERROR_INVALID, "q is longer than %d bytes", EXPRESSION_MAX_SIZE);

    struct expression_parser parser = {.arena = arena, .text = text};
    open_bracket(&parser, SEARCH_ANY_FIELD, false);
    while (parser.text.size) {
        if (skip_char(&parser.text, ')')) {
            if (parser.bracket->outer)
                close_bracket(&parser);
        } else if (!skip_one(&parser.text, is_space) && !read_operator(&parser)) {
            read_operand(&parser);
        }
    }
    if (parser.phrases > EXPRESSION_MAX_PHRASES)
        return error_set(error, ERROR_INVALID, "q has more than %d words and phrases",
                         EXPRESSION_MAX_PHRASES);
    while (parser.bracket)
        *expression = close_bracket(&parser);
    return true;
}

static bool stands_at(const struct phrase *phrase, const struct words *words, size_t at)
{
    for (size_t i = 0; i < phrase->count; i++)
        if (!words_has_at(words, at + i, phrase->hashes[i]))
            return false;
    return !phrase->prefix.size ||
           strncmp(words_spelling(words, at + phrase->count), phrase->prefix.data, phrase->prefix.size) == 0;
}

bool phrase_is_in(const struct phrase *phrase, const struct words *words)
{
    struct word_range range = words->fields[phrase->field];
    size_t length = phrase->count + (phrase->prefix.size > 0);
    for (size_t at = range.first; at + length <= range.end; at++)
        if (stands_at(phrase, words, at))
            return !phrase->path.size || bytes_start_with(buffer_bytes(&words->path), phrase->path);
    return false;
}

bool expression_matches(const struct expression *expression, const struct words *words)
{
    if (expression->kind == EXPRESSION_PHRASE)
        return phrase_is_in(expression->phrase, words) != expression->negated;
    /* One part decides: for ANY one that matches, for ALL one that does not. */
    bool deciding = expression->kind == EXPRESSION_ANY;
    for (size_t i = 0; i < expression->count; i++)
        if (expression_matches(&expression->parts[i], words) == deciding)
            return deciding != expression->negated;
    return deciding == expression->negated;
}
