#include "delivery/consumer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "delivery/internal.h"

static bool waits_for_text(const struct consumer *consumer)
{
    return consumer->type->waits_for_text && consumer->filter.expression &&
           consumer->delivery->options.thin_wait;
}

/* Reads only the events that are known not to be held. */
static bool query_up_to_hold(struct consumer *consumer, struct txn *txn, enum query_effort effort)
{
    struct item_page *page = &consumer->page;
    struct thin_hold *hold = &consumer->hold;
    hold->cleared = GREATER(hold->cleared, page->reached);
    thin_find_hold(consumer->delivery->thin, txn, &consumer->filter, effort, hold);

    struct item_query query = consumer->query;
    query.before = hold->cleared + 1;
    bool read = items_query(txn, &query, effort, page, consumer->error);
    if (page->state == PAGE_AT_END && !hold->until && hold->cleared < txn_totals(txn)->head)
        page->state = PAGE_UNFINISHED;
    if (!read)
        *hold = (struct thin_hold){0};
    return read;
}

/* True if the page is finished, or has failed. */
static bool read_some(struct consumer *consumer, struct txn *txn, enum query_effort effort)
{
    struct item_page *page = &consumer->page;
    struct buffer *out = consumer->query.out;
    size_t start = out ? out->size : 0;
    uint64_t pruned = event_log_pruned(txn, consumer->filter.feed_events);
    if (consumer->from_oldest)
        page->known_pruned = pruned;
    bool read = waits_for_text(consumer) ? query_up_to_hold(consumer, txn, effort)
                                         : items_query(txn, &consumer->query, effort, page, consumer->error);
    consumer->from_oldest &= !page->count || page->reached < pruned;
    if (read)
        return page->state != PAGE_UNFINISHED;

    if (out)
        out->size = start;
    if (consumer->error->code == ERROR_GONE && page->count) {
        consumer->error->code = ERROR_NONE;
        page->state = PAGE_FULL;
    }
    return true;
}

static void end_page(struct consumer *consumer)
{
    consumer->is_behind = consumer->page.state == PAGE_UNFINISHED && !consumer->error->code;
    buffer_free(&consumer->scratch);
}

/* Only filters that read the items' text can make brief reads add up. */
static bool read_briefly(struct consumer *consumer, struct txn *txn)
{
    if (!filter_reads_text(&consumer->filter))
        return read_some(consumer, txn, EFFORT_QUICK);
    struct allowance *allowance = &consumer->delivery->brief_reads;
    int64_t began_us = clock_steady_us();
    if (allowance_is_spent(allowance, consumer->job.owner, began_us)) {
        consumer->page.state = PAGE_UNFINISHED;
        return false;
    }
    bool finished = read_some(consumer, txn, EFFORT_QUICK);
    allowance_charge(allowance, consumer->job.owner, began_us);
    return finished;
}

bool consumer_read(struct consumer *consumer, struct txn *txn)
{
    consumer->page.count = consumer->slices = 0;
    if (consumer->is_behind || !read_briefly(consumer, txn))
        return false;
    end_page(consumer);
    return true;
}

static void read_slice(struct pool_job *job)
{
    struct consumer *consumer = CONTAINER_OF(job, struct consumer, job);
    struct txn *txn = store_read(consumer->delivery->options.store);
    if (consumer->type->is_wanted(consumer, txn) && !read_some(consumer, txn, EFFORT_PATIENT) &&
        ++consumer->slices < consumer->type->slices) {
        txn_end(txn);
        consumer_continue(consumer);
        return;
    }
    end_page(consumer);
    consumer->type->was_read(consumer, txn);
}

void consumer_continue(struct consumer *consumer)
{
    pool_submit(consumer->delivery->options.pool, POOL_BACKGROUND, &consumer->job);
}

bool consumer_seek(struct consumer *consumer, struct txn *txn, const char *cursor, struct error *error)
{
    bool forward = consumer->query.forward;
    uint64_t *reached = &consumer->page.reached;
    consumer->from_oldest = forward && event_log_cursor_is_from_oldest(bytes_of(cursor));
    if (!cursor) {
        *reached = txn_totals(txn)->head + !forward;
        return true;
    }
    return event_log_read_cursor(txn, bytes_of(cursor), reached, error) &&
           (!forward || consumer->from_oldest ||
            event_log_can_follow(txn, *reached, consumer->filter.feed_events, error));
}

bool consumer_sleep(struct consumer *consumer)
{
    struct delivery *delivery = consumer->delivery;
    if (consumer->page.state != PAGE_AT_END)
        return false;
    /* The poll may have come between the read and the start of the wait, so a new wait is followed by a read.
     */
    uint64_t feed = consumer->hold.until ? consumer->hold.feed : 0;
    bool has_waited = consumer->waiter.feed == feed;
    if (!has_waited)
        thin_await(delivery->thin, &consumer->waiter, feed);
    if (feed)
        return has_waited;

    consumer->sleeper.waits_for_text = waits_for_text(consumer);
    consumer->sleeper.owner = consumer->job.owner;
    consumer->asleep =
        watch_sleep(delivery->watch, &consumer->sleeper, &consumer->filter, consumer->page.reached);
    return consumer->asleep;
}

bool consumer_end_sleep(struct consumer *consumer)
{
    if (!consumer->asleep)
        return false;
    consumer->asleep = false;
    consumer->page.reached = watch_leave(consumer->delivery->watch, &consumer->sleeper);
    return true;
}

static void wake_sleeper(struct sleeper *sleeper)
{
    struct consumer *consumer = CONTAINER_OF(sleeper, struct consumer, sleeper);
    consumer->type->wake(consumer);
}

static void wake_waiter(struct thin_waiter *waiter)
{
    struct consumer *consumer = CONTAINER_OF(waiter, struct consumer, waiter);
    consumer->type->wake(consumer);
}

void consumer_open(struct consumer *consumer, const struct consumer_type *type, struct delivery *delivery,
                   uint64_t owner, struct buffer *out, struct error *error)
{
    *consumer = (struct consumer){
        .type = type,
        .delivery = delivery,
        .error = error,
        .query = {.filter = &consumer->filter,
                  .search = delivery->options.search,
                  .cache = delivery->cache,
                  .forward = true,
                  .limit = SIZE_MAX,
                  .byte_limit = SIZE_MAX,
                  .out = out ? out : &consumer->scratch},
        .job = {.run = read_slice, .owner = owner},
        .sleeper.wake = wake_sleeper,
        .waiter.wake = wake_waiter,
    };
}

void consumer_start_over(struct consumer *consumer, uint64_t owner)
{
    consumer->job.owner = owner;
    consumer->is_behind = false;
    consumer->page.unique = (struct unique_progress){0};
    consumer->hold = (struct thin_hold){0};
}

void consumer_close(struct consumer *consumer)
{
    consumer_end_sleep(consumer);
    if (consumer->waiter.feed)
        thin_await(consumer->delivery->thin, &consumer->waiter, 0);
}
