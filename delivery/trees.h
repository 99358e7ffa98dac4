/* The trees that hold webhooks, their batches and outputs, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define DELIVERY_TREES(X)                                                                                    \
    /* id -> webhook, or a registration of an output */                                                      \
    X(webhooks, "webhooks")                                                                                  \
    /* webhook -> the entries of its batch */                                                                \
    X(batch_lists, "batch_lists")                                                                            \
    /* feed, sequence, hash -> an event's JSON, as it was when a batch took it */                            \
    X(batch_events, "batch_events")                                                                          \
    /* the same key -> how many batches hold that JSON */                                                    \
    X(batch_event_uses, "batch_event_uses")                                                                  \
    /* webhook -> a batch's whole body; the migration empties it */                                          \
    X(webhook_batches, "webhook_batches")                                                                    \
    /* feed, webhook -> nothing: its batch holds an event of the feed */                                     \
    X(batch_feeds, "batch_feeds")                                                                            \
    /* the hash of the subscriber that a batched event names, and that event's key -> nothing */             \
    X(batch_subscribers, "batch_subscribers")                                                                \
    /* kind and list (owned.h), token or owner, a name's hash, id -> nothing */                              \
    X(owned, "owned")                                                                                        \
    /* id -> output */                                                                                       \
    X(outputs, "outputs")                                                                                    \
    /* output, registration -> nothing */                                                                    \
    X(registrations, "output_leases")                                                                        \
    /* feed, the hash of an item's key -> headline */                                                        \
    X(headlines, "headlines")                                                                                \
    /* the item that a headline was taken from, and the headline's key -> nothing */                         \
    X(item_headlines, "item_headlines")

DELIVERY_TREES(TREE_DECLARE)
