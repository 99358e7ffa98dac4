#include "search/feed_merge.h"

#include "base/memory.h"
#include "items/event_log.h"

enum {
    FEEDS_PER_MISS = 4,
    EVENTS_PER_BRAID = 256, /* read ahead, and shared among the strands */
    LEAST_EVENTS_PER_STRAND = 4,
};

/* One feed's next few events. */
struct strand {
    uint64_t feed;
    uint64_t place;
    size_t at, count, capacity;
    uint64_t sequences[];
};

static void add_feed(struct braid *braid, uint64_t feed)
{
    braid->feeds = arena_extend(txn_arena(braid->walk->txn), braid->feeds, braid->count, sizeof feed);
    braid->feeds[braid->count++] = feed;
}

struct braid braid_of_feed(struct walk *walk, uint64_t feed)
{
    struct braid braid = {.walk = walk, .state = BRAID_GATHERED};
    add_feed(&braid, feed);
    return braid;
}

void braid_gather(struct braid *braid, struct selection selection)
{
    for (size_t i = 0; i < FEEDS_PER_MISS && braid->state == BRAID_GATHERING; i++) {
        uint64_t feed = selection_next(braid->walk->txn, selection, &braid->position);
        braid->walk->effort--;
        if (feed)
            add_feed(braid, feed);
        else
            braid->state = BRAID_GATHERED;
    }
}

static void read_ahead(struct walk *walk, struct strand *strand, uint64_t place)
{
    uint64_t from = walk_flip(walk, place - 1);
    strand->count =
        log_of_feed(walk->txn, strand->feed, from, walk->forward, strand->sequences, strand->capacity);
    strand->at = 0;
    strand->place = strand->count ? walk_flip(walk, strand->sequences[0]) : PLACE_END;
    walk->effort -= 2;
}

static void advance(struct walk *walk, struct strand *strand, uint64_t place)
{
    while (strand->at < strand->count && walk_flip(walk, strand->sequences[strand->at]) < place)
        strand->at++;
    if (strand->at < strand->count)
        strand->place = walk_flip(walk, strand->sequences[strand->at]);
    else if (strand->count < strand->capacity)
        strand->place = PLACE_END;
    else
        read_ahead(walk, strand, place);
}

static void sift_down(struct braid *braid, size_t at)
{
    struct strand **heap = braid->heap, *sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < braid->count; at = child) {
        child += child + 1 < braid->count && heap[child + 1]->place < heap[child]->place;
        if (heap[child]->place >= sinking->place)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void weave(struct braid *braid, uint64_t place)
{
    struct arena *arena = txn_arena(braid->walk->txn);
    braid->heap = ARENA_NEW(arena, struct strand *, braid->count);
    for (size_t i = braid->count; i-- > 0;) {
        size_t capacity = GREATER(EVENTS_PER_BRAID / braid->count, LEAST_EVENTS_PER_STRAND);
        struct strand *strand = arena_allocate(arena, sizeof *strand + capacity * sizeof(uint64_t));
        *strand = (struct strand){.feed = braid->feeds[i], .capacity = capacity};
        read_ahead(braid->walk, strand, place);
        braid->heap[i] = strand;
        sift_down(braid, i);
    }
    braid->state = BRAID_WOVEN;
}

uint64_t braid_seek(struct braid *braid, uint64_t place)
{
    bool worth_weaving = place <= braid->walk->last && braid->walk->last - place >= braid->count;
    if (braid->state == BRAID_GATHERED && worth_weaving)
        weave(braid, place);
    if (braid->state != BRAID_WOVEN)
        return place;
    if (!braid->count)
        return PLACE_END;
    while (braid->heap[0]->place < place) {
        advance(braid->walk, braid->heap[0], place);
        sift_down(braid, 0);
    }
    return braid->heap[0]->place;
}
