#include "parser/xml/rewrite.h"

#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/text/scan.h"
#include "parser/xml/repair.h"

enum {
    MAX_INNER_QUOTES = 16,
    MAX_BARE_NAMES = 4,
};

static bool is_xml_character(uint32_t c)
{
    return c >= ' ' ? c < 0xD800 || (c > 0xDFFF && c < 0xFFFE) || (c > 0xFFFF && c <= 0x10FFFF)
                    : c == '\t' || c == '\n' || c == '\r';
}

static void add_reference(struct buffer *out, uint32_t code_point)
{
    buffer_add(out, BYTES("&#"));
    buffer_add_number(out, code_point);
    buffer_add_char(out, ';');
}

/* Some publishers write an emoji as the two halves that UTF-16 has for it. */
static uint32_t join_surrogates(uint32_t high, struct bytes *rest)
{
    struct bytes after = *rest;
    uint32_t low;
    if (high >> 10 != 0xD800 >> 10 || !scan_take(&after, BYTES("&")) || !html_take_number(&after, &low) ||
        low >> 10 != 0xDC00 >> 10)
        return high;
    *rest = after;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

/* `rest` follows an ampersand. */
static void rewrite_reference(struct buffer *out, struct bytes *rest, struct repairs *repairs)
{
    uint32_t code_point;
    if (html_take_number(rest, &code_point)) {
        code_point = join_surrogates(code_point, rest);
        if (is_xml_character(code_point))
            add_reference(out, code_point);
        else
            repairs->counts[REPAIR_CONTROL]++;
        return;
    }
    struct bytes after = *rest, name = scan_while(&after, scan_is_alphanumeric);
    const char *text = scan_take(&after, BYTES(";")) ? html_entity(scan_taken(*rest, after)) : NULL;
    if (text) {
        *rest = after;
        repairs->counts[REPAIR_HTML_ENTITY] += !scan_has_word(BYTES("lt gt amp quot apos"), name);
    } else {
        repairs->counts[REPAIR_AMPERSAND]++;
    }
    for (struct bytes characters = bytes_of(text ? text : "&"); characters.size;) {
        characters = bytes_skip(characters, utf8_decode(characters, &code_point));
        add_reference(out, code_point);
    }
}

static bool is_ordinary(char c)
{
    unsigned char byte = (unsigned char)c;
    return byte >= ' ' && byte != '&' && byte != '<' && byte != '>' && byte != '"' &&
           byte != HTML_NONCHARACTER_LEAD;
}

void xml_rewrite_text(struct buffer *out, struct bytes text, enum xml_place place, struct repairs *repairs)
{
    while (buffer_add(out, scan_while(&text, is_ordinary)), text.size) {
        uint32_t c = 0;
        size_t size = utf8_decode(text, &c);
        struct bytes character = scan_count(&text, size ? size : 1);
        repairs->counts[REPAIR_ANGLE_BRACKET] += c == '<' && place != XML_FROM_CDATA;
        if (c == '&' && place != XML_FROM_CDATA)
            rewrite_reference(out, &text, repairs);
        else if (c == '&' || c == '<' || c == '>' || (c == '"' && place == XML_IN_ATTRIBUTE))
            add_reference(out, c);
        else if (size && is_xml_character(c))
            buffer_add(out, character);
        else
            repairs->counts[REPAIR_CONTROL]++;
    }
}

/* Replaces non-ASCII bytes and extra colons with "_". No name that tidings looks for has either. */
void xml_rewrite_name(struct buffer *out, struct bytes name)
{
    bool has_prefix = false;
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        buffer_add_char(out, c & 0x80 || (c == ':' && has_prefix) ? '_' : c);
        has_prefix = has_prefix || c == ':';
    }
}

static bool at_tag_end(struct bytes rest)
{
    return bytes_start_with(rest, BYTES(">")) || bytes_start_with(rest, BYTES("/>"));
}

