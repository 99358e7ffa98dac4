#include "search/lookup.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/rewrites.h"
#include "items/view.h"
#include "search/internal.h"

enum {
    EFFORT_PER_LINK = 8, /* its item has to be decompressed */
    ITEMS_SCANNED_PER_EFFORT = 1024,
};

int64_t lookup_date_of(const struct loaded_event *new_event)
{
    int64_t published = new_event->item.version.published, arrived = new_event->event.received_at;
    return published == DATE_ABSENT ? arrived : LESSER(published, arrived);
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
                                  with_link ? loaded_event_link(loaded) : 0, loaded->item.version.published};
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
    if (search && search_begin_read(search, walk->txn, &lookup->index_txn)) {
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

static bool find_in_list(struct item_list list, const struct link_search *wanted)
{
    for (const struct indexed_item *item = list.items; list.count--; item++)
        if (item->link == wanted->link && item->sequence < wanted->before &&
            item->feed != wanted->except_feed && wanted->accept(wanted->context, item->sequence))
            return true;
    return false;
}

bool lookup_find_link(struct lookup *lookup, const struct link_search *wanted)
{
    for (struct secondary_key key = secondary_link_key(wanted->link, 0, 0);
         lookup_seek(lookup, SEEK_AT_OR_ABOVE, &key);) {
        uint64_t feed = key.order;
        if (feed == wanted->except_feed || key.sequence >= wanted->before)
            key = secondary_link_key(wanted->link, feed + 1, 0);
        else if (wanted->accept(wanted->context, key.sequence++))
            return true;
    }
    lookup->walk->effort -=
        (int64_t)((lookup->unwritten[0].count + lookup->unwritten[1].count) / ITEMS_SCANNED_PER_EFFORT);
    return find_in_list(lookup->unwritten[0], wanted) || find_in_list(lookup->unwritten[1], wanted);
}
