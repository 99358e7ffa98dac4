#include "parser/html/sanitise.h"

#include "base/url/url.h"
#include "parser/html/characters.h"
#include "parser/html/display.h"
#include "parser/html/embeds.h"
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
    const struct html_walker *walker;
    bool in_noscript;
    size_t player_depth; /* of the open element that has become a link, or 0 */
    /* The last picture or player, without its query. Empty once its twin has been seen. */
    struct bytes last_source;
    bool last_was_in_noscript;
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

static struct bytes without_www(struct bytes host)
{
    return bytes_start_with_any_case(host, BYTES("www.")) ? bytes_skip(host, strlen("www.")) : host;
}

static bool is_in_authority(char c)
{
    return c != '/' && c != '?' && c != '#';
}

bool html_add_schemeless_url(struct buffer *out, struct bytes site, struct bytes reference)
{
    reference = bytes_trim(reference);
    struct bytes rest = reference, port = scan_while(&rest, is_in_authority), host = bytes_cut(&port, ':');
    scan_while(&port, ascii_is_digit);
    if (!bytes_find(host, BYTES(".")) || port.size || !url_is_web(site) ||
        !bytes_equal_any_case(without_www(host), without_www(url_split(site).host)))
        return false;
    struct buffer url = {0};
    buffer_format(&url, "%.*s://%.*s", BYTES_FORMAT(url_scheme(site)), BYTES_FORMAT(reference));
    bool is_safe = html_add_safe_url(out, site, buffer_bytes(&url));
    buffer_free(&url);
    return is_safe;
}

