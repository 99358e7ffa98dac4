/* Each reader exports its articles in a shape of its own. This turns an article of Miniflux, FreshRSS, Google
 * Reader, Inoreader or tidings into an item of JSON Feed. It copies only the members that it knows, so the
 * cookies and passwords beside them go no further. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* An export that lacks an article's own id gives it one that starts with either of these. */
#define EXPORT_DIGEST_ID "urn:sha256:" /* and then the digest of its id, or else of its link, in hex */
#define EXPORT_READER_ID "tag:google.com,2005:reader/item/"

/* The strings are "" where the export has none. */
struct export_article {
    struct bytes item; /* a JSON object */
    const char *id;
    const char *feed_url; /* without a user name and a password */
    /* tidings names a feed by these instead. */
    const char *feed_id, *feed_title, *cursor;

    bool is_version; /* it is a line of tidings, so another line may hold a later version of the item */
    bool is_deleted;
    const char *key;
    uint64_t revision; /* 0 if unknown */
};

enum export_outcome {
    EXPORT_ARTICLE,
    EXPORT_EVENT, /* something that happened to a feed */
    EXPORT_OTHER, /* JSON of no known shape */
    EXPORT_DAMAGED,
};

/* `text` is one JSON object. The article lives in `arena`. */
enum export_outcome export_article_read(struct arena *arena, struct bytes text,
                                        struct export_article *article);
