/* Bytes in, a normalised document out: no network, clock or store. Any thread may call, after
 * document_setup(). All that a document points to lives in the arena it was read into, is valid UTF-8 without
 * NUL, and is "" rather than NULL when absent. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define DATE_ABSENT INT64_MIN

/* The members of a JSON Feed item, in the order they are written. The store keeps these numbers. */
enum entry_field {
    ENTRY_ID,
    ENTRY_URL,
    ENTRY_TITLE,
    ENTRY_CONTENT_HTML,
    ENTRY_SUMMARY,
    ENTRY_DATE_PUBLISHED,
    ENTRY_DATE_MODIFIED,
    ENTRY_AUTHORS,
    ENTRY_TAGS,
    ENTRY_ATTACHMENTS,
    ENTRY_IMAGE,
    ENTRY_LANGUAGE,
    ENTRY_FIELDS,
};

struct entry {
    /* Unique in the document. How it is derived, where the entry has none or shares one, is frozen. */
    const char *id;
    const char *own_id; /* as the entry gave it, even if others share it */
    const char *url;
    int64_t published; /* date_published, or DATE_ABSENT */
    int64_t modified;  /* date_modified, or DATE_ABSENT */
    /* content_html was taken from a description or summary, for want of the full content. */
    bool content_is_summary;

    /* The item as it is served, without its braces. Each field is `"name":value,` (with that comma), and
     * `sizes` says how many bytes each takes: 0 if it is absent. */
    struct bytes members;
    uint32_t sizes[ENTRY_FIELDS];

    /* A hash of each field's source: its text after XML or JSON decoding and before sanitising or resolving,
     * so that a better sanitiser changes none. The format, the order within a list, white space at the ends,
     * line ends, and http versus https in a URL make no difference. Frozen. 0 exactly if the field is absent.
     */
    uint32_t fingerprints[ENTRY_FIELDS];
};

/* RFC 6721. */
struct tombstone {
    const char *id;
    int64_t when; /* or DATE_ABSENT */
};

/* The store keeps these numbers. */
enum document_kind {
    DOCUMENT_ANY,   /* only as a wish: whichever of the others fits first */
    DOCUMENT_FEED,  /* RSS, Atom or JSON Feed */
    DOCUMENT_LINK,  /* a page that links to a feed: only `feed_link` is set */
    DOCUMENT_HFEED, /* a page with an h-feed or h-entries */
    DOCUMENT_PAGE,  /* any other body: it is the one entry, with an id that follows from its bytes */
};

struct document {
    enum document_kind kind;
    const char *title;
    const char *description;
    const char *home_page_url;
    const char *language;
    const char *feed_link; /* absolute */

    /* WebSub discovery, absolute. Link headers beat the body, for the hubs and for `self` each. */
    const char *self;
    const char **hubs; /* distinct, in the order given */
    size_t hub_count;

    int64_t ttl; /* how long the feed asks to be cached; 0 if it does not say */

    struct entry *entries; /* in document order */
    size_t entry_count;
    struct tombstone *tombstones;
    size_t tombstone_count;

    const char *repairs; /* what was wrong with it, as a phrase: "escaped 3 bare ampersands; cut short" */
    bool cut_short;      /* the end is missing, so there may be entries that it does not list */
};

struct document_source {
    struct bytes body;
    const char *url;          /* the base of relative URLs; may be NULL */
    const char *content_type; /* the header's value; may be NULL */
    const char *link_header;  /* all Link headers, joined with commas; may be NULL */

    /* What the address gave before, so that a maintenance page is not taken for a new kind of feed. A feed
     * is accepted whatever this says. DOCUMENT_ANY takes a page as DOCUMENT_PAGE only if it names a hub. */
    enum document_kind expected;
    size_t max_nesting; /* 0: 256 */
};

/* Once, before any thread starts. */
void document_setup(void);

/* Fails with ERROR_NOT_A_FEED or ERROR_TOO_LARGE. */
bool document_read(struct arena *arena, const struct document_source *source, struct document *document,
                   struct error *error);

/* Discovery from Link headers alone, for a reply without a body: sets `self` and `hubs`, and all else empty.
 */
void document_read_links(struct arena *arena, const char *url, const char *link_header,
                         struct document *document);

/* As JSON Feed 1.1. */
void document_write_json(struct buffer *out, const struct document *document);
