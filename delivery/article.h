/* Items keep what careless feeds gave them, but a strict reader refuses a whole output for one bad value.
 * This reads an item as an article whose addresses, media types and language are valid: each is mended, or
 * else left out. Absent text is "". All comes from the feed's arena. Any thread may call. */
#pragma once

#include "delivery/syndication.h"

struct enclosure {
    const char *url, *type, *title;
    uint64_t size, seconds; /* 0 if unknown */
};

struct article {
    const char *id, *title, *summary, *content_html, *language;
    const char *url, *external_url, *comments_url, *image;
    const char *source_title, *source_page, *source_icon;
    int64_t published, updated;
    struct stored_value authors, tags, podcast;

    /* Readers that take only one take the first, so audio and video come first, and pictures last. */
    struct enclosure *enclosures;
    size_t enclosure_count;
    bool is_episode; /* it has audio or video */
};

struct article article_read(const struct syndicated_feed *feed, size_t index);

/* The origins in the id of an item that came from an output; empty for any other item. */
struct bytes article_origins(struct stored_value item);

int64_t article_date(struct stored_value item, const char *name, int64_t otherwise);

/* The text as an absolute URI (RFC 3986), or "" if it cannot be made one. */
const char *article_address(struct arena *arena, const char *text);

/* The text if it is a media type (RFC 6838), without parameters that are malformed; or else "". */
const char *article_media_type(struct arena *arena, const char *text);

/* The text as a language tag, or "". */
const char *article_language(struct arena *arena, const char *text);
