/* GET /v1/feeds. The narrowest index that the filters allow proposes feeds, and all the filters judge each.
 */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "server/api/common.h"
#include "server/api/feed_json.h"
#include "subscriber/lease_store.h"

enum {
    MAX_SUBSCRIPTIONS_SHOWN = 10,
};

struct feed_filter {
    const char *subscriber, *url, *host, *domain, *hub;
    enum push_state push; /* PUSH_STATES: any */
    enum {
        ONLY_WORKING,
        ONLY_FAILING,
        ANY_HEALTH,
    } health;
    struct buffer words, scratch; /* folded */
    size_t subscriptions_shown;

    /* The subscriber's feeds that have not been proposed yet, in order. */
    uint64_t *own;
    size_t own_count;
};

static bool mentions(struct feed_filter *filter, const char *text)
{
    return bytes_find(fold_case(&filter->scratch, text), buffer_bytes(&filter->words));
}

/* Only the subscriptions that the caller may see are searched. */
static bool is_called(struct feed_filter *filter, struct txn *txn, const struct feed *feed)
{
    bool found =
        mentions(filter, feed_metadata_get(txn, feed->id).fields[FEED_TITLE]) || mentions(filter, feed->url);
    size_t count = 0;
    const uint64_t *ids = found ? NULL : subscriptions_of_feed(txn, feed->id, filter->subscriber, &count);
    struct subscription subscription;
    for (size_t i = 0; !found && i < count && subscriptions_get(txn, ids[i], &subscription); i++) {
        found = mentions(filter, subscription.title);
        for (size_t tag = 0; !found && tag < subscription.tag_count; tag++)
            found = mentions(filter, subscription.tags[tag]);
    }
    return found;
}

static bool is_at(const struct feed *feed, const char *url)
{
    return string_equal(feed->url, url) || string_equal(feed->poll.permanent_url, url);
}

static bool has_lease_at(struct txn *txn, const struct feed *feed, const char *hub)
{
    struct lease lease;
    return feed->push.lease && leases_get(txn, feed->push.lease, &lease) && string_equal(lease.hub, hub);
}

/* As a domain's rule counts its feeds. */
static bool is_in_domain(const struct feed *feed, const char *domain)
{
    struct key host = feeds_domain_prefix(url_host(feed->url)),
               prefix = feeds_domain_prefix(bytes_of(domain));
    return bytes_start_with(key_bytes(&host), key_bytes(&prefix));
}

static bool passes(struct feed_filter *filter, struct txn *txn, const struct feed *feed)
{
    return feed->listed && (!filter->url || is_at(feed, filter->url)) &&
           (!filter->hub || has_lease_at(txn, feed, filter->hub)) &&
           (!filter->host || bytes_equal(url_host(feed->url), bytes_of(filter->host))) &&
           (!filter->domain || is_in_domain(feed, filter->domain)) &&
           (filter->push == PUSH_STATES || feed->push.state == filter->push) &&
           (filter->health == ANY_HEALTH ||
            (filter->health == ONLY_FAILING) == (feed->poll.failing_since != 0)) &&
           (!filter->words.size || is_called(filter, txn, feed));
}

static void gather_own(struct feed_filter *filter, struct txn *txn, struct arena *arena)
{
    struct selection selection = selection_of(filter->subscriber, NULL);
    for (uint64_t position = 0, id; (id = selection_next(txn, selection, &position));) {
        filter->own = arena_extend(arena, filter->own, filter->own_count, sizeof *filter->own);
        filter->own[filter->own_count++] = id;
    }
    sort_ids(filter->own, filter->own_count);
}

static uint64_t propose(struct feed_filter *filter, struct txn *txn, uint64_t after)
{
    if (filter->subscriber) {
        for (; filter->own_count && *filter->own <= after; filter->own_count--)
            filter->own++;
        return filter->own_count ? *filter->own : 0;
    }
    if (filter->url)
        return feeds_next_with_url(txn, filter->url, after);
    if (filter->host)
        return feeds_next_on_host(txn, filter->host, after);
    if (filter->health == ONLY_FAILING)
        return feeds_next_failing(txn, after);
    return filter->push == PUSH_STATES ? feeds_next(txn, after)
                                       : feeds_next_in_state(txn, filter->push, after);
}

static const char *argument_host(struct request *request, const char *name)
{
    const char *text = argument_text(request, name, URL_MAX_SIZE), *host = NULL;
    if (text && !request->error.code)
        url_canonical_host(&request->arena, bytes_of(text), &host, &request->error);
    return host;
}

static struct feed_filter read_filter(struct request *request)
{
    struct feed_filter filter = {0};
    filter.subscriber = request_subscriber(request, argument_text(request, "subscriber", MAX_NAME));
    filter.url = argument_url(request, "url");
    filter.hub = argument_url(request, "hub");
    filter.push = argument_choice(request, "push", push_state_names, PUSH_STATES, PUSH_STATES);
    filter.health =
        argument_choice(request, "failing", (const char *const[]){"false", "true"}, 2, ANY_HEALTH);
    filter.host = argument_host(request, "host");
    filter.domain = argument_host(request, "domain");
    fold_case(&filter.words, argument_text(request, "q", MAX_WORDS));
    filter.subscriptions_shown = argument_number(request, "subscriptions", 0, MAX_SUBSCRIPTIONS_SHOWN, 0);
    return filter;
}

static void write_feed(struct request *request, struct txn *txn, const struct feed *feed,
                       const struct feed_filter *filter)
{
    struct buffer *out = &request->out;
    feed_json_open(request, NULL, txn, feed);
    if (filter->subscriptions_shown) {
        size_t count;
        uint64_t *ids = subscriptions_of_feed(txn, feed->id, filter->subscriber, &count);
        sort_ids(ids, count);
        json_open_array(out, "subscriptions");
        struct subscription subscription;
        count = LESSER(count, filter->subscriptions_shown);
        for (size_t i = 0; i < count && subscriptions_get(txn, ids[i], &subscription); i++) {
            subscription_json_open(out, &subscription);
            json_close_object(out);
        }
        json_close_array(out);
    }
    json_close_object(out);
}

static void list_feeds(struct request *request)
{
    struct feed_filter filter = read_filter(request);
    struct list_page page = page_open(request, "feeds");
    struct txn *txn = store_read(request->app->store);
    if (filter.subscriber)
        gather_own(&filter, txn, &request->arena);
    for (uint64_t id = page.after; !request->error.code && !page.more && (id = propose(&filter, txn, id));) {
        struct feed feed;
        if (feeds_get(txn, id, &feed) && passes(&filter, txn, &feed) && page_admits(&page, id))
            write_feed(request, txn, &feed, &filter);
        arena_reset(txn_arena(txn));
    }
    page_close(&page);
    buffer_free(&filter.words);
    buffer_free(&filter.scratch);
    reply_from(request, txn, 200);
}

/* `q`, `hub` and `domain` have no index, and may read every feed. */
void api_list_feeds(struct request *request)
{
    if (request_argument(request, "q").data || request_argument(request, "hub").data ||
        request_argument(request, "domain").data)
        request_continue(request, POOL_BACKGROUND, list_feeds);
    else
        list_feeds(request);
}
