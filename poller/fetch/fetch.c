/* The order of attempts. An address that bars the way is tried by each other way out; one that fails gives
 * way to the address that was used before it; a request to wait ends the poll whatever is left to try. */
#include "poller/fetch/fetch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/feeds.h"

#include <stdlib.h>

static void attempt(struct fetch *fetch);

static void fetch_end(struct fetch *fetch, bool recorded)
{
    struct dispatcher_task *task = fetch->task;
    net_reply_free(fetch->reply);
    arena_free(&fetch->arena);
    free(fetch);
    dispatcher_finish(task, recorded);
}

/* The reply is kept until here so that the client's memory bound covers the writer's queue too. */
static void reported(void *context, const struct outcome *outcome)
{
    fetch_end(context, !outcome->error.code);
}

static void report(struct fetch *fetch)
{
    if (fetch->contacted)
        dispatcher_release(fetch->task);
    STORE_SUBMIT(fetch->poller->options.store, polled, &fetch->report, reported, fetch);
}

static void report_failure(struct fetch *fetch, enum history_outcome outcome)
{
    fetch->report.outcome = outcome;
    fetch->report.code = fetch->error.code;
    fetch->report.detail = fetch->error.detail;
    report(fetch);
}

static void postpone(struct fetch *fetch, int64_t until)
{
    fetch->report.postponed = true;
    fetch->report.retry_at = until;
    report(fetch);
}

static size_t browser_way(const struct fetch *fetch)
{
    return net_egress_count(fetch->poller->options.net);
}

static bool way_is_open(const struct fetch *fetch, size_t way)
{
    if (way != browser_way(fetch))
        return way < browser_way(fetch);
    /* The command is given a URL and nothing else, so it is no use to a feed that needs credentials. */
    return fetch->poller->browser && fetch->browser_retry && !fetch->browser_used && !fetch->feed.private &&
           net_may_hand_on(fetch->poller->options.net, fetch->route.url, &(struct error){0});
}

static const char *way_name(const struct fetch *fetch)
{
    return fetch->egress == browser_way(fetch) ? "through the browser"
                                               : net_egress_name(fetch->poller->options.net, fetch->egress);
}

static bool take_next_way(struct fetch *fetch)
{
    size_t ways = browser_way(fetch) + 1;
    for (size_t way = (fetch->egress + 1) % ways; ++fetch->ways_tried < ways; way = (way + 1) % ways) {
        if (!way_is_open(fetch, way))
            continue;
        if (!fetch->barrier)
            fetch->barrier = arena_string(&fetch->arena, bytes_of(fetch->error.detail));
        fetch->egress = way;
        return true;
    }
    return false;
}

static void look_up_rule(struct fetch *fetch, struct txn *txn)
{
    struct domain rule = domains_rule(txn, url_host(fetch->route.url));
    fetch->browser_agent = rule.browser_agent;
    fetch->browser_retry = rule.browser_retry;
}

static void attempt_new_address(struct fetch *fetch)
{
    struct txn *txn = store_read(fetch->poller->options.store);
    look_up_rule(fetch, txn);
    txn_end(txn);
    if (!way_is_open(fetch, fetch->egress))
        fetch->egress = 0;
    attempt(fetch);
}

/* The last attempt's error is not the whole story: a dead proxy must not hide the challenge before it. */
static void complete_error(struct fetch *fetch)
{
    struct error *error = &fetch->error;
    if (fetch->barrier && !string_equal(fetch->barrier, error->detail))
        error_set(error, error->code, "%s; tried again %s: %s", fetch->barrier, way_name(fetch),
                  error->detail);
    if (*fetch->route.taken.link)
        error_set(error, error->code, "the page links to a feed, but %s", error->detail);
    else if (fetch->dead_link)
        *error = *fetch->dead_link;
}

/* A page whose link is dead for good may still hold an h-feed. */
static bool return_to_page(struct fetch *fetch)
{
    bool dead =
        status_is_final(fetch->report.status) || (fetch->error.code == ERROR_NOT_A_FEED && !fetch->barred);
    if (!*fetch->route.taken.link || !dead)
        return false;
    fetch->dead_link = ARENA_NEW(&fetch->arena, struct error, 1);
    *fetch->dead_link = fetch->error;
    fetch->feed.kind = DOCUMENT_HFEED;
    route_begin(&fetch->route, &fetch->arena, &fetch->feed, fetch->report.started_at);
    return true;
}