/* Whether a quote ends the value, to judge by what follows it. */
static bool ends_value(struct bytes rest)
{
    for (size_t names = 0; names < MAX_BARE_NAMES; names++) {
        scan_space(&rest);
        if (!rest.size || at_tag_end(rest) || (names && rest.data[0] == '='))
            return true;
        if (!xml_take_name(&rest).size)
            break;
    }
    return false;
}

static bool ends_inside_tag(struct bytes text, bool starts_inside)
{
    for (size_t at = text.size; at > 0; at--)
        if (text.data[at - 1] == '<' || text.data[at - 1] == '>')
            return text.data[at - 1] == '<';
    return starts_inside;
}

/* Copes with quotes and even HTML inside the value, and with a closing quote that is missing. */
static struct bytes take_quoted(struct bytes *rest, struct repairs *repairs)
{
    char quote = scan_count(rest, 1).data[0];
    struct bytes start = *rest, first = bytes_cut(rest, quote);
    if (first.size < start.size && ends_value(*rest))
        return first;

    repairs->counts[REPAIR_ATTRIBUTE]++;
    struct bytes in_tag = first;
    in_tag = scan_until(&in_tag, '>');
    if (in_tag.size < first.size && !bytes_find(in_tag, BYTES("<"))) {
        in_tag.size -= bytes_end_with(in_tag, BYTES("/"));
        *rest = bytes_skip(start, in_tag.size);
        return in_tag;
    }
    struct bytes further = *rest;
    bool holds_markup = bytes_find(first, BYTES("<")), in_markup = ends_inside_tag(first, false);
    for (size_t quotes = 0; quotes < MAX_INNER_QUOTES && further.size; quotes++) {
        struct bytes part = bytes_cut(&further, quote);
        if (!holds_markup && bytes_find(part, BYTES(">")))
            break;
        in_markup = ends_inside_tag(part, in_markup);
        if (further.size && !in_markup && ends_value(further)) {
            *rest = further;
            return bytes_take(start, start.size - further.size - 1);
        }
    }
    return first;
}

static struct bytes take_value(struct bytes *rest, struct repairs *repairs)
{
    scan_space(rest);
    bool has_value = scan_take(rest, BYTES("="));
    scan_space(rest);
    if (has_value && (scan_peek(*rest) == '"' || scan_peek(*rest) == '\''))
        return take_quoted(rest, repairs);
    repairs->counts[REPAIR_ATTRIBUTE]++;
    struct bytes start = *rest;
    while (has_value && rest->size && !ascii_is_space(rest->data[0]) && rest->data[0] != '<' &&
           !at_tag_end(*rest))
        *rest = bytes_skip(*rest, 1);
    return scan_taken(start, *rest);
}

static bool is_new(uint64_t *names, size_t count, struct bytes name)
{
    names[count] = bytes_hash(name, 0);
    for (size_t i = 0; i < count; i++)
        if (names[i] == names[count])
            return false;
    return true;
}

void xml_rewrite_attributes(struct buffer *out, struct bytes *rest, struct repairs *repairs)
{
    uint64_t names[XML_MAX_ATTRIBUTES];
    size_t count = 0;
    while (scan_space(rest), rest->size && rest->data[0] != '<' && !at_tag_end(*rest)) {
        struct bytes name = xml_take_name(rest);
        if (!name.size) {
            *rest = bytes_skip(*rest, 1);
            continue;
        }
        struct bytes value = take_value(rest, repairs);
        size_t start = out->size;
        buffer_add_char(out, ' ');
        xml_rewrite_name(out, name);
        if (count == XML_MAX_ATTRIBUTES || !is_new(names, count, bytes_skip(buffer_bytes(out), start))) {
            repairs->counts[REPAIR_ATTRIBUTE]++;
            out->size = start;
            continue;
        }
        count++;
        buffer_add(out, BYTES("=\""));
        xml_rewrite_text(out, value, XML_IN_ATTRIBUTE, repairs);
        buffer_add_char(out, '"');
    }
}
