/* A body that is no feed itself: what its head says, and the whole of it as one entry. */
#pragma once

#include "parser/item/builder.h"

struct page {
    bool is_html;
    struct bytes base;
    const char *feed_link; /* "" if it links to none */
};

/* Reports its title, hubs and self link to the builder. Those count only in the head, where visitors cannot
 * write. */
struct page page_read_head(struct builder *builder, struct bytes text, const char *content_type);

/* `body` is as it came and `text` as decoded. */
void page_add_entry(struct builder *builder, const struct page *page, struct bytes body, struct bytes text);