static void fall_back(struct fetch *fetch)
{
    complete_error(fetch);
    if (!route_fall_back(&fetch->route) && !return_to_page(fetch)) {
        report_failure(fetch, POLLED_FAILED);
        return;
    }
    fetch->egress = fetch->ways_tried = 0;
    fetch->barrier = NULL;
    attempt_new_address(fetch);
}

static void wait_as_told(struct fetch *fetch, const struct net_reply *reply)
{
    fetch->report.retry_at = reply->retry_at;
    if (reply->status == 429) {
        fetch->report.held_host = arena_string(&fetch->arena, url_host(fetch->route.url));
        /* Only ever onwards, so that the early retries come to an end. */
        size_t next = fetch->egress + 1;
        fetch->report.next_egress = next > fetch->feed.poll.egress && way_is_open(fetch, next) ? next : 0;
    }
    report_failure(fetch, POLLED_THROTTLED);
}

static void add_note(struct fetch *fetch, const char *note)
{
    const char *notes = fetch->report.detail;
    fetch->report.detail = string_is_empty(notes) ? note : arena_format(&fetch->arena, "%s; %s", notes, note);
}

/* Notes name hosts only: a path or a query may be a secret. */
static void report_success(struct fetch *fetch)
{
    const struct redirect_chain *route = &fetch->route;
    if (!string_equal(route->starts[route->start], feed_fetch_url(&fetch->feed, fetch->report.started_at)))
        add_note(fetch, "the remembered address failed");
    if (*route->taken.link)
        add_note(fetch, "followed the page's link to its feed");
    if (route->visited_count > 1)
        add_note(fetch, arena_format(&fetch->arena, "redirected %s to %.*s",
                                     *route->taken.temporary ? "temporarily" : "permanently",
                                     BYTES_FORMAT(url_authority(route->url))));
    if (fetch->egress)
        add_note(fetch, arena_format(&fetch->arena, "fetched %s", way_name(fetch)));
    fetch->report.route = route->taken;
    report(fetch);
}

static void act_on(struct fetch *fetch, enum verdict verdict)
{
    const struct net_reply *reply = fetch->reply;
    bool way_failed = fetch->barrier && reply && (reply->status == 407 || reply->status >= 500);
    fetch->barred = verdict == VERDICT_BARRED || way_failed;
    if (verdict == VERDICT_SUCCESS)
        report_success(fetch);
    else if (verdict == VERDICT_LINK)
        attempt_new_address(fetch);
    else if (reply && reply->retry_at)
        wait_as_told(fetch, reply);
    else if (fetch->barred && take_next_way(fetch))
        attempt(fetch);
    else
        fall_back(fetch);
}

static void read_reply(struct pool_job *job)
{
    struct fetch *fetch = CONTAINER_OF(job, struct fetch, job);
    if (fetch->poller->stopping) {
        fetch_end(fetch, false);
        return;
    }
    struct arena arena = {0};
    act_on(fetch, fetch_read(fetch, fetch->reply, &arena));
    arena_free(&arena);
}

static void follow_redirect(struct fetch *fetch, const struct net_reply *reply)
{
    const char *target;
    if (net_reply_redirect(reply, &fetch->arena, fetch->route.url, &target, &fetch->error) &&
        route_follow_redirect(&fetch->route, reply->status, target, fetch->poller->options.max_redirects,
                              &fetch->error))
        attempt_new_address(fetch);
    else
        fall_back(fetch);
}

static void request_failed(struct fetch *fetch, const struct net_reply *reply)
{
    enum error_code code = reply->error.code;
    bool own_domain_blocked = code == ERROR_DOMAIN_BLOCKED && string_equal(fetch->route.url, fetch->feed.url);
    if (code == ERROR_UNAVAILABLE) {
        fetch_end(fetch, false);
    } else if (!fetch->contacted && (code == ERROR_TOLD_TO_WAIT || own_domain_blocked)) {
        postpone(fetch, reply->retry_at);
    } else {
        error_set(&fetch->error, code, "%s%s", fetch->route.visited_count > 1 ? "after a redirect, " : "",
                  reply->error.detail);
        act_on(fetch, code == ERROR_FETCH_FAILED && !status_is_final(reply->status) ? VERDICT_BARRED
                                                                                    : VERDICT_FAILED);
    }
}

