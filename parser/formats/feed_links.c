#include "parser/feed_links.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/formats/page.h"
#include "parser/html/characters.h"
#include "parser/html/tokenizer.h"
#include "parser/link_header.h"
#include "parser/text/encoding.h"
#include "parser/text/scan.h"

#define FEED_TYPES "application/atom+xml application/rss+xml application/feed+json application/rdf+xml"
#define VAGUE_TYPES "application/xml text/xml application/x-atom+xml application/x-rss+xml application/rss"
#define FEED_WORDS "rss rss2 atom feed feeds jsonfeed webfeed"
#define FEED_EXTENSIONS "rss atom rdf xml"
#define FEED_SCHEMES "feed itpc pcast podcast"

enum {
    MAX_LABEL_WORDS = 5, /* longer text is a headline, such as "What we feed our hens in winter" */
    MAX_LABEL = 256,
    MAX_RESOLVED = 20000, /* of anchors and of links: each is resolved against a base that may be long */
};

struct link_finder {
    struct arena *arena;
    struct arena scratch; /* for one tag */
    struct feed_links *links;
    const char *page; /* canonical, or "" */
    struct bytes base;
    bool has_base;
    size_t link_count;

    /* The anchor that is open: the text and pictures inside it say what it leads to. */
    struct html_token anchor;
    struct buffer label;
    size_t anchor_count;
    bool in_anchor, anchor_says_feed;
};

static struct bytes attribute(struct link_finder *finder, const struct html_token *token, const char *name)
{
    struct buffer value = {0};
    html_add_text(&value, html_attribute_value(token, bytes_of(name)), HTML_DECODE);
    struct bytes decoded = arena_bytes(&finder->scratch, bytes_trim(buffer_bytes(&value)));
    buffer_free(&value);
    return decoded;
}

/* The canonical URL, or NULL if the reference cannot be fetched. */
static const char *resolve(struct link_finder *finder, struct bytes reference)
{
    struct buffer absolute = {0};
    struct url_address address;
    url_resolve(&absolute, finder->base, reference);
    bool usable = reference.size &&
                  url_canonical(&finder->scratch, buffer_bytes(&absolute), &address, &(struct error){0});
    buffer_free(&absolute);
    return usable ? address.url : NULL;
}

/* Keeps the list sorted by kind, and within a kind in the page's order. A full list loses its last. */
static void add(struct link_finder *finder, const char *url, enum feed_link_kind kind)
{
    struct feed_links *links = finder->links;
    if (!url || kind == LINK_NONE || string_equal(url, finder->page))
        return;
    size_t at = 0;
    while (at < links->count && !string_equal(links->list[at].url, url))
        at++;
    at = LESSER(at, MAX_FEED_LINKS - 1);
    if (at < links->count && links->list[at].kind <= kind)
        return;
    links->count = GREATER(links->count, at + 1);
    for (; at && links->list[at - 1].kind > kind; at--)
        links->list[at] = links->list[at - 1];
    links->list[at] = (struct feed_link){arena_string(finder->arena, bytes_of(url)), kind};
}

static bool is_separator(char c)
{
    return !scan_is_alphanumeric(c);
}

static bool has_feed_word(struct bytes text, size_t most_words)
{
    bool found = false;
    for (size_t count = 1; scan_while(&text, is_separator), text.size; count++) {
        if (count > most_words)
            return false;
        found |= scan_has_word(BYTES(FEED_WORDS), scan_while(&text, scan_is_alphanumeric));
    }
    return found;
}

bool feed_links_suggests_feed(struct bytes url)
{
    struct url_parts parts = url_split(url);
    for (struct bytes path = parts.path; path.size;) {
        struct bytes name = bytes_cut(&path, '/'), stem = bytes_cut(&name, '.');
        if (scan_has_word(BYTES(FEED_WORDS), stem))
            return true;
        if (!path.size && !scan_contains(stem, BYTES("sitemap")) &&
            (has_feed_word(name, SIZE_MAX) || scan_has_word(BYTES(FEED_EXTENSIONS), name)))
            return true;
    }
    for (struct bytes query = parts.query; query.size;) {
        struct bytes value = bytes_cut(&query, '&'), name = bytes_cut(&value, '=');
        if (scan_has_word(BYTES(FEED_WORDS), name) ||
            (!bytes_start_with(name, BYTES("utm_")) && scan_has_word(BYTES(FEED_WORDS), value)))
            return true;
    }
    return false;
}

static bool is_of_comments(struct bytes target, struct bytes title)
{
    return scan_contains(target, BYTES("/comments/")) || scan_contains(title, BYTES("comments"));
}

static enum feed_link_kind kind_of_link(const struct header_link *link)
{
    struct bytes parameters = link->type, type = bytes_trim(bytes_cut(&parameters, ';'));
    bool says_feed = scan_has_word(link->relations, BYTES("feed"));
    if (!says_feed && !scan_has_word(link->relations, BYTES("alternate")))
        return LINK_NONE;
    if (scan_has_word(BYTES(FEED_TYPES), type))
        return is_of_comments(link->target, link->title) ? LINK_COMMENTS : LINK_FEED;
    /* WordPress gives this type to the link to its API. */
    if (bytes_equal_any_case(type, BYTES("application/json")))
        return scan_contains(link->target, BYTES("feed")) && !scan_contains(link->target, BYTES("wp-json"))
                   ? LINK_JSON
                   : LINK_NONE;
    if (!type.size)
        return says_feed || feed_links_suggests_feed(link->target) ? LINK_VAGUE : LINK_NONE;
    return scan_has_word(BYTES(VAGUE_TYPES), type) ? LINK_VAGUE : LINK_NONE;
}

