#include "delivery/topic_search.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "delivery/internal.h"
#include "items/trees.h"
#include "storage/damage.h"

/* The basis counts an item's rewrites (rewrites.h) only once between two events, so a memo also expires. */
#define MEMO_KEPT HOUR

/* As opposed to a subscription that awaits its first fetch, or has only some stretches after a merge. */
static bool reads_whole_feed(struct txn *txn, const struct filter *filter, uint64_t feed)
{
    for (size_t i = 0; i < filter->selection_count; i++)
        if (selection_reads(txn, filter->selections[i], window_at(feed, 1)))
            return true;
    return false;
}

static uint64_t basis_of(struct txn *txn, const struct output *output, const struct filter *filter)
{
    struct buffer facts = {0};
    codec_write(&facts, item_filter_layout, &output->filter);
    buffer_add(&facts, KEY(output->id, txn_generation(txn), tree_count(txn, &feeds_merged_tree),
                           tree_count(txn, &windows_tree), tree_count(txn, &rewrites_tree)));
    struct damaged_record damaged; /* a repaired item comes back with no event */
    for (size_t place = 0; damage_next(txn, &place, &damaged);)
        buffer_add(&facts, KEY(damaged.key_hash));
    if (filter->unique) /* removing an item lets its duplicate in */
        buffer_add(&facts, KEY(txn_totals(txn)->head - tree_count(txn, &event_log_tree)));
    struct filter_position position = {0};
    if (filter_names_feeds(filter) || filter->selection_count)
        for (uint64_t feed; (feed = filter_next_feed(filter, txn, &position));)
            buffer_add(&facts, KEY(feed, reads_whole_feed(txn, filter, feed)));
    uint64_t basis = bytes_hash(buffer_bytes(&facts), 0);
    buffer_free(&facts);
    return basis;
}

static struct topic_memo *lock_memo(const struct topic_search *search)
{
    struct delivery *delivery = search->consumer.delivery;
    pthread_mutex_lock(&delivery->topics_lock);
    return &delivery->topic_memos[search->output % TOPIC_MEMOS];
}

static void remember(const struct topic_search *search)
{
    *lock_memo(search) = search->memo;
    pthread_mutex_unlock(&search->consumer.delivery->topics_lock);
}

static bool recall(struct topic_search *search, uint64_t head)
{
    const struct topic_memo *known = lock_memo(search);
    bool holds = known->basis == search->memo.basis && known->head <= head &&
                 clock_steady() < known->made_at + MEMO_KEPT;
    if (holds)
        search->memo = *known;
    pthread_mutex_unlock(&search->consumer.delivery->topics_lock);
    return holds;
}

static enum visit_result note_item(void *context, const struct loaded_event *loaded, struct bytes json)
{
    struct topic_search *search = context;
    enum visit_result result = topic_visit(&search->found, loaded, json);
    if (search->memo.count < search->found.count)
        search->memo.sequences[search->memo.count++] = loaded->event.sequence;
    return result;
}

static bool search_whole_log(struct topic_search *search, struct txn *txn)
{
    struct consumer *consumer = &search->consumer;
    search->is_checking = false;
    search->found.count = search->memo.count = 0;
    search->found.items = NULL;
    search->memo.head = txn_totals(txn)->head;
    search->memo.made_at = clock_steady();
    consumer_start_over(consumer, consumer->job.owner);
    consumer->filter = search->filter;
    consumer->query.forward = false;
    consumer->query.visit = note_item;
    consumer->query.context = search;
    consumer->page.reached = search->memo.head + 1;
    return consumer_read(consumer, txn);
}

static enum visit_result stop_at_once(void *context, const struct loaded_event *loaded, struct bytes json)
{
    (void)context, (void)loaded, (void)json;
    return VISIT_STOPS;
}

/* Looks for an event since the memo that may have brought an item in: a new one, or the edit of an old one.
 * With `unique`, a change to any item of the feeds may do that, since it can free a duplicate. */
static bool check_memo(struct topic_search *search, struct txn *txn)
{
    struct consumer *consumer = &search->consumer;
    struct filter *wider = &consumer->filter;
    wider->updates = true;
    wider->skip_minor = wider->skip_backfill = false;
    wider->since = wider->until = DATE_ABSENT;
    wider->max_age = 0;
    if (wider->unique) {
        wider->unique = 0;
        wider->expression = NULL;
        wider->feed_events = true;
    }
    search->is_checking = true;
    consumer->query.forward = true;
    consumer->query.visit = stop_at_once;
    consumer->page.reached = search->memo.head;
    consumer->page.known_pruned = txn_totals(txn)->head;
    return consumer_read(consumer, txn);
}

/* False if one of the remembered items has gone, is damaged, or no longer passes. */
static bool load_again(struct topic_search *search, struct txn *txn)
{
    struct buffer json = {0};
    struct item_query query = {
        .filter = &search->filter, .cache = search->consumer.query.cache, .out = &json};
    struct loaded_event loaded = {0};
    for (size_t i = 0; i < search->memo.count; i++) {
        if (!loaded_event_load(&loaded, txn, search->memo.sequences[i]) ||
            filter_judge(&search->filter, txn, &loaded.event, &loaded.item) != FILTER_PASSES ||
            (loaded.item.last_sequence > search->memo.head && !match_text(&search->filter, &loaded)))
            break;
        json.size = 0;
        if (!items_query_write(txn, &query, &loaded.event, &loaded.item))
            break;
        topic_visit(&search->found, &loaded, buffer_bytes(&json));
    }
    loaded_event_free(&loaded);
    buffer_free(&json);
    return search->found.count == search->memo.count;
}

bool topic_search_resume(struct topic_search *search, struct txn *txn)
{
    struct consumer *consumer = &search->consumer;
    if (search->is_checking && consumer->error->code == ERROR_GONE) {
        consumer->error->code = ERROR_NONE;
        return search_whole_log(search, txn);
    }
    if (consumer->error->code)
        return true;
    if (search->is_checking) {
        if (consumer->page.state != PAGE_AT_END || !load_again(search, txn))
            return search_whole_log(search, txn);
        search->memo.head = consumer->page.reached;
    }
    remember(search);
    return true;
}

bool topic_search_begin(struct topic_search *search, struct txn *txn, const struct output *output)
{
    if (!topic_begin(&search->consumer, output, 0, &search->found))
        return true;
    search->output = output->id;
    search->filter = search->consumer.filter;
    search->memo.basis = basis_of(txn, output, &search->filter);
    if (!recall(search, txn_totals(txn)->head))
        return search_whole_log(search, txn);
    return check_memo(search, txn) && topic_search_resume(search, txn);
}