static void request_done(struct net_request *request, struct net_reply *reply)
{
    struct fetch *fetch = CONTAINER_OF(request, struct fetch, request);
    enum error_code code = reply->error.code;
    fetch->reply = reply;
    if (reply->status || !fetch->barrier)
        fetch->report.status = reply->status;
    fetch->report.duration += reply->duration;
    fetch->contacted |= code != ERROR_TOLD_TO_WAIT && code != ERROR_DOMAIN_BLOCKED;
    if (code) {
        request_failed(fetch, reply);
    } else if (net_reply_is_redirect(reply)) {
        follow_redirect(fetch, reply);
    } else if (reply->status == 304) {
        act_on(fetch, fetch_read(fetch, reply, &fetch->arena));
    } else {
        fetch->job.run = read_reply;
        pool_submit(fetch->poller->options.pool, POOL_BACKGROUND, &fetch->job);
    }
}

/* The client does not see this request, so its checks for blocks and holds are made here. */
static bool browser_begin(struct browser_job *job)
{
    struct fetch *fetch = CONTAINER_OF(job, struct fetch, browser_job);
    struct txn *txn = store_read(fetch->poller->options.store);
    bool allowed = feeds_may_poll(txn, &(struct feed){.url = job->url}, clock_now(), &fetch->error);
    txn_end(txn);
    if (!allowed)
        act_on(fetch, VERDICT_BARRED);
    return allowed;
}

static void browser_done(struct browser_job *job, const struct browser_result *result)
{
    struct fetch *fetch = CONTAINER_OF(job, struct fetch, browser_job);
    if (result->error.code == ERROR_UNAVAILABLE) {
        fetch_end(fetch, false);
        return;
    }
    fetch->contacted = true;
    fetch->report.duration += result->duration;

    struct net_reply reply = net_reply_without_headers(200, result->output);
    struct arena arena = {0};
    enum verdict verdict = result->error.code ? VERDICT_FAILED : fetch_read(fetch, &reply, &arena);
    if (verdict == VERDICT_SUCCESS)
        fetch->report.status = reply.status;
    else if (result->error.code)
        fetch->error = result->error;
    else if (verdict != VERDICT_LINK)
        error_set(&fetch->error, ERROR_FETCH_FAILED, "the browser command printed no feed");
    act_on(fetch, verdict == VERDICT_FAILED ? VERDICT_BARRED : verdict);
    arena_free(&arena);
}

static void attempt(struct fetch *fetch)
{
    net_reply_free(fetch->reply);
    fetch->reply = NULL;
    if (fetch->egress == browser_way(fetch)) {
        fetch->browser_used = true;
        fetch->browser_job = (struct browser_job){fetch->route.url, browser_begin, .done = browser_done};
        browser_submit(fetch->poller->browser, &fetch->browser_job);
    } else {
        fetch_build_request(fetch);
        fetch->request.done = request_done;
        net_send(fetch->poller->options.net, &fetch->request);
    }
}

/* The feed outlives its snapshot, with just the strings that a poll reads. */
static void keep_feed(struct arena *arena, struct feed *feed)
{
    const char **kept[] = {&feed->url,
                           &feed->poll.permanent_url,
                           &feed->poll.temporary_url,
                           &feed->poll.etag,
                           &feed->poll.last_modified,
                           &feed->credentials.username,
                           &feed->credentials.password};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        *kept[i] = arena_string(arena, bytes_of(*kept[i]));
    const char **headers = ARENA_NEW(arena, const char *, feed->credentials.header_count);
    for (size_t i = 0; i < feed->credentials.header_count; i++)
        headers[i] = arena_string(arena, bytes_of(feed->credentials.headers[i]));
    feed->credentials.headers = headers;
    feed->title = feed->home_page_url = feed->poll.last_error = NULL;
    feed->push = (struct feed_push){0};
}

void fetch_start(struct poller *poller, struct txn *txn, uint64_t id, struct dispatcher_task *task)
{
    struct fetch *fetch = memory_zeroed(sizeof *fetch);
    struct feed *feed = &fetch->feed;
    fetch->poller = poller;
    fetch->task = task;
    if (!feeds_get(txn, id, feed)) {
        fetch_end(fetch, false);
        return;
    }
    int64_t now = clock_now();
    keep_feed(&fetch->arena, feed);
    fetch->report = (struct polled_command){
        .feed = id, .started_at = now, .follows = feed->poll.last_at, .asked = feed->poll.asked};
    fetch->unconditional = now - feed->poll.unconditional_at >= txn_policy(txn)->poll.unconditional;
    route_begin(&fetch->route, &fetch->arena, feed, now);
    look_up_rule(fetch, txn);
    fetch->egress = way_is_open(fetch, feed->poll.egress) ? feed->poll.egress : 0;
    attempt(fetch);
}
