#include "search/lookup.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/rewrites.h"
#include "items/view.h"
#include "search/internal.h"

#include <stdlib.h>

enum {
    EFFORT_PER_LINK = 8, /* its item has to be decompressed */
    ITEMS_SCANNED_PER_EFFORT = 1024,
    ITEMS_SORTED_PER_EFFORT = 16,
};

int64_t lookup_date_of(const struct loaded_event *new_event)
{
    int64_t published = new_event->item.version.published, arrived = new_event->event.received_at;
    return published == DATE_ABSENT ? arrived : LESSER(published, arrived);
}

uint64_t lookup_story_link(uint64_t story, int64_t arrived_at)
{
    return story ? words_mix(story, (uint64_t)(arrived_at / STORY_PERIOD)) : 0;
}

bool lookup_describe(struct loaded_event *loaded, struct txn *txn, uint64_t sequence, bool with_link,
                     uint64_t *position, struct indexed_item *item)
{
    if (*position == UINT64_MAX || !loaded_event_load(loaded, txn, sequence) ||
        loaded->event.item != sequence)
        return false;
    if (!view_next_stand_in(txn, &loaded->item, position, &loaded->item)) {
        *position = UINT64_MAX;
        if (loaded->item.deleted)
            return false;
    }
    *item = (struct indexed_item){sequence, loaded->item.feed, lookup_date_of(loaded),
                                  .published = loaded->item.version.published};
    if (with_link) {
        item->link = loaded_event_link(loaded);
        item->story = lookup_story_link(loaded_event_story(loaded), loaded->event.received_at);
    }
    return true;
}

struct tail_reader {
    struct txn *txn;
    bool with_links;
    struct loaded_event loaded;
    struct indexed_item *items;
    size_t count;
};

static void add_to_tail(struct tail_reader *tail, uint64_t sequence)
{
    struct indexed_item item;
    for (uint64_t position = 0;
         lookup_describe(&tail->loaded, tail->txn, sequence, tail->with_links, &position, &item);) {
        tail->items = arena_extend(txn_arena(tail->txn), tail->items, tail->count, sizeof item);
        tail->items[tail->count++] = item;
    }
}

/* The items that have arrived or changed, silently or not, after the event `indexed`. */
static bool read_tail(struct lookup *lookup, uint64_t indexed, bool with_links)
{
    struct walk *walk = lookup->walk;
    const struct totals *totals = txn_totals(walk->txn);
    uint64_t affordable = (uint64_t)GREATER(walk->effort, 0) / (with_links ? EFFORT_PER_LINK : 2);
    if (walk->is_patient)
        affordable = UINT64_MAX;
    uint64_t first = GREATER(indexed, event_log_start(walk->txn)) + 1;
    if (first <= totals->head && totals->head - first >= affordable)
        return false;

    struct tail_reader tail = {.txn = walk->txn, .with_links = with_links};
    struct event event;
    for (uint64_t sequence = first; sequence <= totals->head; sequence++)
        if (event_log_get(walk->txn, sequence, &event, NULL) && event_has_item(&event))
            add_to_tail(&tail, event.item);
    bool more;
    for (struct rewrite rewrite = {first, 0};
         (more = rewrites_next(walk->txn, &rewrite)) && tail.count < affordable;)
        add_to_tail(&tail, rewrite.item);
    loaded_event_free(&tail.loaded);
    lookup->unwritten[1] = (struct item_list){tail.items, tail.count};
    return !more;
}

struct lookup *lookup_open(struct search *search, struct walk *walk, bool with_links)
{
    struct lookup *lookup = ARENA_NEW(txn_arena(walk->txn), struct lookup, 1);
    lookup->walk = walk;
    uint64_t indexed = 0;
    enum index_state state =
        search ? search_begin_read(search, walk->txn, &lookup->index_txn) : INDEX_UNUSABLE;
    if (state == INDEX_AHEAD)
        return NULL;
    if (state == INDEX_READY) {
        lookup->search = search;
        lookup->pending = pending_items_hold(search->pending);
        lookup->unwritten[0] = (struct item_list){search->pending->items, search->pending->count};
        indexed = search->indexed;
        pthread_mutex_unlock(&search->lock);
    }
    if (read_tail(lookup, indexed, with_links))
        return lookup;
    lookup_close(lookup);
    return NULL;
}

