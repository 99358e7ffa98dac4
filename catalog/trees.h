/* The trees that say what is followed, and for whom, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define CATALOG_TREES(X)                                                                                     \
    /* id -> feed */                                                                                         \
    X(feeds, "feeds")                                                                                        \
    /* id -> what the feed says of itself */                                                                 \
    X(feed_metadata, "feed_metadata")                                                                        \
    /* id -> its memo (items/memo.h) */                                                                      \
    X(memos, "memos")                                                                                        \
    /* id -> the marks of the pages that its running walk has read (feed_archive.h) */                       \
    X(archive_marks, "archive_marks")                                                                        \
    /* 128 bits of the URL's SHA-256, a byte for its role, id */                                             \
    X(feed_urls, "feed_urls")                                                                                \
    /* the host's labels backwards, each with a dot, a NUL, id */                                            \
    X(feed_hosts, "feed_hosts")                                                                              \
    /* push state, id */                                                                                     \
    X(feed_states, "feed_states")                                                                            \
    /* id */                                                                                                 \
    X(feeds_failing, "feeds_failing")                                                                        \
    /* target, id */                                                                                         \
    X(feeds_merged, "feeds_merged")                                                                          \
    /* feed -> its activity, latest pushes and latest events */                                              \
    X(activity, "activity")                                                                                  \
    /* feed, kind, failure -> its latest entries */                                                          \
    X(history, "history")                                                                                    \
    /* start of a period -> its statistics */                                                                \
    X(stats, "stats")                                                                                        \
    /* subscriber's hash -> subscriber */                                                                    \
    X(subscribers, "subscribers")                                                                            \
    /* id -> subscription */                                                                                 \
    X(subscriptions, "subscriptions")                                                                        \
    /* 128 bits of SHA-256 of subscriber, URL and account -> id */                                           \
    X(subscription_urls, "subscription_urls")                                                                \
    /* subscriber's hash, id -> feed */                                                                      \
    X(subscriber_list, "subscriber_list")                                                                    \
    /* the same, for the tentative subscriptions */                                                          \
    X(tentative_list, "tentative_list")                                                                      \
    /* feed, subscriber's hash, id -> its reader flags */                                                    \
    X(feed_subscriptions, "feed_subscriptions")                                                              \
    /* feed, subscriber's hash -> the reader flags of them all */                                            \
    X(readers, "readers")                                                                                    \
    /* tag's hash, feed, subscriber's hash, id */                                                            \
    X(tags, "tags")                                                                                          \
    /* audience (subscriber's hash, tag's hash, feed), feed, subscription, since -> until */                 \
    X(windows, "windows")                                                                                    \
    /* feed, audience, subscription, since */                                                                \
    X(feed_windows, "feed_windows")                                                                          \
    /* subscriber's hash, a feed that it has stopped following */                                            \
    X(former_feeds, "former_feeds")                                                                          \
    /* 16 bits of a subscriber's hash -> `totals.purges` after the latest purge of such a one */             \
    X(purges, "purges")                                                                                      \
    /* the name as text -> domain */                                                                         \
    X(domains, "domains")                                                                                    \
    /* id -> token */                                                                                        \
    X(tokens, "tokens")                                                                                      \
    /* subscriber's hash, the id of a token that is bound to it */                                           \
    X(bound_tokens, "bound_tokens")                                                                          \
    /* SHA-256 -> id */                                                                                      \
    X(token_hashes, "token_hashes")

CATALOG_TREES(TREE_DECLARE)
