#include "parser/html/characters.h"

#include "base/lanes.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "parser/text/scan.h"

#include <stdlib.h>

enum {
    LONGEST_NAME = 32,
    NO_CHARACTER = 0x110000,
    C1_LEAD = 0xC2, /* the first byte of U+0080 to U+00BF */
};

static const struct named_reference {
    const char *name, *text;
} entities[] = {
#include "parser/html/entity_table.inc"
};

/* HTML reads the controls U+0080 to U+009F as the punctuation that Windows-1252 has there: &#146; is a quote.
 */
static const uint16_t c1_replacements[32] = {
    0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178,
};

static int compare_entity(const void *name, const void *entity)
{
    return strcmp(name, ((const struct named_reference *)entity)->name);
}

const char *html_entity(struct bytes name)
{
    char key[LONGEST_NAME + 1] = {0};
    if (!name.size || name.size > LONGEST_NAME)
        return NULL;
    memcpy(key, name.data, name.size);
    const struct named_reference *found =
        bsearch(key, entities, COUNT_OF(entities), sizeof *entities, compare_entity);
    return found ? found->text : NULL;
}

bool html_take_number(struct bytes *rest, uint32_t *code_point)
{
    struct bytes text = *rest;
    if (!scan_take(&text, BYTES("#")))
        return false;
    bool hex = scan_take(&text, BYTES("x")) || scan_take(&text, BYTES("X"));
    struct bytes digits = scan_while(&text, hex ? ascii_is_hex_digit : ascii_is_digit);
    if (!digits.size)
        return false;
    uint32_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = LESSER(value * (hex ? 16 : 10) + (uint32_t)ascii_hex_value(digits.data[i]), NO_CHARACTER);
    scan_take(&text, BYTES(";"));
    *rest = text;
    *code_point = value;
    return true;
}

static void add_character(struct buffer *out, uint32_t code_point, unsigned coding)
{
    static const char *const escapes[0x80] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    if (code_point == 0xFFFE || code_point == 0xFFFF)
        utf8_encode(out, UTF8_REPLACEMENT);
    else if (code_point >= 0x80)
        utf8_encode(out, code_point < 0xA0 ? c1_replacements[code_point - 0x80] : code_point);
    else if (escapes[code_point] && coding & (code_point == '"' ? HTML_QUOTE : HTML_ESCAPE))
        buffer_add_string(out, escapes[code_point]);
    else if ((code_point >= ' ' && code_point != 0x7F) || code_point == '\n' || code_point == '\t')
        buffer_add_char(out, (char)code_point);
    else if (code_point == '\r' || code_point == '\f' || code_point == '\v')
        buffer_add_char(out, '\n');
}

/* `rest` follows an ampersand. A name without its semicolon counts only as a whole word that no "=" follows,
 * which leaves "?a=1&copy=2&region=3" alone. */
static void add_reference(struct buffer *out, struct bytes *rest, unsigned coding)
{
    uint32_t code_point;
    if (html_take_number(rest, &code_point)) {
        add_character(out, code_point, coding);
        return;
    }
    struct bytes after = *rest;
    scan_while(&after, scan_is_alphanumeric);
    bool complete = scan_take(&after, BYTES(";")) || scan_peek(after) != '=';
    const char *text = complete ? html_entity(scan_taken(*rest, after)) : NULL;
    if (text)
        *rest = after;
    for (struct bytes characters = bytes_of(text ? text : "&"); characters.size;) {
        characters = bytes_skip(characters, utf8_decode(characters, &code_point));
        add_character(out, code_point, coding);
    }
}

/* The bytes that may need more than copying. */
static lane_mask needs_care(lanes c)
{
    return ((c < ' ') & (c != '\n')) | (c == '&') | (c == '<') | (c == '>') | (c == '"') | (c == 0x7F) |
           (c == C1_LEAD) | (c == HTML_NONCHARACTER_LEAD);
}

void html_add_text(struct buffer *out, struct bytes text, unsigned coding)
{
    while (buffer_add(out, scan_count(&text, lanes_span(text, needs_care))), text.size) {
        uint32_t code_point = UTF8_REPLACEMENT;
        size_t size = utf8_decode(text, &code_point);
        text = bytes_skip(text, GREATER(size, 1));
        if (code_point == '&' && coding & HTML_DECODE)
            add_reference(out, &text, coding);
        else if (code_point != '\r' || scan_peek(text) != '\n')
            add_character(out, code_point, coding);
    }
}
