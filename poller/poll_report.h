/* A poll changes a feed's schedule, addresses, hubs, items and subscriptions. It reports all that it
 * found in this one command, so that the changes are stored together or not at all. */
#pragma once

#include "catalog/feed.h"
#include "items/ingest.h"

/* How a successful poll got from the feed's URL to its document. */
struct poll_redirects {
    const char *link;       /* the URL was a page that links to this feed, where the redirects start; or "" */
    const char **permanent; /* each address that permanent redirects alone lead to, in order */
    size_t permanent_count;
    const char *temporary;      /* the final address, if a redirect on the way was temporary; or "" */
    int64_t temporary_lifetime; /* the longest that their Cache-Control lets it be remembered */
    bool announced;             /* the poll started at the address that the feed had announced */
    bool temporary_remembered;  /* the poll went straight there, so its time is not renewed */
};

/* What a successful reply says about itself. After a 304, an empty validator leaves the stored one. */
struct poll_response {
    const char *etag, *last_modified;
    uint64_t body_hash;
    int64_t cache_for; /* negative: it does not say */

    bool has_hubs; /* if not, the stored hubs stay */
    const char **hubs;
    size_t hub_count;
    const char *topic; /* "": the stored one stays */
};

struct poll_document {
    enum document_kind kind;
    struct feed_metadata metadata;
    const char *moved_to; /* canonical, or "" */
    int64_t ttl;
    uint64_t parser; /* the PARSER_VERSION that read it */
    bool cut_short;
    bool fits_any_feed; /* `ingest` was prepared without looking at what this feed has */
    struct ingest ingest;
};

/* Never refused: the report on a feed that has gone meanwhile is dropped. */
struct poll_report_command {
    uint64_t feed;
    int64_t started_at;
    int64_t previous_poll_at; /* the feed's `last_at` when this poll started */
    uint64_t asked;           /* the feed's `asked` when this poll started */
    bool postponed;           /* a hold or a block stopped it before any request: only `retry_at` counts */
    bool crashed;             /* it was failed without a request: see crash_watch.h */

    enum history_outcome outcome; /* one of POLLED_, but not POLLED_MERGED, which is decided here */
    int64_t status, duration;
    enum error_code code; /* ERROR_NONE for a success */
    const char *detail;   /* the error, or what was unusual about the success */

    int64_t retry_at;
    const char *held_host;     /* the one that answered 429, or "" */
    uint64_t next_egress;      /* not 0: try again by this egress route, as soon as the wait is over */
    bool digest, accepts_html; /* as in struct feed_poll */

    struct poll_redirects redirects;
    struct poll_response response;
    struct poll_document document; /* of POLLED_CHANGED */
};
extern const struct command_type poll_report_command_type;
