/* People subscribe to web pages as well as to feeds. This finds the hubs and title that a page's
 * head names, and can make one entry of a page that has no feed. */
#pragma once

#include "parser/item/builder.h"

struct html_page {
    bool is_html;
    struct bytes base;
    const char *refresh; /* the target of its meta refresh without delay, or "" */
};

bool page_is_html(struct bytes text, const char *content_type);

/* The address in the content of a meta refresh, such as `0; url='/new'`, and whether its delay is 0. */
struct bytes page_refresh_target(struct bytes content, bool *immediate);

/* Reports the page's title, hubs and self link to the builder. Hubs and self links count only in the head,
 * since visitors' comments may put links in the body. */
struct html_page page_read_head(struct builder *builder, struct bytes text, const char *content_type);

/* Adds the whole page as one entry. `body` is its raw bytes, and `text` the same as UTF-8. */
void page_add_entry(struct builder *builder, const struct html_page *page, struct bytes body,
                    struct bytes text);
