/* An address that has never served a feed may be a web page, or lack its scheme. Discovery is the search for
 * its feed: which address to try next, when to stop, and which failure to tell of. Subscribing and a preview
 * both use it. It makes no request itself: a fetch does, and tells it what came. Pure. */
#pragma once

#include "catalog/feed.h"

enum {
    DISCOVERY_MAX_REQUESTS = 10,
};

struct discovery;

/* The search starts at the feed's own URL. Unless it is `thorough`, it goes no further than a page's first
 * link to its feed. It lives in `arena`. */
struct discovery *discovery_new(struct arena *arena, const struct feed *feed, bool thorough);

/* Counts a request. False if it must not be made: the requests are used up, or it is for a page that has been
 * read. The feed's own URL is followed through any number of redirects. */
bool discovery_admits(struct discovery *discovery, const char *url);

/* What document_read() should expect of the present address. */
enum document_kind discovery_expected(const struct discovery *discovery);

/* Whether the present address was only inferred, so that its failure is no news. */
bool discovery_is_guessing(const struct discovery *discovery);

/* The present address has served something other than a feed: takes the addresses that it suggests. `kind` is
 * what it was read as, or DOCUMENT_ANY if it was not readable. */
void discovery_add_page(struct discovery *discovery, const struct document_source *page,
                        enum document_kind kind);

/* The outcome of the present address. After a success the search goes on only to feeds that a page names. */
void discovery_note_failure(struct discovery *discovery, const struct error *error, int64_t status);
void discovery_note_success(struct discovery *discovery);

/* Moves on to the next address, or returns NULL if there is none. */
const char *discovery_next(struct discovery *discovery);

/* Why no feed was found, and the HTTP status behind that. */
void discovery_explain(const struct discovery *discovery, struct error *error, int64_t *status);

/* Whether the site served anything: if so, having no feed is an answer rather than a failure. */
bool discovery_reached_site(const struct discovery *discovery);
