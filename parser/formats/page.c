#include "parser/formats/page.h"

#include "base/crypto.h"
#include "base/url/url.h"
#include "parser/html/characters.h"
#include "parser/html/walker.h"
#include "parser/text/scan.h"

#define FEED_TYPES "application/atom+xml application/rss+xml application/feed+json application/rdf+xml"
#define VAGUE_TYPES "application/xml text/xml application/x-atom+xml application/x-rss+xml application/rss"

struct head_reader {
    struct builder *builder;
    struct html_page page;
    bool has_base;
    enum draft_rank feed_rank;
    struct buffer value;
};

static struct bytes decoded(struct head_reader *head, const struct html_token *token, struct bytes name)
{
    head->value.size = 0;
    html_add_text(&head->value, html_attribute_value(token, name), HTML_DECODE);
    return bytes_trim(buffer_bytes(&head->value));
}

static enum draft_rank rank_as_feed(const struct html_token *link, struct bytes relations, struct bytes href)
{
    struct bytes type = html_attribute_value(link, BYTES("type"));
    type = bytes_trim(bytes_cut(&type, ';'));
    bool says_feed = scan_has_word(relations, BYTES("feed"));
    if (!says_feed && !scan_has_word(relations, BYTES("alternate")))
        return RANK_NONE;
    if (scan_has_word(BYTES(FEED_TYPES), type)) {
        bool of_comments = scan_contains(href, BYTES("/comments/")) ||
                           scan_contains(html_attribute_value(link, BYTES("title")), BYTES("comments"));
        return of_comments ? RANK_MIDDLE : RANK_BEST;
    }
    /* JSON Feed 1 used the type of all JSON, which WordPress also gives the link to its API. */
    if (bytes_equal_any_case(type, BYTES("application/json")))
        return scan_contains(href, BYTES("feed")) && !scan_contains(href, BYTES("wp-json")) ? RANK_HIGH
                                                                                            : RANK_NONE;
    return scan_has_word(BYTES(VAGUE_TYPES), type) || (says_feed && !type.size) ? RANK_LOW : RANK_NONE;
}

static void read_link(struct head_reader *head, const struct html_token *token, bool in_head)
{
    struct bytes relations = html_attribute_value(token, BYTES("rel")),
                 href = decoded(head, token, BYTES("href"));
    if (in_head)
        builder_add_link(head->builder, relations, head->page.base, href);
    enum draft_rank rank = rank_as_feed(token, relations, href);
    if (rank <= head->feed_rank)
        return;
    struct bytes wrapped = href;
    if (scan_take(&wrapped, BYTES("feed:")))
        href = wrapped;
    struct buffer url = {0};
    url_resolve(&url, head->page.base, href);
    struct bytes target = buffer_bytes(&url);
    if (href.size && url_is_web(target) && !bytes_equal(target, head->builder->base)) {
        head->page.feed_link = builder_url(head->builder, BYTES(""), target);
        head->feed_rank = rank;
    }
    buffer_free(&url);
}

static void read_base(struct head_reader *head, const struct html_token *token)
{
    struct bytes base =
        bytes_of(builder_url(head->builder, head->page.base, decoded(head, token, BYTES("href"))));
    head->has_base = base.size > 0;
    if (url_is_web(base) && base.size <= DRAFT_MAX_BASE)
        head->page.base = base;
}

/* The content is a delay and an address, as in `0; url='/new'`. */
static void read_refresh(struct head_reader *head, const struct html_token *token)
{
    struct bytes rest = decoded(head, token, BYTES("content"));
    if (*head->page.refresh || !scan_take(&rest, BYTES("0")))
        return;
    while (rest.size && strchr("0.;, \t\r\n", *rest.data) && !bytes_start_with(rest, BYTES("./")) &&
           !bytes_start_with(rest, BYTES("..")))
        rest = bytes_skip(rest, 1);
    struct bytes value = rest;
    if (bytes_equal_any_case(bytes_trim(bytes_cut(&value, '=')), BYTES("url")))
        rest = bytes_trim(value);
    else if (rest.size && *rest.data >= '1' && *rest.data <= '9') /* the rest of a delay */
        return;
    char quote = scan_peek(rest);
    if (quote == '\'' || quote == '"') {
        value = bytes_skip(rest, 1);
        rest = bytes_cut(&value, quote);
    }
    const char *target = rest.size ? builder_url(head->builder, head->page.base, rest) : "";
    if (url_is_web(bytes_of(target)) && !bytes_equal(bytes_of(target), head->builder->base))
        head->page.refresh = target;
}