static void add_link(struct link_finder *finder, struct header_link link)
{
    enum feed_link_kind kind = kind_of_link(&link);
    if (!bytes_start_with(link.target, BYTES("feed://"))) /* some pages write feed:/rss.xml */
        scan_take(&link.target, BYTES("feed:"));
    if (kind != LINK_NONE && ++finder->link_count <= MAX_RESOLVED)
        add(finder, resolve(finder, link.target), kind);
}

static struct bytes without_www(struct bytes host)
{
    scan_take(&host, BYTES("www."));
    return host;
}

static bool is_on_same_site(const struct link_finder *finder, const char *url)
{
    if (!*finder->page)
        return false;
    struct bytes own = without_www(url_host(finder->page)), host = without_www(url_host(url));
    return bytes_equal(host, own) ||
           (bytes_end_with(host, own) && host.data[host.size - own.size - 1] == '.');
}

static void close_anchor(struct link_finder *finder)
{
    if (!finder->in_anchor)
        return;
    finder->in_anchor = false;
    struct bytes href = attribute(finder, &finder->anchor, "href"), label = buffer_bytes(&finder->label);
    const char *url = resolve(finder, href);
    if (!url)
        return;
    struct bytes host = url_host(url);
    bool on_feed_host = has_feed_word(bytes_cut(&host, '.'), 1); /* such as feeds.feedburner.com */
    bool by_words = finder->anchor_says_feed || has_feed_word(label, MAX_LABEL_WORDS);
    bool by_address = on_feed_host || feed_links_suggests_feed(bytes_of(url)) ||
                      scan_has_word(BYTES(FEED_SCHEMES), url_scheme(href));
    if (!by_words && !by_address)
        return;
    if (!is_on_same_site(finder, url) && !(on_feed_host && by_words))
        add(finder, url, LINK_OTHERS_ANCHOR);
    else
        add(finder, url,
            by_words && by_address && !is_of_comments(href, label) ? LINK_ANCHOR : LINK_VAGUE_ANCHOR);
}

/* An anchor is often only an icon, which one of these attributes names. */
static bool attributes_say_feed(struct link_finder *finder, const struct html_token *token)
{
    static const char *const names[] = {"title", "aria-label", "alt", "type"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_feed_word(attribute(finder, token, names[i]), MAX_LABEL_WORDS))
            return true;
    return scan_contains(html_attribute_value(token, BYTES("class")), BYTES("rss")) ||
           scan_contains(html_attribute_value(token, BYTES("src")), BYTES("rss"));
}

static void read_base(struct link_finder *finder, const struct html_token *token)
{
    const char *base = finder->has_base ? NULL : resolve(finder, attribute(finder, token, "href"));
    if (base)
        finder->base = arena_bytes(finder->arena, bytes_of(base));
    finder->has_base |= base != NULL;
}

static void read_tag(struct link_finder *finder, const struct html_token *token)
{
    if (html_element_is(token->element, "a")) {
        close_anchor(finder);
        finder->anchor = *token;
        finder->in_anchor = ++finder->anchor_count <= MAX_RESOLVED;
        finder->anchor_says_feed = false;
        finder->label.size = 0;
    } else if (html_element_is(token->element, "link")) {
        add_link(finder, (struct header_link){.target = attribute(finder, token, "href"),
                                              .relations = attribute(finder, token, "rel"),
                                              .type = attribute(finder, token, "type"),
                                              .title = attribute(finder, token, "title")});
    } else if (html_element_is(token->element, "base")) {
        read_base(finder, token);
    } else if (html_element_is(token->element, "meta") &&
               bytes_equal_any_case(attribute(finder, token, "http-equiv"), BYTES("refresh"))) {
        struct bytes target = page_refresh_target(attribute(finder, token, "content"), &(bool){0});
        add(finder, resolve(finder, target), LINK_REFRESH);
    }
    if (finder->in_anchor && !finder->anchor_says_feed)
        finder->anchor_says_feed = attributes_say_feed(finder, token);
}

static void read_html(struct link_finder *finder, struct bytes html)
{
    struct html_tokenizer tokenizer = {.rest = html};
    for (struct html_token token; html_next_token(&tokenizer, &token); arena_reset(&finder->scratch)) {
        if (token.kind == HTML_START)
            read_tag(finder, &token);
        else if (token.kind == HTML_END && html_element_is(token.element, "a"))
            close_anchor(finder);
        else if (token.kind == HTML_TEXT && finder->in_anchor && finder->label.size < MAX_LABEL)
            html_add_text(&finder->label, token.source, HTML_DECODE);
    }
    close_anchor(finder);
}

static void read_link_header(struct link_finder *finder, const char *header)
{
    struct buffer text = {0};
    utf8_add_valid(&text, bytes_of(header));
    struct header_link link;
    for (struct bytes rest = buffer_bytes(&text); link_header_next(&rest, &link);)
        add_link(finder, link);
    buffer_free(&text);
}

void feed_links_find(struct arena *arena, const struct document_source *source, struct feed_links *links)
{
    struct link_finder finder = {.arena = arena, .links = links, .page = ""};
    struct url_address page;
    if (url_canonical(arena, bytes_of(source->url), &page, &(struct error){0}))
        finder.page = page.url;
    struct buffer decoded = {0};
    struct bytes text = encoding_decode(&decoded, source->body, source->content_type, &(struct repairs){0});
    *links = (struct feed_links){.is_html = page_is_html(text, source->content_type)};

    finder.base = bytes_of(finder.page);
    if (links->is_html)
        read_html(&finder, text);
    finder.base = bytes_of(finder.page); /* a base element does not apply to headers */
    read_link_header(&finder, source->link_header);
    buffer_free(&decoded);
    buffer_free(&finder.label);
    arena_free(&finder.scratch);
}
