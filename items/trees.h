/* The trees that hold the event log, the items and their indexes, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define ITEMS_TREES(X)                                                                                       \
    /* sequence -> event, and for a `new` event the item */                                                  \
    X(event_log, "log")                                                                                      \
    /* item's sequence -> its serialised fields, compressed, as a blob */                                    \
    X(bodies, "bodies")                                                                                      \
    /* an original's sequence, a copy's */                                                                   \
    X(copies, "twins")                                                                                       \
    /* a copy's sequence -> its original's */                                                                \
    X(originals, "originals")                                                                                \
    /* feed, an original's sequence -> that of the feed's copy, or its own */                                \
    X(feed_copies, "feed_copies")                                                                            \
    /* heir, sequence -> what it has inherited of that item */                                               \
    X(inherited, "inherited")                                                                                \
    /* heir, a hash of its id, link, date or words, sequence */                                              \
    X(inherited_index, "inherited_index")                                                                    \
    /* sequence, heir */                                                                                     \
    X(heirs, "heirs")                                                                                        \
    /* sequence -> what an event without an item says */                                                     \
    X(feed_events, "feed_events")                                                                            \
    /* a subscriber's hash or 0, a feed or 0, sequence; both 0 for events that name no subscriber */         \
    X(feed_event_index, "feed_event_index")                                                                  \
    /* feed -> how far it is pruned, if it does not simply follow keep-days */                               \
    X(retention, "retention")                                                                                \
    /* feed, the sequence of an item that is too old, but that keep-latest has spared */                     \
    X(spared, "spared")                                                                                      \
    /* when its oldest event is due, feed */                                                                 \
    X(retention_due, "retention_due")                                                                        \
    /* first sequence -> epoch */                                                                            \
    X(epochs, "epochs")                                                                                      \
    /* sequence / SPAN_EVENTS -> span */                                                                     \
    X(spans, "spans")                                                                                        \
    /* feed, last sequence -> a run of its earlier events */                                                 \
    X(feed_log, "feed_log")                                                                                  \
    /* feed, hash of an id -> item's sequence */                                                             \
    X(item_ids, "names")                                                                                     \
    /* feed, date, hash, item's sequence */                                                                  \
    X(fallback_keys, "likeness")                                                                             \
    /* item's sequence -> the identity of an item that is gone */                                            \
    X(seen_ids, "ghosts")                                                                                    \
    /* when to think of forgetting it, item's sequence */                                                    \
    X(seen_ids_due, "ghosts_due")                                                                            \
    /* the next event's sequence at the time, item's sequence */                                             \
    X(rewrites, "rewrites")

ITEMS_TREES(TREE_DECLARE)