static void read_element(struct head_reader *head, const struct html_token *token, bool in_head)
{
    struct entry_draft *feed = &head->builder->feed;
    if (html_element_is(token->element, "link"))
        read_link(head, token, in_head);
    else if (html_element_is(token->element, "base") && in_head && !head->has_base)
        read_base(head, token);
    else if (html_element_is(token->element, "meta") && in_head &&
             bytes_equal_any_case(html_attribute_value(token, BYTES("http-equiv")), BYTES("refresh")))
        read_refresh(head, token);
    else if (html_element_is(token->element, "title"))
        draft_offer(feed, DRAFT_TITLE, RANK_LOW, (struct field_text){token->raw, .format = TEXT_EITHER});
    else if (html_element_is(token->element, "html"))
        draft_offer(feed, DRAFT_LANGUAGE, RANK_LOW,
                    (struct field_text){.source = decoded(head, token, BYTES("lang"))});
    else if (html_element_is(token->element, "meta") &&
             bytes_equal_any_case(html_attribute_value(token, BYTES("name")), BYTES("description")))
        draft_offer(feed, DRAFT_SUMMARY, RANK_LOW,
                    (struct field_text){.source = decoded(head, token, BYTES("content"))});
}

static bool is_html(struct bytes text, const char *content_type)
{
    struct bytes type = bytes_of(content_type);
    text = bytes_trim(text);
    return scan_peek(text) == '<' || scan_contains(bytes_cut(&type, ';'), BYTES("html"));
}

struct html_page page_read_head(struct builder *builder, struct bytes text, const char *content_type)
{
    struct head_reader head = {builder, .page = {is_html(text, content_type), builder->base, "", ""}};
    struct html_walker walker;
    html_walk_start(&walker, head.page.is_html ? text : BYTES(""));
    bool in_head = true;
    size_t noscript_depth = 0; /* a tracking pixel there does not begin the body */
    for (struct html_token token; html_walk(&walker, &token);) {
        if (walker.depth < noscript_depth)
            noscript_depth = 0;
        if (token.kind != HTML_START || noscript_depth)
            continue;
        if (html_element_is(token.element, "noscript"))
            noscript_depth = walker.depth;
        in_head = in_head && token.element->traits & HTML_IN_HEAD;
        read_element(&head, &token, in_head);
    }
    buffer_free(&head.value);
    draft_offer(&builder->feed, DRAFT_URL, RANK_LOW, (struct field_text){.source = builder->base});
    return head.page;
}

void page_add_entry(struct builder *builder, const struct html_page *page, struct bytes body,
                    struct bytes text)
{
    struct digest digest = crypto_sha256(body);
    struct buffer id = {0};
    buffer_add_string(&id, "sha256:");
    buffer_add_hex(&id, (struct bytes){(const char *)digest.bytes, sizeof digest.bytes});

    struct entry_draft *entry = &builder->entry;
    draft_offer(entry, DRAFT_ID, RANK_BEST, (struct field_text){.source = buffer_bytes(&id)});
    draft_offer(entry, DRAFT_URL, RANK_BEST, (struct field_text){.source = builder->base});
    draft_offer(entry, DRAFT_TITLE, RANK_BEST, builder->feed.values[DRAFT_TITLE].text);
    draft_offer(entry, DRAFT_LANGUAGE, RANK_BEST, builder->feed.values[DRAFT_LANGUAGE].text);
    bool is_binary = bytes_find(text, (struct bytes){"", 1});
    if (!is_binary)
        draft_offer(entry, DRAFT_CONTENT_HTML, RANK_BEST,
                    (struct field_text){text, page->is_html ? TEXT_HTML : TEXT_PLAIN, page->base});
    builder_add_entry(builder);
    buffer_free(&id);
}
