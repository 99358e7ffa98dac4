/* A paged feed lists its latest entries, and links to a page of older ones. On request, a walk follows those
 * links. It begins with an ordinary refresh, so that its first link is fresh and whatever the feed lists now
 * is stored as news. After that each page is one piece of due work, which poller/ fetches and reports.
 *
 * This keeps the walk's state. Any thread may read it; all that takes a `struct feed *` runs inside a
 * command, which must end in feeds_reconcile(). */
#pragma once

#include "catalog/feed.h"
#include "storage/command.h"
#include "storage/due_queue.h"

enum {
    ARCHIVE_MAX_PAGES = 1000,
};

/* Starts a walk, unless one is running. A merged feed passes it on to its target. Refuses a feed that is
 * blocked or has no subscription. */
struct archive_command {
    uint64_t feed;
};
extern const struct command_type archive_command_type;

/* A walk remembers each page by hashes of its addresses and of its entries, so that it notices a loop. */
struct archive_marks {
    uint64_t *hashes;
    size_t count;
};

/* A copy in `arena`, to which more can be added. */
struct archive_marks archive_marks_get(struct arena *arena, struct txn *txn, uint64_t feed);
bool archive_marks_have(const struct archive_marks *marks, uint64_t hash);
void archive_marks_add(struct arena *arena, struct archive_marks *marks, uint64_t hash);
void archive_marks_layout(struct codec *codec, void *value);
uint64_t archive_mark_of(const char *url);

/* Where the next page stands in its due queue. */
struct due_slot archive_slot(const struct feed *feed);

/* The page that the walk is at, as people count: the feed's own document is page 1. */
uint64_t archive_page_number(const struct feed *feed);

/* The page has been stored. `next_url` is canonical, or "" on the last page. */
void archive_advance(struct txn *txn, struct feed *feed, const struct archive_marks *marks,
                     const char *next_url);

void archive_fail(struct txn *txn, struct feed *feed, const char *reason);

/* When `feed` merges, its running walk begins again at the target, which must be saved. */
void archive_pass_on(struct txn *txn, struct feed *feed, uint64_t target);

/* For feeds_reconcile(): takes the first link once the refresh is served, and ends a walk that may not go on.
 */
void archive_reconcile(struct txn *txn, const struct feed *before, struct feed *feed);
