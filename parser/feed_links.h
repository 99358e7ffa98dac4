/* People give the address of a site, not of its feed, and sites point to their feeds in many ways. This lists
 * the addresses in a page and its Link headers that may be feeds, the likeliest first. Pure. */
#pragma once

#include "parser/document.h"

/* From the strongest evidence to the weakest. */
enum feed_link_kind {
    LINK_FEED,          /* a link element or header with a feed's type */
    LINK_JSON,          /* ... with the type of all JSON, which JSON Feed 1 used */
    LINK_COMMENTS,      /* ... to a feed of comments */
    LINK_VAGUE,         /* ... with the type of all XML, or none */
    LINK_REFRESH,       /* a meta refresh, with any delay */
    LINK_ANCHOR,        /* an anchor whose words and address both suggest a feed */
    LINK_VAGUE_ANCHOR,  /* only one of the two does */
    LINK_OTHERS_ANCHOR, /* it leads to another site, whose feed it may well be */
    LINK_NONE,
};

enum {
    MAX_FEED_LINKS = 24,
};

struct feed_links {
    struct feed_link {
        const char *url; /* canonical, distinct, and not the page's own */
        enum feed_link_kind kind;
    } list[MAX_FEED_LINKS];
    size_t count;
    bool is_html;
};

/* Whether the page says that the link is its feed. The other kinds are inferred. */
static inline bool feed_link_is_declared(enum feed_link_kind kind)
{
    return kind < LINK_REFRESH;
}

/* The URLs live in `arena`. */
void feed_links_find(struct arena *arena, const struct document_source *source, struct feed_links *links);

/* Whether a URL's path or query is of the sort that feeds have, such as /atom.xml or ?feed=rss2. */
bool feed_links_suggests_feed(struct bytes url);
