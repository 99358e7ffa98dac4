#include "parser/formats/page.h"

#include "base/crypto.h"
#include "base/url/url.h"
#include "parser/html/characters.h"
#include "parser/html/walker.h"
#include "parser/text/scan.h"

struct head_reader {
    struct builder *builder;
    struct html_page page;
    bool has_base;
    struct buffer value;
};

static struct bytes decoded(struct head_reader *head, const struct html_token *token, struct bytes name)
{
    head->value.size = 0;
    html_add_text(&head->value, html_attribute_value(token, name), HTML_DECODE);
    return bytes_trim(buffer_bytes(&head->value));
}

static void read_base(struct head_reader *head, const struct html_token *token)
{
    struct bytes base =
        bytes_of(builder_url(head->builder, head->page.base, decoded(head, token, BYTES("href"))));
    head->has_base = base.size > 0;
    if (url_is_web(base) && base.size <= DRAFT_MAX_BASE)
        head->page.base = base;
}

static bool is_in_delay(char c)
{
    return ascii_is_digit(c) || c == '.';
}

struct bytes page_refresh_target(struct bytes content, bool *immediate)
{
    struct bytes delay = scan_while(&content, is_in_delay);
    uint64_t seconds;
    *immediate = bytes_to_number(bytes_cut(&delay, '.'), &seconds) && !seconds;
    scan_space(&content);
    if (!scan_take(&content, BYTES(";")))
        scan_take(&content, BYTES(","));
    struct bytes value = content;
    if (bytes_equal_any_case(bytes_trim(bytes_cut(&value, '=')), BYTES("url")))
        content = value;
    content = bytes_trim(content);
    char quote = scan_peek(content);
    if (quote != '\'' && quote != '"')
        return content;
    content = bytes_skip(content, 1);
    return scan_until(&content, quote);
}

static void read_refresh(struct head_reader *head, const struct html_token *token)
{
    bool immediate;
    struct bytes rest = page_refresh_target(decoded(head, token, BYTES("content")), &immediate);
    if (*head->page.refresh || !immediate)
        return;
    const char *target = rest.size ? builder_url(head->builder, head->page.base, rest) : "";
    if (url_is_web(bytes_of(target)) && !bytes_equal(bytes_of(target), head->builder->base))
        head->page.refresh = target;
}

static void read_element(struct head_reader *head, const struct html_token *token, bool in_head)
{
    struct entry_draft *feed = &head->builder->feed;
    if (html_element_is(token->element, "link") && in_head)
        builder_add_link(head->builder, html_attribute_value(token, BYTES("rel")), head->page.base,
                         decoded(head, token, BYTES("href")));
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

bool page_is_html(struct bytes text, const char *content_type)
{
    struct bytes type = bytes_of(content_type);
    text = bytes_trim(text);
    return scan_peek(text) == '<' || scan_contains(bytes_cut(&type, ';'), BYTES("html"));
}

struct html_page page_read_head(struct builder *builder, struct bytes text, const char *content_type)
{
    struct head_reader head = {builder, .page = {page_is_html(text, content_type), builder->base, ""}};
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