static bool add_url(struct sanitiser *sanitiser, struct bytes reference)
{
    return html_add_schemeless_url(&sanitiser->url, sanitiser->base, reference) ||
           html_add_safe_url(&sanitiser->url, sanitiser->base, reference);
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
        if (!add_url(sanitiser, url)) {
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
        else if (!add_url(sanitiser, value) && html_element_is(element, "img") && is_inline_image(value))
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

/* A lazy element has a twin for browsers without scripts, in a `noscript` just before or after it. */
static bool is_twin(struct sanitiser *sanitiser, struct bytes source)
{
    source = scan_until(&source, '?');
    bool twin = source.size && sanitiser->in_noscript != sanitiser->last_was_in_noscript &&
                bytes_equal(source, sanitiser->last_source);
    sanitiser->last_source = twin ? BYTES("") : source;
    sanitiser->last_was_in_noscript = sanitiser->in_noscript;
    return twin;
}

static bool is_in_language_name(char c)
{
    return scan_is_alphanumeric(c) || c == '-' || c == '_' || c == '+' || c == '#';
}

static void add_language_class(struct sanitiser *sanitiser, const struct html_token *token)
{
    struct bytes classes = token->classes;
    for (struct bytes class; (class = scan_word(&classes)).size;) {
        struct bytes rest = class;
        if (scan_take(&rest, BYTES("language-")) && scan_while(&rest, is_in_language_name).size &&
            !rest.size) {
            add_attribute(sanitiser, token->element, BYTES("class"), class);
            return;
        }
    }
}

/* Adds the attribute if it is allowed and not yet in the set `written`. */
static void add_once(struct sanitiser *sanitiser, const struct html_element *element,
                     struct html_attribute attribute, unsigned *written)
{
    unsigned place;
    struct bytes name = allowed_name(element, attribute.name, &place);
    if (name.size && !(*written & 1u << place)) {
        *written |= 1u << place;
        add_attribute(sanitiser, element, name, attribute.value);
    }
}

static void add_start_tag(struct sanitiser *sanitiser, const struct html_token *token)
{
    const struct html_element *element = token->element;
    struct embed_sources sources = {0};
    if (element->traits & HTML_MEDIA) {
        sources = embed_sources_of(token);
        if (element->traits & HTML_VOID && is_twin(sanitiser, sources.src))
            return;
    }
    buffer_add_char(sanitiser->out, '<');
    buffer_add_string(sanitiser->out, element->name);
    unsigned written = 0;
    if (sources.is_lazy) {
        add_once(sanitiser, element, (struct html_attribute){BYTES("src"), sources.src}, &written);
        add_once(sanitiser, element, (struct html_attribute){BYTES("srcset"), sources.srcset}, &written);
    }
    struct html_attribute attribute;
    for (struct bytes rest = token->attributes; html_next_attribute(&rest, &attribute);)
        add_once(sanitiser, element, attribute, &written);
    if (element->traits & HTML_PLAYBACK)
        add_once(sanitiser, element, (struct html_attribute){BYTES("controls"), BYTES("")}, &written);
    if (element->traits & HTML_LISTING)
        add_language_class(sanitiser, token);
    buffer_add_char(sanitiser->out, '>');
}

/* Adds a link to `sanitiser->url`, apart from the words around it. Links cannot nest, so inside one it adds
 * the address as text. */
static void add_link(struct sanitiser *sanitiser, struct bytes title)
{
    struct buffer *out = sanitiser->out;
    struct bytes url = buffer_bytes(&sanitiser->url);
    const struct html_walker *walker = sanitiser->walker;
    if (out->size &&
        (scan_is_alphanumeric(out->data[out->size - 1]) || bytes_end_with(buffer_bytes(out), BYTES("</a>"))))
        buffer_add_char(out, ' ');
    if (walker->families[walker->depth] & HTML_ANCHOR) {
        html_add_text(out, url, HTML_ESCAPE);
    } else {
        buffer_add(out, BYTES("<a href=\""));
        html_add_text(out, url, HTML_ESCAPE | HTML_QUOTE);
        buffer_add(out, BYTES("\">"));
        html_add_text(out, title.size ? title : url, title.size ? HTML_DECODE | HTML_ESCAPE : HTML_ESCAPE);
        buffer_add(out, BYTES("</a>"));
    }
    if (scan_is_alphanumeric(scan_peek(walker->tokenizer.rest)))
        buffer_add_char(out, ' ');
}

/* `object` names its player up to three times: in an attribute, in a `param` and in an `embed`. */
static void replace_player(struct sanitiser *sanitiser, const struct html_token *token)
{
    size_t depth = sanitiser->walker->depth;
    if (token->kind == HTML_END && depth < sanitiser->player_depth)
        sanitiser->player_depth = 0;
    if (token->kind == HTML_END || sanitiser->player_depth)
        return;
    struct embed_player player = embed_player_of(token);
    sanitiser->value.size = sanitiser->url.size = 0;
    buffer_add(&sanitiser->value, player.prefix);
    html_add_text(&sanitiser->value, player.reference, HTML_DECODE);
    html_add_safe_url(&sanitiser->url, sanitiser->base, buffer_bytes(&sanitiser->value));
    if (!player.reference.size || !url_is_web(buffer_bytes(&sanitiser->url)) ||
        is_twin(sanitiser, player.reference))
        return;
    add_link(sanitiser, bytes_trim(html_attribute_value(token, BYTES("title"))));
    bool is_in_object = depth > 1 && html_element_is(sanitiser->walker->open[depth - 2], "object");
    sanitiser->player_depth = depth - is_in_object;
}

static void add_end_tag(struct buffer *out, const struct html_element *element)
{
    buffer_add(out, BYTES("</"));
    buffer_add_string(out, element->name);
    buffer_add_char(out, '>');
}

static void add_token(struct sanitiser *sanitiser, const struct html_token *token)
{
    if (token->kind == HTML_TEXT) {
        html_add_text(sanitiser->out, token->source, HTML_DECODE | HTML_ESCAPE);
        return;
    }
    unsigned traits = token->element->traits;
    bool is_allowed = traits & (HTML_ALLOWED | HTML_MATH);
    if (is_allowed && token->kind == HTML_START)
        add_start_tag(sanitiser, token);
    else if (is_allowed && !(traits & HTML_VOID))
        add_end_tag(sanitiser->out, token->element);
    else if (traits & HTML_PLAYER)
        replace_player(sanitiser, token);
    else if (traits & HTML_CODE)
        formula_add_tex(sanitiser->out, token, HTML_ESCAPE);
    else if (!is_allowed && html_element_is(token->element, "noscript"))
        sanitiser->in_noscript = token->kind == HTML_START;
}

static void sanitise(struct buffer *out, struct bytes html, struct bytes base, size_t limit,
                     enum display_mode mode)
{
    struct display display;
    display_start(&display, html, mode);
    struct sanitiser sanitiser = {out, base, .limit = limit, .walker = &display.walker};
    for (struct html_token token; out->size <= limit && display_next(&display, &token);)
        add_token(&sanitiser, &token);
    display_free(&display);
    buffer_free(&sanitiser.value);
    buffer_free(&sanitiser.url);
}

void html_sanitise(struct buffer *out, struct bytes html, struct bytes base, size_t limit)
{
    sanitise(out, html, base, limit, DISPLAY_HTML);
}

void html_sanitise_literal(struct buffer *out, struct bytes html, struct bytes base, size_t limit)
{
    sanitise(out, html, base, limit, DISPLAY_LITERAL);
}
