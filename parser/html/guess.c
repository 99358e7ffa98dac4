#include "parser/html/guess.h"

#include "parser/html/characters.h"
#include "parser/html/tokenizer.h"
#include "parser/text/scan.h"

bool guess_is_markup(struct bytes text)
{
    struct html_tokenizer tokenizer = {.rest = text};
    bool evident = false;
    for (struct html_token token; html_next_token(&tokenizer, &token);) {
        if (token.kind == HTML_TEXT)
            continue;
        unsigned traits = token.element->traits;
        bool is_known = traits & HTML_MATH || token.element->family & (HTML_RUBY | HTML_READING);
        if (traits & (HTML_UNKNOWN | HTML_RAW | HTML_HIDDEN) && !is_known)
            return false;
        evident = evident || token.kind == HTML_END || token.self_closing;
    }
    return evident;
}

static bool is_in_name(char c)
{
    return scan_is_alphanumeric(c) || c == '-' || c == ':';
}

/* As in Vec<U> and List<Object>. Old pages have <P> and <BR>. */
static bool is_type_name(struct bytes name, char before)
{
    bool is_capitalised = ascii_lower(name.data[0]) != name.data[0];
    return is_capitalised && scan_is_alphanumeric(before) &&
           (name.size == 1 ? name.data[0] != 'P' : name.data[1] >= 'a');
}

/* `rest` follows a "<". In "a<b and c>d" it names an element, but what comes next is no attribute. */
static bool begins_tag(struct bytes rest, char before)
{
    if (scan_take(&rest, BYTES("!")))
        return scan_peek(rest) == '-' || scan_peek(rest) == '[' || ascii_is_letter(scan_peek(rest));
    bool is_end = scan_take(&rest, BYTES("/"));
    if (!ascii_is_letter(scan_peek(rest)))
        return false;
    struct bytes name = scan_while(&rest, is_in_name);
    unsigned traits = html_element_named(name)->traits;
    bool is_known = !(traits & HTML_UNKNOWN), has_space = scan_space(&rest);
    if (scan_take(&rest, BYTES(">")))
        return is_end || (is_known && (traits & HTML_VOID || !is_type_name(name, before)));
    if (scan_take(&rest, BYTES("/>")) || traits & (HTML_VOID | HTML_RAW))
        return true;
    struct bytes attribute = scan_while(&rest, is_in_name);
    scan_space(&rest);
    if (!has_space || !attribute.size || !scan_take(&rest, BYTES("=")))
        return false;
    scan_space(&rest);
    return scan_peek(rest) == '"' || scan_peek(rest) == '\'' || (is_known && attribute.size > 1);
}

static bool has_tags(struct bytes text)
{
    for (;;) {
        struct bytes before = scan_until(&text, '<');
        if (!scan_take(&text, BYTES("<")))
            return false;
        if (begins_tag(text, before.size ? before.data[before.size - 1] : ' '))
            return true;
    }
}

static bool has_escaped_bracket(struct bytes text)
{
    while (bytes_cut(&text, '&'), text.size)
        if (bytes_start_with(text, BYTES("lt;")) || bytes_start_with(text, BYTES("#60;")))
            return true;
    return false;
}

/* Whether decoded text is a post, and not a sentence about HTML such as "Write <b>x</b> for bold". A sentence
 * has words around its tags, and a space before each. */
static bool is_post(struct bytes text)
{
    struct html_tokenizer tokenizer = {.rest = text};
    bool is_complete = false, opens = false, opens_block = false, closes = false, is_glued = false,
         has_link = false;
    char last = ' ';
    for (struct html_token token; html_next_token(&tokenizer, &token);
         last = token.source.data[token.source.size - 1]) {
        closes = token.kind != HTML_TEXT && !(token.element->traits & HTML_UNKNOWN);
        if (!closes)
            continue;
        bool has_source = token.element->traits & (HTML_MEDIA | HTML_PLAYER) && token.attributes.size;
        is_complete = is_complete || token.kind == HTML_END || has_source;
        is_glued = is_glued || (html_element_is(token.element, "br") && last != ' ' && last != '(');
        has_link = has_link || bytes_find(token.attributes, BYTES("://"));
        if (token.source.data == text.data) {
            opens = true;
            opens_block = token.element->traits & HTML_BLOCK || has_source;
        }
    }
    return is_glued || (is_complete && (opens_block || (opens && closes) || ((opens || closes) && has_link)));
}

struct field_text guess_format(struct buffer *scratch, struct field_text text)
{
    if ((text.format != TEXT_HTML && text.format != TEXT_HTML_IF_TAGGED) || has_tags(text.source))
        return text;
    if (has_escaped_bracket(text.source)) {
        scratch->size = 0;
        html_add_text(scratch, text.source, HTML_DECODE);
        if (is_post(buffer_bytes(scratch)))
            return (struct field_text){buffer_bytes(scratch), TEXT_HTML, text.base};
    }
    if (text.format == TEXT_HTML_IF_TAGGED)
        text.format = TEXT_WITH_REFERENCES;
    return text;
}
