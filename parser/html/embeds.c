#include "parser/html/embeds.h"

#include "base/memory.h"
#include "parser/text/scan.h"

#define LAZY_SOURCES                                                                                         \
    "data-src data-lazy-src data-lazy data-lazyload data-original data-original-src data-orig-src "          \
    "data-actualsrc data-echo data-cfsrc data-ezsrc data-tf-src data-src-cmplz nitro-lazy-src"
#define LAZY_SOURCE_SETS                                                                                     \
    "data-srcset data-lazy-srcset data-original-set data-ezsrcset data-tf-srcset nitro-lazy-srcset"

/* Not a flag such as data-lazy="true", nor a placeholder such as "data:image/gif…" or "about:blank". */
static bool is_address(struct bytes value)
{
    return (bytes_find(value, BYTES("/")) || bytes_find(value, BYTES("."))) &&
           !bytes_start_with(value, BYTES("data:"));
}

struct embed_sources embed_sources_of(const struct html_token *token)
{
    struct embed_sources own = {0}, lazy = {.is_lazy = true};
    struct html_attribute attribute;
    for (struct bytes rest = token->attributes; html_next_attribute(&rest, &attribute);) {
        if (bytes_equal_any_case(attribute.name, BYTES("src")))
            own.src = attribute.value;
        else if (bytes_equal_any_case(attribute.name, BYTES("srcset")))
            own.srcset = attribute.value;
        else if (!memchr(attribute.name.data, '-', attribute.name.size) || !is_address(attribute.value))
            continue;
        else if (!lazy.src.size && scan_has_word(BYTES(LAZY_SOURCES), attribute.name))
            lazy.src = attribute.value;
        else if (!lazy.srcset.size && scan_has_word(BYTES(LAZY_SOURCE_SETS), attribute.name))
            lazy.srcset = attribute.value;
    }
    if (!lazy.src.size && !lazy.srcset.size)
        return own;
    struct bytes candidates = lazy.srcset.size ? lazy.srcset : own.srcset, first = scan_word(&candidates);
    first.size -= bytes_end_with(first, BYTES(","));
    if (!lazy.src.size && html_element_is(token->element, "img"))
        lazy.src = first;
    if (!lazy.srcset.size && !bytes_equal(first, own.src)) /* or else it is the placeholder again */
        lazy.srcset = own.srcset;
    return lazy;
}

/* Counters, and the frame that WordPress hides behind a quotation that links to the same page. */
static bool is_invisible(const struct html_token *token)
{
    struct bytes style = token->style;
    while (style.size) {
        struct bytes value = bytes_cut(&style, ';'), property = bytes_trim(bytes_cut(&value, ':'));
        if (scan_has_word(BYTES("clip"), property) ||
            (scan_has_word(BYTES("display visibility"), property) &&
             scan_has_word(BYTES("none hidden"), scan_word(&value))))
            return true;
    }
    return scan_has_word(BYTES("0 1"), html_attribute_value(token, BYTES("width"))) &&
           scan_has_word(BYTES("0 1"), html_attribute_value(token, BYTES("height")));
}

/* Medium leaves a frame's `src` empty, and puts a link inside it. */
static struct bytes first_link(struct bytes html)
{
    struct html_tokenizer tokenizer = {.rest = html};
    for (struct html_token token; html_next_token(&tokenizer, &token);)
        if (token.kind == HTML_START && token.element->family == HTML_ANCHOR)
            return html_attribute_value(&token, BYTES("href"));
    return BYTES("");
}

static struct bytes frame_address(const struct html_token *token)
{
    struct embed_sources sources = embed_sources_of(token);
    bool is_blank = !sources.src.size || bytes_equal(sources.src, BYTES("about:blank"));
    return is_blank ? first_link(token->raw) : sources.src;
}

struct embed_player embed_player_of(const struct html_token *token)
{
    static const struct {
        const char *element, *attribute, *prefix;
    } players[] = {
        {"object", "data", ""},
        {"param", "value", ""},
        {"lite-youtube", "videoid", "https://www.youtube.com/embed/"},
        {"amp-youtube", "data-videoid", "https://www.youtube.com/embed/"},
        {"lite-vimeo", "videoid", "https://player.vimeo.com/video/"},
        {"amp-vimeo", "data-videoid", "https://player.vimeo.com/video/"},
    };
    if (is_invisible(token) ||
        (html_element_is(token->element, "param") &&
         !scan_has_word(BYTES("movie src url"), html_attribute_value(token, BYTES("name")))))
        return (struct embed_player){0};
    for (size_t i = 0; i < COUNT_OF(players); i++)
        if (html_element_is(token->element, players[i].element))
            return (struct embed_player){bytes_of(players[i].prefix),
                                         html_attribute_value(token, bytes_of(players[i].attribute))};
    return (struct embed_player){.reference = frame_address(token)};
}
