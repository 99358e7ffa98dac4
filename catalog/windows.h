/* When feeds merge, their readers move from one to the other. They must keep the items that they had, and go
 * on with the other feed from that moment. A window records this: a stretch of one feed's events that an
 * audience reads. Audiences that no merge has touched have none. Any thread may read. */
#pragma once

#include "catalog/feed.h"
#include "storage/tree.h"

#define WINDOW_OPEN UINT64_MAX

struct window {
    uint64_t feed;
    uint64_t since, until; /* the events with since < sequence <= until */
};

/* Those who read by a subscriber's hash, a tag's hash or both; or else by a feed's id. The rest is 0. */
struct audience {
    uint64_t subscriber, tag, feed;
};

/* The stretch of one event; with WINDOW_OPEN, of those that are still to come. */
static inline struct window window_at(uint64_t feed, uint64_t sequence)
{
    return (struct window){feed, sequence - 1, sequence};
}

/* Whether one of the audience's windows holds the whole stretch. */
bool windows_hold(struct txn *txn, struct audience audience, struct window stretch);

/* Whether the readers of `feed` go where those of `other` go: it is that feed, or has merged into it. This
 * stays true when `other` merges into a third, so it says who returns when that merge is undone. */
bool windows_lead_to(struct txn *txn, uint64_t feed, uint64_t other);

/* Whether the audience has a window on the feed: through that subscription, or with 0 at all. */
bool windows_exist(struct txn *txn, struct audience audience, uint64_t feed, uint64_t subscription);

/* The least feed above `after` on which the audience has a window, or 0. */
uint64_t windows_next_feed(struct txn *txn, struct audience audience, uint64_t after);

/* The audiences with a window on the feed, in a fixed order. Start with all zero. */
bool windows_next_audience(struct txn *txn, uint64_t feed, struct audience *audience);

void window_layout(struct codec *codec, void *value);

/* Names the index rows of a window, so that one list serves to write, delete and check them. */
typedef void row_visitor(void *context, const struct tree *tree, struct bytes key, struct bytes value);
void window_visit_rows(struct audience audience, uint64_t subscription, struct window window,
                       row_visitor *visit, void *context);

/* These two take a transaction as their context. */
row_visitor row_put, row_delete;

/* Inside a command. Those who read by the id of a merged feed get a window on its target. Once the feed is no
 * longer merged, their windows close. */
void windows_follow_merge(struct txn *txn, const struct feed *feed);

/* The readers of a merged feed return to `other`: closes their windows on all feeds that do not lead there.
 */
void windows_return(struct txn *txn, uint64_t feed, uint64_t other);

/* For a feed that is erased. */
void windows_delete(struct txn *txn, uint64_t feed);