void lookup_close(struct lookup *lookup)
{
    if (!lookup || !lookup->search)
        return;
    pending_items_release(lookup->pending);
    search_end_read(lookup->search, &lookup->index_txn);
}

bool lookup_seek(struct lookup *lookup, enum seek_side side, struct secondary_key *key)
{
    uint64_t group = key->group;
    lookup->walk->effort--;
    return lookup->search && secondary_seek(&lookup->index_txn, side, key) && key->group == group;
}

static int compare_positions(const void *first, const void *second)
{
    const struct link_position *a = first, *b = second;
    if (a->feed != b->feed)
        return a->feed < b->feed ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool is_wanted_feed(const struct link_search *wanted, uint64_t feed)
{
    return feed != wanted->except_feed && feed_set_seek(wanted->feeds, feed) == feed;
}

/* The rows that the file does not have yet. They are put in its order, so that a position means the same
 * after they have been written. */
struct unwritten_rows {
    struct link_position *rows;
    size_t count, next;
};

static struct unwritten_rows gather_unwritten(struct lookup *lookup, const struct link_search *wanted)
{
    struct unwritten_rows found = {0};
    size_t total = lookup->unwritten[0].count + lookup->unwritten[1].count;
    for (size_t i = 0; i < COUNT_OF(lookup->unwritten); i++)
        for (size_t j = 0; j < lookup->unwritten[i].count; j++) {
            const struct indexed_item *item = &lookup->unwritten[i].items[j];
            if ((item->link != wanted->link && item->story != wanted->link) ||
                item->sequence >= wanted->before || !is_wanted_feed(wanted, item->feed))
                continue;
            if (!found.rows)
                found.rows = memory_resize(NULL, total * sizeof *found.rows);
            found.rows[found.count++] = (struct link_position){item->feed, item->sequence};
        }
    if (found.count)
        qsort(found.rows, found.count, sizeof *found.rows, compare_positions);
    lookup->walk->effort -=
        (int64_t)(total / ITEMS_SCANNED_PER_EFFORT + found.count / ITEMS_SORTED_PER_EFFORT);
    return found;
}

/* Moves `position` to the link's first row from there on, written or not. False if there is none. */
static bool seek_link(struct lookup *lookup, uint64_t link, struct unwritten_rows *unwritten,
                      struct link_position *position)
{
    while (unwritten->next < unwritten->count &&
           compare_positions(&unwritten->rows[unwritten->next], position) < 0)
        unwritten->next++;
    struct secondary_key key = secondary_link_key(link, position->feed, position->sequence);
    bool is_written = lookup_seek(lookup, SEEK_AT_OR_ABOVE, &key);
    *position = (struct link_position){key.order, key.sequence};
    if (unwritten->next == unwritten->count)
        return is_written;
    if (!is_written || compare_positions(&unwritten->rows[unwritten->next], position) < 0)
        *position = unwritten->rows[unwritten->next];
    return true;
}

static enum link_result offer_next(struct lookup *lookup, const struct link_search *wanted,
                                   struct unwritten_rows *unwritten, struct link_position *position)
{
    uint64_t feed = feed_set_seek(wanted->feeds, position->feed);
    if (feed != position->feed)
        *position = (struct link_position){feed, 0};
    if (feed == FEED_SET_END || !seek_link(lookup, wanted->link, unwritten, position))
        return LINK_NONE_LEFT;
    feed = position->feed;
    if (position->sequence >= wanted->before || !is_wanted_feed(wanted, feed))
        *position = (struct link_position){feed + 1, 0};
    else if (wanted->accept(wanted->context, position->sequence++))
        return LINK_ACCEPTED;
    if (feed != wanted->except_feed)
        feed_set_grow(wanted->feeds, lookup->walk, wanted->filter);
    return LINK_UNFINISHED;
}

enum link_result lookup_find_link(struct lookup *lookup, const struct link_search *wanted,
                                  struct link_position *position)
{
    struct unwritten_rows unwritten = gather_unwritten(lookup, wanted);
    enum link_result result;
    do
        result = offer_next(lookup, wanted, &unwritten, position);
    while (result == LINK_UNFINISHED && lookup->walk->effort > wanted->reserve);
    free(unwritten.rows);
    return result;
}
