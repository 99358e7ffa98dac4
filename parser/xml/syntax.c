#include "parser/xml/syntax.h"

#include "parser/html/tokenizer.h"
#include "parser/text/scan.h"

static bool starts_name(char c)
{
    return ascii_is_letter(c) || c == '_' || c & 0x80;
}

bool xml_continues_name(char c)
{
    return starts_name(c) || ascii_is_digit(c) || c == '-' || c == '.';
}

struct bytes xml_take_name(struct bytes *rest)
{
    struct bytes start = *rest;
    if (starts_name(scan_peek(*rest)))
        scan_while(rest, xml_continues_name);
    while (rest->size < start.size && scan_peek(*rest) == ':' &&
           starts_name(scan_peek(bytes_skip(*rest, 1)))) {
        *rest = bytes_skip(*rest, 1);
        scan_while(rest, xml_continues_name);
    }
    return scan_taken(start, *rest);
}

struct bytes xml_local_name(struct bytes name)
{
    scan_past(&name, BYTES(":"));
    return name;
}

struct bytes xml_take_doctype_piece(struct bytes *rest)
{
    struct bytes start = *rest;
    char first = scan_peek(*rest);
    *rest = bytes_skip(*rest, 1);
    if (first == '"' || first == '\'')
        bytes_cut(rest, first);
    else if (bytes_start_with(start, BYTES("<!--")) && !scan_past(rest, BYTES("-->")))
        scan_count(rest, rest->size);
    return scan_taken(start, *rest);
}

/* Returns its internal subset. */
static struct bytes take_doctype(struct bytes *rest)
{
    while (rest->size && rest->data[0] != '>' && rest->data[0] != '[' && rest->data[0] != '<')
        *rest = bytes_skip(*rest, 1);
    struct bytes subset = BYTES("");
    if (scan_take(rest, BYTES("["))) {
        subset = *rest;
        while (rest->size && rest->data[0] != ']')
            xml_take_doctype_piece(rest);
        subset = scan_taken(subset, *rest);
        bytes_cut(rest, '>');
    }
    scan_take(rest, BYTES(">"));
    return subset;
}

/* Skips a tag that is not the root, and with it the content of a script or the like. */
static void skip_html(struct html_tokenizer *junk)
{
    struct html_token token;
    html_next_token(junk, &token);
}

bool xml_find_root(struct bytes text, const struct xml_roots *roots, struct xml_prolog *prolog)
{
    *prolog = (struct xml_prolog){0};
    struct html_tokenizer junk = {.rest = text};
    for (bool first = true;;) {
        prolog->has_junk |= bytes_trim(scan_until(&junk.rest, '<')).size > 0;
        if (!junk.rest.size)
            return false;
        struct bytes after = bytes_skip(junk.rest, 1), name = xml_local_name(xml_take_name(&after));
        bool is_page = scan_has_word(BYTES("html head body"), name);
        if (bytes_start_with_any_case(junk.rest, BYTES("<!doctype"))) {
            junk.rest = bytes_skip(junk.rest, strlen("<!doctype"));
            prolog->subset = take_doctype(&junk.rest);
        } else if (scan_take(&junk.rest, BYTES("<!--"))) {
            if (!scan_past(&junk.rest, BYTES("-->")))
                return false;
        } else if (scan_take(&junk.rest, BYTES("<?")) || scan_take(&junk.rest, BYTES("<!"))) {
            while (junk.rest.size && junk.rest.data[0] != '<' && scan_count(&junk.rest, 1).data[0] != '>')
                continue;
        } else if ((scan_has_word(bytes_of(roots->anywhere), name) && (first || scan_space(&after))) ||
                   (first && scan_has_word(bytes_of(roots->first), name))) {
            prolog->from_root = junk.rest;
            return true;
        } else if (is_page && !roots->inside_page) {
            return false;
        } else {
            first = first && !name.size;
            prolog->has_junk = true;
            skip_html(&junk);
        }
    }
}

static bool is_plain_in_tag(char c)
{
    return c != '>' && c != '"' && c != '\'';
}

static enum xml_tag take_tag(struct bytes *rest)
{
    struct bytes start = *rest;
    while (scan_while(rest, is_plain_in_tag), rest->size) {
        char c = scan_count(rest, 1).data[0];
        if (c == '>')
            return start.data[1] == '/' ? XML_TAG_END : rest->data[-2] == '/' ? XML_TAG_EMPTY : XML_TAG_START;
        scan_until(rest, c);
        scan_count(rest, 1);
    }
    return XML_TAG_NONE;
}

enum xml_tag xml_next_tag(struct bytes *rest, struct bytes *tag)
{
    while (scan_until(rest, '<'), rest->size) {
        *tag = *rest;
        struct bytes end = scan_take(rest, BYTES("<![CDATA[")) ? BYTES("]]>")
                           : scan_take(rest, BYTES("<!--"))    ? BYTES("-->")
                           : scan_take(rest, BYTES("<?"))      ? BYTES("?>")
                                                               : BYTES("");
        if (!end.size)
            return take_tag(rest);
        if (!scan_past(rest, end))
            break;
    }
    return XML_TAG_NONE;
}
