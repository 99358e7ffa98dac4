/* Feeds come in several formats and are often damaged, but the rest of tidings wants one clean shape. This
 * turns a body into a normalised document, using no network, clock or store. Any thread may call, after
 * document_setup().
 *
 * Everything that a document points to lives in the arena that it was read into. Its strings are valid
 * UTF-8 without NUL, and "" rather than NULL when absent. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/table.h"
#include "parser/field_table.h"
#include "parser/metadata.h"

#define DATE_ABSENT INT64_MIN

/* An entry as parser 1 read it. Derived ids come from this, and old items are compared with it, so neither
 * changes when a later parser picks a better source for a field. See draft_offer_to(). */
struct frozen_reading {
    uint64_t fingerprints[FROZEN_FIELDS];
    int64_t published, modified;
    const char *url;
    const char *enclosure; /* the first attachment's address; NULL if it is the same as the entry's */
};

/* An entry of an earlier document, which need not be read again. See item/skipping.h. */
struct known_entry {
    uint64_t source, id_key; /* as in `struct entry` */
    int64_t published;
    uint32_t content_size;
};

enum {
    KNOWN_ENTRIES = 4096, /* only so many of a document's first entries can be skipped */
};

struct known_entries {
    uint64_t context;       /* their document's */
    struct table by_source; /* each a `struct known_entry` */
};

struct entry {
    /* Unique in the document. If the entry has none, or shares one, item/entry_id.h derives it. */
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

    /* A hash of each field's text after XML or JSON decoding, but before sanitising or resolving URLs, so
     * that a better sanitiser makes no edits. The feed's format, the order of a list, white space at the
     * ends, line ends, and http versus https do not affect it. 0 if the field is absent, or holds only
     * counters. */
    uint64_t fingerprints[ENTRY_FIELDS];

    const struct frozen_reading *frozen; /* NULL if it is the same as the above */

    uint64_t source; /* a hash of its bytes; 0 if it cannot be skipped next time */
    uint64_t id_key; /* equal for entries that share an id */
    bool shares_id;  /* another entry of the document has its `id_key` */
    /* If this is set, the entry has nothing but what a known entry has. */
    const struct known_entry *skipped;
};

/* A publisher's notice that it deleted an entry (RFC 6721). */
struct tombstone {
    const char *id;
    int64_t when; /* or DATE_ABSENT */
};

/* The store keeps these numbers. */
enum document_kind {
    DOCUMENT_ANY,   /* only for `expected`: any kind will do */
    DOCUMENT_FEED,  /* RSS, Atom or JSON Feed */
    DOCUMENT_LINK,  /* a page that links to a feed: only `feed_link` is set */
    DOCUMENT_HFEED, /* a page with an h-feed or h-entries */
    DOCUMENT_PAGE,  /* any other body, as one entry whose id is its hash */
};

struct document {
    enum document_kind kind;
    struct feed_metadata metadata;
    const char *feed_link; /* absolute */

    /* WebSub discovery, absolute. Link headers beat the body, for the hubs and for `self` each. */
    const char *self;
    const char **hubs; /* distinct, in the order given */
    size_t hub_count;

    /* Where it says that it has moved, or "": a feed by itunes:new-feed-url, which may hold any text, or a
     * DOCUMENT_LINK by a meta refresh without delay. */
    const char *moved_to;

    int64_t ttl; /* how long the feed asks to be cached; 0 if it does not say */

    struct entry *entries; /* in document order */
    size_t entry_count;
    struct tombstone *tombstones;
    size_t tombstone_count;
    uint64_t context; /* a hash of all that its entries take from outside their own bytes */
    bool has_skipped; /* some entries may be `skipped` */

    const char *repairs; /* what was wrong with it, as a phrase: "escaped 3 bare ampersands; cut short" */
    bool cut_short;      /* the end is missing, so there may be entries that it does not list */

    /* The charset may be wrong: none is stated, some bytes do not fit it, or the body is nearly UTF-8.
     * Another reading of the same entries may then differ outside ASCII, and so in fingerprints and ids,
     * though the publisher changed nothing. document_ascii_hash() tells whether that is the only difference.
     */
    bool encoding_in_doubt;
};

struct document_source {
    struct bytes body;
    const char *url;          /* the base of relative URLs; may be NULL */
    const char *content_type; /* the header's value; may be NULL */
    const char *link_header;  /* all Link headers, joined with commas; may be NULL */

    /* The kind that this URL served before, so that a maintenance page is not taken for its new content. A
     * feed is always accepted. With DOCUMENT_ANY, a plain page is accepted only if it names a hub.
     * DOCUMENT_LINK is the same, but reads a page itself even if it links to a feed. */
    enum document_kind expected;
    size_t max_nesting; /* 0 for the default, 256 */
    bool is_export;     /* so a JSON Feed's items may have tidings's own `comments_url` and `podcast` */

    /* Entries that may be skipped. If it is NULL, no entry gets a `source` either. */
    const struct known_entries *known;
};

/* Call this once, before any thread starts. */
void document_setup(void);

/* Fails with ERROR_NOT_A_FEED or ERROR_TOO_LARGE. */
bool document_read(struct arena *arena, const struct document_source *source, struct document *document,
                   struct error *error);

/* Discovery from Link headers alone, for a reply without a body: sets `self` and `hubs`, and all else empty.
 */
void document_read_links(struct arena *arena, const char *url, const char *link_header,
                         struct document *document);

/* Hashes serialised fields (any part of an entry's `members`) without their characters outside ASCII. */
uint64_t document_ascii_hash(struct bytes fields);

/* Begins the document as JSON Feed 1.1. The caller writes the entries, and closes `items` and the object. */
void document_open_json(struct buffer *out, const struct document *document, bool with_extensions);

/* Writes one entry as an element of `items`. */
void document_write_entry(struct buffer *out, const struct entry *entry, bool with_extensions);
