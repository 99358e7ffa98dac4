#include "search/feed_merge.h"

#include "base/memory.h"
#include "items/event_log.h"

enum {
    FEEDS_PER_MISS = 4,
    EVENTS_PER_MERGE = 256, /* read ahead, and shared among the iterators */
    LEAST_EVENTS_PER_ITERATOR = 4,
};

/* One feed's next few events. */
struct feed_iterator {
    uint64_t feed;
    uint64_t rank;
    size_t at, count, capacity;
    uint64_t sequences[];
};

static void add_feed(struct feed_merge *merge, uint64_t feed)
{
    merge->feeds = arena_extend(txn_arena(merge->walk->txn), merge->feeds, merge->count, sizeof feed);
    merge->feeds[merge->count++] = feed;
}

struct feed_merge feed_merge_open(struct walk *walk, const struct filter *filter)
{
    struct feed_merge merge = {.walk = walk, .filter = filter};
    while (filter_names_feeds(filter) && merge.state == MERGE_GATHERING)
        feed_merge_gather(&merge);
    return merge;
}

void feed_merge_gather(struct feed_merge *merge)
{
    for (size_t i = 0; i < FEEDS_PER_MISS && merge->state == MERGE_GATHERING; i++) {
        uint64_t feed = filter_next_feed(merge->filter, merge->walk->txn, &merge->position);
        merge->walk->effort--;
        if (feed)
            add_feed(merge, feed);
        else
            merge->state = MERGE_GATHERED;
    }
}

static void read_ahead(struct walk *walk, struct feed_iterator *iterator, uint64_t rank)
{
    uint64_t from = walk_flip(walk, rank - 1);
    iterator->count = event_log_of_feed(walk->txn, iterator->feed, from, walk->forward, iterator->sequences,
                                        iterator->capacity);
    iterator->at = 0;
    iterator->rank = iterator->count ? walk_flip(walk, iterator->sequences[0]) : RANK_END;
    walk->effort -= 2;
}

static void advance(struct walk *walk, struct feed_iterator *iterator, uint64_t rank)
{
    while (iterator->at < iterator->count && walk_flip(walk, iterator->sequences[iterator->at]) < rank)
        iterator->at++;
    if (iterator->at < iterator->count)
        iterator->rank = walk_flip(walk, iterator->sequences[iterator->at]);
    else if (iterator->count < iterator->capacity)
        iterator->rank = RANK_END;
    else
        read_ahead(walk, iterator, rank);
}

static void sift_down(struct feed_merge *merge, size_t at)
{
    struct feed_iterator **heap = merge->heap, *sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && heap[child + 1]->rank < heap[child]->rank;
        if (heap[child]->rank >= sinking->rank)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void build_heap(struct feed_merge *merge, uint64_t rank)
{
    struct arena *arena = txn_arena(merge->walk->txn);
    merge->heap = ARENA_NEW(arena, struct feed_iterator *, merge->count);
    for (size_t i = merge->count; i-- > 0;) {
        size_t capacity = GREATER(EVENTS_PER_MERGE / merge->count, LEAST_EVENTS_PER_ITERATOR);
        struct feed_iterator *iterator =
            arena_allocate(arena, sizeof *iterator + capacity * sizeof(uint64_t));
        *iterator = (struct feed_iterator){.feed = merge->feeds[i], .capacity = capacity};
        read_ahead(merge->walk, iterator, rank);
        merge->heap[i] = iterator;
        sift_down(merge, i);
    }
    merge->state = MERGE_RUNNING;
}

uint64_t feed_merge_seek(struct feed_merge *merge, uint64_t rank)
{
    bool worth_merging = rank <= merge->walk->last && merge->walk->last - rank >= merge->count;
    if (merge->state == MERGE_GATHERED && worth_merging)
        build_heap(merge, rank);
    if (merge->state != MERGE_RUNNING)
        return rank;
    if (!merge->count)
        return RANK_END;
    while (merge->heap[0]->rank < rank) {
        advance(merge->walk, merge->heap[0], rank);
        sift_down(merge, 0);
    }
    return merge->heap[0]->rank;
}
