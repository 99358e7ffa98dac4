#include "parser/html/sanitise.h"

#include "base/url/url.h"
#include "parser/html/characters.h"
#include "parser/html/walker.h"
#include "parser/text/scan.h"

#define GLOBAL_ATTRIBUTES "title lang dir"
#define URL_ATTRIBUTES "href src cite poster"
#define SCHEMES                                                                                              \
    "http https mailto tel sms ftp ftps sftp magnet news nntp irc ircs xmpp gemini gopher geo rtsp mms"
#define INLINE_IMAGES "data:image/png data:image/gif data:image/jpeg data:image/webp data:image/avif"

struct sanitiser {
    struct buffer *out;
    struct bytes base;
    size_t limit;
    struct buffer value, url;
};

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static bool is_not_control(char c)
{
    return (unsigned char)c >= ' ';
}

static bool has_harmless_scheme(struct bytes url)
{
    struct bytes scheme = url_scheme(url);
    return !scheme.data || scan_has_word(BYTES(SCHEMES), scheme);
}

bool html_add_safe_url(struct buffer *out, struct bytes base, struct bytes reference)
{
    scan_while(&reference, is_blank);
    while (reference.size && is_blank(reference.data[reference.size - 1]))
        reference.size--;
    if (!reference.size)
        return false;

    /* Browsers skip tabs and line ends, even in the middle of "javascript". */
    struct buffer joined = {0};
    struct bytes rest = reference;
    if (scan_while(&rest, is_not_control).size < reference.size) {
        for (rest = reference; rest.size; rest = bytes_skip(rest, 1))
            buffer_add(&joined, scan_while(&rest, is_not_control));
        reference = buffer_bytes(&joined);
    }
    size_t start = out->size;
    url_resolve(out, base, reference);
    buffer_free(&joined);
    if (!has_harmless_scheme(bytes_skip(buffer_bytes(out), start)))
        out->size = start;
    return out->size > start;
}

static bool is_inline_image(struct bytes url)
{
    return scan_has_word(BYTES(INLINE_IMAGES), bytes_cut(&url, ';'));
}

static bool is_candidate_separator(char c)
{
    return ascii_is_space(c) || c == ',';
}

static bool is_in_descriptor(char c)
{
    return scan_is_alphanumeric(c) || c == '.';
}

/* "a.png 1x, b.png 2x". A URL may hold commas, but not end in one. */
static void add_source_set(struct sanitiser *sanitiser, struct bytes rest)
{
    struct buffer *set = &sanitiser->url;
    while (scan_while(&rest, is_candidate_separator), rest.size && set->size <= sanitiser->limit) {
        struct bytes url = scan_word(&rest);
        struct bytes descriptor = bytes_end_with(url, BYTES(",")) ? BYTES("") : bytes_cut(&rest, ',');
        while (bytes_end_with(url, BYTES(",")))
            url.size--;
        size_t start = set->size;
        buffer_add_string(set, start ? ", " : "");
        if (!html_add_safe_url(set, sanitiser->base, url)) {
            set->size = start;
            continue;
        }
        scan_space(&descriptor);
        descriptor = scan_while(&descriptor, is_in_descriptor);
        buffer_add_string(set, descriptor.size ? " " : "");
        buffer_add(set, descriptor);
    }
}

static void add_attribute(struct sanitiser *sanitiser, const struct html_element *element, struct bytes name,
                          struct bytes source)
{
    sanitiser->value.size = sanitiser->url.size = 0;
    html_add_text(&sanitiser->value, source, HTML_DECODE);
    struct bytes value = buffer_bytes(&sanitiser->value);
    bool is_set = bytes_equal(name, BYTES("srcset"));
    if (is_set || scan_has_word(BYTES(URL_ATTRIBUTES), name)) {
        if (is_set)
            add_source_set(sanitiser, value);
        else if (!html_add_safe_url(&sanitiser->url, sanitiser->base, value) &&
                 html_element_is(element, "img") && is_inline_image(value))
            buffer_add(&sanitiser->url, value);
        value = buffer_bytes(&sanitiser->url);
        if (!value.size)
            return;
    }
    buffer_add_char(sanitiser->out, ' ');
    buffer_add(sanitiser->out, name);
    buffer_add(sanitiser->out, BYTES("=\""));
    html_add_text(sanitiser->out, value, HTML_ESCAPE | HTML_QUOTE);
    buffer_add_char(sanitiser->out, '"');
}

/* The allow-list's own spelling of `name`, and its place there; empty if it is not allowed. */
static struct bytes allowed_name(const struct html_element *element, struct bytes name, unsigned *place)
{
    struct bytes lists[] = {bytes_of(element->attributes), BYTES(GLOBAL_ATTRIBUTES)};
    *place = 0;
    for (size_t i = 0; i < 2; i++)
        for (struct bytes word; (word = scan_word(&lists[i])).size; ++*place)
            if (bytes_equal_any_case(word, name))
                return word;
    return BYTES("");
}

static void add_start_tag(struct sanitiser *sanitiser, const struct html_token *token)
{
    buffer_add_char(sanitiser->out, '<');
    buffer_add_string(sanitiser->out, token->element->name);
    unsigned written = 0, place;
    struct html_attribute attribute;
    for (struct bytes rest = token->attributes; html_next_attribute(&rest, &attribute);) {
        struct bytes name = allowed_name(token->element, attribute.name, &place);
        if (name.size && !(written & 1u << place)) {
            written |= 1u << place;
            add_attribute(sanitiser, token->element, name, attribute.value);
        }
    }
    buffer_add_char(sanitiser->out, '>');
}

static void add_end_tag(struct buffer *out, const struct html_element *element)
{
    buffer_add(out, BYTES("</"));
    buffer_add_string(out, element->name);
    buffer_add_char(out, '>');
}

void html_sanitise(struct buffer *out, struct bytes html, struct bytes base, size_t limit)
{
    struct sanitiser sanitiser = {out, base, .limit = limit};
    struct html_walker walker;
    html_walk_start(&walker, html);
    for (struct html_token token; out->size <= limit && html_walk(&walker, &token);) {
        if (token.kind == HTML_TEXT)
            html_add_text(out, token.source, HTML_DECODE | HTML_ESCAPE);
        else if (!(token.element->traits & HTML_ALLOWED))
            continue;
        else if (token.kind == HTML_START)
            add_start_tag(&sanitiser, &token);
        else if (!(token.element->traits & HTML_VOID))
            add_end_tag(out, token.element);
    }
    buffer_free(&sanitiser.value);
    buffer_free(&sanitiser.url);
}
