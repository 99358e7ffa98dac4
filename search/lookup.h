/* Finds items by date and by link, however far the index has got. They are in three places: the file's
 * secondary indexes, the items that wait in memory to be written there, and the tail of the log that the
 * index's thread has not reached, which is read directly. What it gives may be out of date, so the caller
 * checks each item. A lookup belongs to its walk's thread, and lives in the arena of that transaction. */
#pragma once

#include "base/clock.h"
#include "search/feed_set.h"
#include "search/index/secondary.h"
#include "search/match.h"

struct search;

/* The date that a timeline sorts by: an undated item has that of its arrival, as does one from the future. */
int64_t lookup_date_of(const struct loaded_event *new_event);

#define STORY_PERIOD (4 * DAY)

/* A story is indexed as if it were a link. That changes with each STORY_PERIOD, so a lookup never meets a
 * title's distant past. 0 if `story` is. */
uint64_t lookup_story_link(uint64_t story, int64_t arrived_at);

/* Loads the item's `new` event, and says what it is indexed by. Call it again for each version in which the
 * item is shown to some reader (items/view.h), with `*position` 0 at first. False if none is left. */
bool lookup_describe(struct loaded_event *loaded, struct txn *txn, uint64_t sequence, bool with_link,
                     uint64_t *position, struct indexed_item *item);

struct lookup {
    struct walk *walk;
    struct search *search; /* NULL if the file is of no use now */
    struct index_txn index_txn;
    struct pending_items *pending;
    struct item_list {
        const struct indexed_item *items;
        size_t count;
    } unwritten[2]; /* those in memory, and those of the tail */
};

/* `search` may be NULL. Without `with_links`, the tail's items have no link or story. Returns NULL if the
 * tail is longer than the walk's effort allows, unless the walk is patient, or if the index is ahead of the
 * snapshot. */
struct lookup *lookup_open(struct search *search, struct walk *walk, bool with_links);

/* NULL is fine. */
void lookup_close(struct lookup *lookup);

/* Whether the file has proved damaged, so that what the lookup gave may lack items. */
static inline bool lookup_has_failed(const struct lookup *lookup)
{
    return lookup && lookup->index_txn.failure;
}

/* Replaces `key` with the nearest row of the file on that side of it. False if its group has none. */
bool lookup_seek(struct lookup *lookup, enum seek_side side, struct secondary_key *key);

struct link_search {
    uint64_t link;
    uint64_t before;      /* only items with a lower sequence */
    uint64_t except_feed; /* or 0 */
    const struct filter *filter;
    struct feed_set *feeds; /* the filter's, which searches in one transaction share */
    int64_t reserve;        /* the effort that is to be left */
    bool (*accept)(void *context, uint64_t sequence);
    void *context;
};

/* How far a search has got. It starts zeroed, and holds in later transactions too. */
struct link_position {
    uint64_t feed, sequence;
};

enum link_result {
    LINK_ACCEPTED,
    LINK_NONE_LEFT,
    LINK_UNFINISHED, /* the effort is spent; `*position` has moved on */
};

/* Offers the items that may have the link and pass the filter, until one is accepted. */
enum link_result lookup_find_link(struct lookup *lookup, const struct link_search *wanted,
                                  struct link_position *position);
