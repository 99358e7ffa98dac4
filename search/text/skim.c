#include "search/text/skim.h"

#include "base/lanes.h"
#include "base/memory.h"

enum {
    /* These bound the work that is wasted where skimming decides nothing. */
    MOST_SKIMMED_PHRASES = 8,
    MOST_EXCERPTS = 4, /* of one value, for one phrase */
    LONGEST_EXCERPT = 1024,
    CASE_BIT = 0x20,
};

/* Whether the needle's first and last byte are in their places, for any of the next 16 starts. */
static inline bool may_start_in_lanes(const char *text, struct bytes needle)
{
    lanes first, last;
    memcpy(&first, text, sizeof first);
    memcpy(&last, text + needle.size - 1, sizeof last);
    lane_mask found = ((first | CASE_BIT) == (unsigned char)(needle.data[0] | CASE_BIT)) &
                      ((last | CASE_BIT) == (unsigned char)(needle.data[needle.size - 1] | CASE_BIT));
    return lanes_first(found) < sizeof found;
}

/* The next place of the needle in either ASCII case, or the text's size. strcasestr() takes no length. */
static size_t find(struct bytes text, size_t at, struct bytes needle)
{
    while (at + needle.size <= text.size) {
        size_t end = LESSER(at + sizeof(lanes), text.size - needle.size + 1);
        if (end - at == sizeof(lanes) && !may_start_in_lanes(text.data + at, needle))
            at = end;
        for (; at < end; at++)
            if (!((text.data[at] ^ needle.data[0]) & ~CASE_BIT) &&
                bytes_start_with_any_case(bytes_skip(text, at), needle))
                return at;
    }
    return text.size;
}

/* The start of the tag that `at` is in, or NULL. */
static const char *open_tag(struct bytes html, size_t at)
{
    const char *tag = memrchr(html.data, '<', at);
    return tag && !memchr(tag, '>', (size_t)(html.data + at - tag)) ? tag : NULL;
}

/* A space outside all tags ends a word, whatever is around it. So an excerpt between two such spaces has the
 * same words on its own as it has in the text. Empty if there is no short one. */
static struct bytes excerpt_around(struct bytes text, size_t start, size_t end, bool is_html)
{
    for (const char *before = text.data + start; before;) {
        const char *space = memrchr(text.data, ' ', (size_t)(before - text.data));
        start = space ? (size_t)(space - text.data) : 0;
        before = is_html ? open_tag(text, start) : NULL;
    }
    for (bool in_tag = true; in_tag && end - start <= LONGEST_EXCERPT; end += in_tag) {
        const char *space = memchr(text.data + end, ' ', text.size - end);
        end = space ? (size_t)(space - text.data) : text.size;
        in_tag = space && is_html && open_tag(text, end);
    }
    /* Ruby readings, in <rt> and <rp>, are moved out of their place. */
    bool has_ruby = is_html && find(bytes_take(text, end), 0, BYTES("<r")) < end;
    return has_ruby || end - start > LONGEST_EXCERPT ? BYTES("") : bytes_skip(bytes_take(text, end), start);
}

static bool is_spotted(const struct phrase *phrase, const struct item_fields *fields, enum entry_field field,
                       struct words *scratch)
{
    struct bytes text = stored_escaped_text(item_field(fields, field)), typed = phrase->typed;
    bool is_html = field == ENTRY_CONTENT_HTML;
    for (size_t at = 0, tried = 0; tried < MOST_EXCERPTS && (at = find(text, at, typed)) < text.size; at++) {
        size_t end = at + typed.size;
        if ((at && ascii_is_alphanumeric(text.data[at - 1])) ||
            (end < text.size && !phrase->prefix.size && ascii_is_alphanumeric(text.data[end])))
            continue;
        words_set_excerpt(scratch, excerpt_around(text, at, end, is_html), is_html);
        if (phrase_is_in(phrase, scratch))
            return true;
        tried++;
    }
    return false;
}

/* The fields that a query can name are short, so they are split whole. */
static bool is_in_short_fields(const struct phrase *phrase, struct item_fields fields, struct words *scratch)
{
    fields.members[ENTRY_CONTENT_HTML] = fields.members[ENTRY_SUMMARY] = BYTES("");
    words_set_item(scratch, &fields, "");
    return phrase_is_in(phrase, scratch);
}

static enum skim_result skim_phrase(const struct phrase *phrase, const struct item_fields *fields,
                                    struct phrase_facts facts, struct words *scratch)
{
    if ((facts.present | facts.absent) & phrase_bit(phrase))
        return facts.present & phrase_bit(phrase) ? SKIM_MATCHES : SKIM_FAILS;
    if (!fields || phrase->number >= MOST_SKIMMED_PHRASES || phrase->field == SEARCH_LANGUAGE)
        return SKIM_UNSURE;
    if (phrase->field != SEARCH_ANY_FIELD)
        return is_in_short_fields(phrase, *fields, scratch) ? SKIM_MATCHES : SKIM_FAILS;
    bool is_there = is_spotted(phrase, fields, ENTRY_TITLE, scratch) ||
                    is_spotted(phrase, fields, ENTRY_CONTENT_HTML, scratch) ||
                    is_spotted(phrase, fields, ENTRY_SUMMARY, scratch);
    return is_there ? SKIM_MATCHES : SKIM_UNSURE;
}

static enum skim_result opposite(enum skim_result result)
{
    return result == SKIM_UNSURE ? result : result == SKIM_FAILS ? SKIM_MATCHES : SKIM_FAILS;
}

enum skim_result skim_item(const struct expression *expression, const struct item_fields *fields,
                           struct phrase_facts facts, struct words *scratch)
{
    enum skim_result deciding = expression->kind == EXPRESSION_ANY ? SKIM_MATCHES : SKIM_FAILS;
    enum skim_result result = opposite(deciding);
    const struct phrase *phrase = expression->phrase;
    if (phrase)
        result = skim_phrase(phrase, fields, facts, scratch);
    for (size_t i = 0; i < expression->count && result != deciding; i++) {
        enum skim_result part = skim_item(&expression->parts[i], fields, facts, scratch);
        result = part == opposite(deciding) ? result : part;
    }
    return expression->negated ? opposite(result) : result;
}
