/* Finds the items of an output for a reader. That can take a read of the whole log, and feed readers ask
 * again and again. So the result of a long search is remembered, and the next search reads only the events
 * that have come since. If none of them concerns the output, it loads the same items again.
 *
 * A search is a consumer (consumer.h) that may need two pages: one to check the memo, and one to search. */
#pragma once

#include "delivery/topic.h"

/* What a search has found, and under which conditions that holds. */
struct topic_memo {
    uint64_t basis;  /* a hash of what, besides new events, can let an old item in */
    uint64_t head;   /* later events have not been looked at */
    int64_t made_at; /* on the steady clock */
    uint64_t sequences[TOPIC_ITEMS];
    size_t count;
};

/* Open the consumer, set the arena of `found`, and zero the rest. */
struct topic_search {
    struct consumer consumer;
    struct syndicated_feed found;

    uint64_t output;
    struct filter filter; /* the output's. The consumer has a wider one while it checks the memo */
    struct topic_memo memo;
    bool is_checking;
};

/* True once `found` is complete, or the consumer's error is set. After false, call consumer_continue(), and
 * then topic_search_resume() from `was_read`. */
bool topic_search_begin(struct topic_search *search, struct txn *txn, const struct output *output);
bool topic_search_resume(struct topic_search *search, struct txn *txn);
