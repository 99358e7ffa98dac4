/* The order of a poll's attempts. If access is denied, the same address is tried by each other egress
 * route. If a remembered redirect fails, the address that led to it is tried. If an address has no
 * feed, discovery names the next. A Retry-After ends the poll, whatever is left to try. */
#include "poller/fetch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/feeds.h"
#include "items/item_repair.h"
#include "poller/routine.h"
#include "storage/deferred.h"

#include <stdlib.h>

enum {
    MOST_CRASHES = 2,
};

static void attempt(struct fetch *fetch);

static void fetch_end(struct fetch *fetch, bool recorded)
{
    struct dispatcher_task *task = fetch->task;
    if (fetch->document_size > NET_SMALL_BODY)
        crash_watch_leave(fetch->poller->crash_watch, fetch->work);
    /* A poll that was failed for its crashes gets one more try later, not two. */
    if (fetch->crashes && recorded && !fetch->report.postponed)
        crash_watch_forgive(fetch->poller->crash_watch, fetch->work,
                            fetch->report.crashed ? MOST_CRASHES - 1 : 0);
    if (fetch->document_size)
        backlog_remove(&fetch->poller->backlog, fetch->document_size);
    net_reply_free(fetch->reply);
    if (fetch->preview)
        preview_end(fetch->preview, &fetch->error, discovery_reached_site(fetch->discovery));
    arena_free(&fetch->arena);
    free(fetch);
    if (task)
        dispatcher_finish(task, recorded);
}

/* The reply is kept until here so that the client's memory bound covers the writer's queue too. */
static void reported(void *context, const struct outcome *outcome)
{
    fetch_end(context, !outcome->error.code);
}

static void report(struct fetch *fetch)
{
    if (fetch->preview) {
        fetch_end(fetch, false);
        return;
    }
    /* Some servers refuse a request without credentials instead of asking for them. */
    fetch->report.digest &= fetch->report.status != 403 && fetch->report.status != 404;
    if (fetch->contacted)
        dispatcher_release(fetch->task);
    if (fetch->page)
        fetch_page_submit(fetch, reported);
    else
        STORE_SUBMIT(fetch->poller->options.store, poll_report, &fetch->report, reported, fetch);
}

/* The commit may come before report_late() has freed the reply. The later of the two ends the fetch. */
static void end_late(struct fetch *fetch)
{
    if (atomic_exchange(&fetch->half_ended, true))
        fetch_end(fetch, fetch->recorded);
}

static void reported_late(void *context, const struct outcome *outcome)
{
    struct fetch *fetch = context;
    fetch->recorded = !outcome->error.code;
    end_late(fetch);
}

/* A routine report waits without its reply. Its task stays, so the feed is not polled meanwhile. */
static bool report_late(struct fetch *fetch)
{
    struct txn *txn = store_read(fetch->poller->options.store);
    int64_t delay = routine_delay(txn, &fetch->report);
    if (delay) {
        dispatcher_park(fetch->task);
        STORE_DEFER(txn, poll_report, &fetch->report, delay, reported_late, fetch);
    }
    txn_end(txn);
    if (!delay)
        return false;
    net_reply_free(fetch->reply);
    fetch->reply = NULL;
    end_late(fetch);
    return true;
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

static size_t browser_egress(const struct fetch *fetch)
{
    return net_egress_count(fetch->poller->options.net);
}

static bool egress_is_usable(const struct fetch *fetch, size_t egress)
{
    if (egress != browser_egress(fetch))
        return egress < browser_egress(fetch) &&
               net_egress_is_distinct(fetch->poller->options.net, egress, fetch->chain.url);
    /* The browser command is given a URL and nothing else, so it is no use to a feed that needs credentials.
     */
    return fetch->poller->browser && fetch->browser_retry && !fetch->browser_used && !fetch->feed.private &&
           net_may_hand_on(fetch->poller->options.net, fetch->chain.url, &(struct error){0});
}

static const char *egress_name(const struct fetch *fetch)
{
    return fetch->egress == browser_egress(fetch)
               ? "through the browser"
               : net_egress_name(fetch->poller->options.net, fetch->egress, fetch->chain.url);
}

static bool take_next_egress(struct fetch *fetch)
{
    if (fetch->discovery && discovery_is_guessing(fetch->discovery))
        return false;
    size_t count = browser_egress(fetch) + 1;
    for (size_t egress = (fetch->egress + 1) % count; ++fetch->egresses_tried < count;
         egress = (egress + 1) % count) {
        if (!egress_is_usable(fetch, egress))
            continue;
        if (!fetch->first_denial)
            fetch->first_denial = arena_string(&fetch->arena, bytes_of(fetch->error.detail));
        fetch->egress = egress;
        return true;
    }
    return false;
}

static void look_up_rule(struct fetch *fetch, struct txn *txn)
{
    struct domain rule = domains_rule(txn, url_host(fetch->chain.url));
    fetch->browser_agent = rule.browser_agent;
    fetch->browser_retry = rule.browser_retry;
}

static void attempt_new_address(struct fetch *fetch)
{
    if (fetch->page && !fetch_page_admits_address(fetch)) {
        report_failure(fetch, POLLED_FAILED);
        return;
    }
    struct txn *txn = store_read(fetch->poller->options.store);
    look_up_rule(fetch, txn);
    txn_end(txn);
    if (!egress_is_usable(fetch, fetch->egress))
        fetch->egress = 0;
    attempt(fetch);
}

/* Adds earlier attempts' errors to the last one's: a dead proxy must not hide the challenge before it. */
static void complete_error(struct fetch *fetch)
{
    struct error *error = &fetch->error;
    if (fetch->first_denial && !string_equal(fetch->first_denial, error->detail))
        error_set(error, error->code, "%s; tried again %s: %s", fetch->first_denial, egress_name(fetch),
                  error->detail);
}

/* Moves the chain to the next address that discovery names; false if there is none. */
static bool search_on(struct fetch *fetch)
{
    bool abandoned = fetch->preview && preview_is_closed(fetch->preview);
    const char *url = abandoned ? NULL : discovery_next(fetch->discovery);
    if (!url)
        discovery_explain(fetch->discovery, &fetch->error, &fetch->report.status);
    else if (string_equal(url, fetch->feed.url))
        redirect_chain_begin(&fetch->chain, &fetch->arena, &fetch->feed, fetch->report.started_at);
    else
        redirect_chain_follow_link(&fetch->chain, url);
    return url;
}

static void fall_back(struct fetch *fetch)
{
    complete_error(fetch);
    if (fetch->discovery)
        discovery_note_failure(fetch->discovery, &fetch->error, fetch->report.status);
    if (!(fetch->discovery ? search_on(fetch) : redirect_chain_fall_back(&fetch->chain))) {
        report_failure(fetch, POLLED_FAILED);
        return;
    }
    /* The egress route that got a site's page is the likeliest to get its feed. */
    if (!fetch->discovery || fetch->denied)
        fetch->egress = 0;
    fetch->egresses_tried = 0;
    fetch->first_denial = NULL;
    attempt_new_address(fetch);
}

static void wait_as_told(struct fetch *fetch, const struct net_reply *reply)
{
    fetch->report.retry_at = reply->retry_at;
    if (reply->status == 429) {
        if (!fetch->request.own_account)
            fetch->report.held_host = arena_string(&fetch->arena, url_host(fetch->chain.url));
        /* Never back to an earlier egress route, or the early retries would go round for ever. */
        size_t next = fetch->egress + 1;
        fetch->report.next_egress =
            next > fetch->feed.poll.egress && egress_is_usable(fetch, next) ? next : 0;
    }
    report_failure(fetch, POLLED_THROTTLED);
}

static void add_note(struct fetch *fetch, const char *note)
{
    const char *notes = fetch->report.detail;
    fetch->report.detail = string_is_empty(notes) ? note : arena_format(&fetch->arena, "%s; %s", notes, note);
}

/* Notes name hosts only: a path or a query may be a secret. */
static void note_route(struct fetch *fetch)
{
    const struct redirect_chain *chain = &fetch->chain;
    if (chain->taken.announced)
        add_note(fetch, arena_format(&fetch->arena, "moved to %.*s, as the feed announced",
                                     BYTES_FORMAT(url_authority(chain->url))));
    else if (chain->fell_back)
        add_note(fetch, *chain->starts[START_ANNOUNCED] ? "the new address that it announces serves no feed"
                                                        : "the remembered address failed");
    if (*chain->taken.link)
        add_note(fetch, arena_format(&fetch->arena, "found the feed at %.*s",
                                     BYTES_FORMAT(url_authority(chain->taken.link))));
    if (chain->visited_count > 1)
        add_note(fetch, arena_format(&fetch->arena, "redirected %s to %.*s",
                                     *chain->taken.temporary ? "temporarily" : "permanently",
                                     BYTES_FORMAT(url_authority(chain->url))));
    if (fetch->reply && fetch->reply->broke_off)
        add_note(fetch, "the reply broke off, but only after the end of the feed");
    if (fetch->downgraded)
        add_note(fetch, "fetched by HTTP/1.1, since HTTP/2 failed");
    if (fetch->egress)
        add_note(fetch, arena_format(&fetch->arena, "fetched %s", egress_name(fetch)));
    fetch->report.redirects = chain->taken;
}

static void report_unchanged(struct fetch *fetch)
{
    note_route(fetch);
    if (!report_late(fetch))
        report(fetch);
}

void fetch_report_document(void *context, const struct ingest *last, const struct error *error)
{
    (void)error;
    struct fetch *fetch = context;
    if (!last) {
        fetch_end(fetch, false);
        return;
    }
    /* A document that was read for a merge has not been cut into steps. A large one waits for the next poll.
     */
    struct poll_document *document = &fetch->report.document;
    if (last->entry_count + last->deletion_count <= STEP_ENTRIES) {
        document->ingest = *last;
    } else {
        document->fits_any_feed = false;
        document->ingest.so_far.deferred = true;
    }
    note_route(fetch);
    report(fetch);
}

static void preview_next(struct fetch *fetch)
{
    discovery_note_success(fetch->discovery);
    if (search_on(fetch))
        attempt_new_address(fetch);
    else
        report(fetch);
}

/* One busy address of those that a page names must not end the search. The site's own 429 does. */
static bool must_wait(const struct fetch *fetch, const struct net_reply *reply)
{
    if (!reply || !reply->retry_at)
        return false;
    return !*fetch->chain.taken.link ||
           (reply->status == 429 && bytes_equal(url_host(fetch->chain.url), url_host(fetch->feed.url)));
}

static void act_on(struct fetch *fetch, enum fetch_result result)
{
    if (result == FETCH_STORING)
        return;
    const struct net_reply *reply = fetch->reply;
    bool egress_failed = fetch->first_denial && reply && reply->status >= 500;
    fetch->denied = result == FETCH_DENIED || egress_failed;
    /* Not even a Retry-After at the address that a feed has announced may hold up the feed itself. */
    bool announced = fetch->chain.taken.announced;
    if (result == FETCH_SUCCESS && fetch->preview)
        preview_next(fetch);
    else if (result == FETCH_SUCCESS)
        report_unchanged(fetch);
    else if (result == FETCH_LINK)
        attempt_new_address(fetch);
    else if (!announced && must_wait(fetch, reply))
        wait_as_told(fetch, reply);
    else if (!announced && fetch->denied && take_next_egress(fetch))
        attempt(fetch);
    else
        fall_back(fetch);
}

static enum pool_queue lane_for(const struct fetch *fetch)
{
    if (fetch->request.slow && !fetch->request.urgent)
        return POOL_SLOW_FEED;
    return fetch->reply->body.size <= NET_SMALL_BODY ? POOL_SMALL_FEED : POOL_LARGE_FEED;
}

static void read_reply(struct pool_job *job)
{
    struct fetch *fetch = CONTAINER_OF(job, struct fetch, job);
    if (fetch->poller->stopping) {
        fetch_end(fetch, false);
        return;
    }
    if (lane_for(fetch) != POOL_SMALL_FEED)
        backlog_wait(&fetch->poller->backlog);
    act_on(fetch, fetch_read_response(fetch, fetch->reply));
}

static void follow_redirect(struct fetch *fetch, const struct net_reply *reply)
{
    const char *target;
    if (net_reply_redirect(reply, &fetch->arena, fetch->chain.url, &target, &fetch->error) &&
        redirect_chain_follow(&fetch->chain, reply->status, fetch_cache_lifetime(reply->cache_control),
                              target, fetch->poller->options.max_redirects, &fetch->error))
        attempt_new_address(fetch);
    else
        fall_back(fetch);
}

static void request_failed(struct fetch *fetch, const struct net_reply *reply)
{
    enum error_code code = reply->error.code;
    bool own_domain_blocked = code == ERROR_DOMAIN_BLOCKED && string_equal(fetch->chain.url, fetch->feed.url);
    if (code == ERROR_UNAVAILABLE) {
        fetch->error = reply->error;
        fetch_end(fetch, false);
    } else if (!fetch->preview && !fetch->contacted && !fetch->chain.taken.announced &&
               (code == ERROR_TOLD_TO_WAIT || own_domain_blocked)) {
        postpone(fetch, reply->retry_at);
    } else {
        error_set(&fetch->error, code, "%s%s", fetch->chain.visited_count > 1 ? "after a redirect, " : "",
                  reply->error.detail);
        act_on(fetch,
               code == ERROR_FETCH_FAILED && !status_is_final(reply->status) ? FETCH_DENIED : FETCH_FAILED);
    }
}

static void keep_cookies(struct fetch *fetch, const struct net_reply *reply)
{
    if (!fetch->request.cookies || !reply->status || string_equal(reply->cookies, fetch->cookies))
        return;
    fetch->cookies = arena_string(&fetch->arena, bytes_of(reply->cookies));
    fetch->chain.revisitable = fetch->chain.visited_count;
}

static bool asks_for_digest(const struct net_request *sent, const struct net_reply *reply)
{
    bool has_account = !string_is_empty(sent->username) || !string_is_empty(sent->password);
    return reply->status == 401 && has_account && !sent->digest &&
           strcasestr(reply->www_authenticate, "Digest ");
}

static void request_done(struct net_request *request, struct net_reply *reply)
{
    struct fetch *fetch = CONTAINER_OF(request, struct fetch, request);
    enum error_code code = reply->error.code;
    fetch->reply = reply;
    if (reply->status || !fetch->first_denial)
        fetch->report.status = reply->status;
    fetch->report.duration += reply->duration;
    fetch->contacted |= code != ERROR_TOLD_TO_WAIT && code != ERROR_DOMAIN_BLOCKED;
    keep_cookies(fetch, reply);
    fetch->downgraded |= reply->downgraded;
    if (asks_for_digest(request, reply)) {
        fetch->report.digest = true;
        attempt(fetch);
    } else if (reply->status == 406 && !fetch->report.accepts_html) {
        fetch->report.accepts_html = true;
        attempt(fetch);
    } else if (code && !reply->broke_off) {
        request_failed(fetch, reply);
    } else if (net_reply_is_redirect(reply)) {
        follow_redirect(fetch, reply);
    } else if (reply->status == 304) {
        act_on(fetch, fetch_read_response(fetch, reply));
    } else {
        fetch->job.run = read_reply;
        pool_submit(fetch->poller->options.pool, lane_for(fetch), &fetch->job);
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
        act_on(fetch, FETCH_DENIED);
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
    enum fetch_result read = result->error.code ? FETCH_FAILED : fetch_read_response(fetch, &reply);
    if (result->error.code)
        fetch->error = result->error;
    else if (read == FETCH_FAILED || read == FETCH_DENIED)
        error_set(&fetch->error, ERROR_FETCH_FAILED, "the browser command printed no feed");
    act_on(fetch, read == FETCH_FAILED ? FETCH_DENIED : read);
}

static void attempt(struct fetch *fetch)
{
    net_reply_free(fetch->reply);
    fetch->reply = NULL;
    if (fetch->discovery && !discovery_admits(fetch->discovery, fetch->chain.url)) {
        error_set(&fetch->error, ERROR_FETCH_FAILED, "the search ended at its limit of %d requests",
                  DISCOVERY_MAX_REQUESTS);
        fall_back(fetch);
    } else if (fetch->egress == browser_egress(fetch)) {
        fetch->browser_used = true;
        fetch->browser_job = (struct browser_job){fetch->chain.url, browser_begin, .done = browser_done};
        browser_submit(fetch->poller->browser, &fetch->browser_job);
    } else {
        fetch_build_request(fetch);
        fetch->request.done = request_done;
        net_send(fetch->poller->options.net, &fetch->request);
    }
}

/* The poll outlives the snapshot, so this copies the strings that it reads and clears the others. */
static void keep_feed(struct arena *arena, struct feed *feed)
{
    const char **kept[] = {&feed->url,
                           &feed->poll.permanent_url,
                           &feed->poll.temporary_url,
                           &feed->poll.announced_url,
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
    feed->poll.last_error = feed->archive.last_error = feed->archive.url = NULL;
    feed->push = (struct feed_push){0};
}

/* Only a user's own request may cause a whole search: a new subscription, a refresh or a preview. A merged
 * feed is also asked for when its target fails. */
static bool user_is_asking(const struct feed *feed)
{
    return !feed->poll.last_at || (feed_is_asked_for(feed) && !feed->merged_into);
}

/* `fetch->feed` is set, and may still point into memory that is not the fetch's. `page_url` is NULL for a
 * poll. */
static void begin(struct fetch *fetch, struct txn *txn, const char *page_url)
{
    struct feed *feed = &fetch->feed;
    int64_t now = clock_now();
    keep_feed(&fetch->arena, feed);
    fetch->cookies = "";
    fetch->report = (struct poll_report_command){.feed = feed->id,
                                                 .started_at = now,
                                                 .previous_poll_at = feed->poll.last_at,
                                                 .asked = feed->poll.asked,
                                                 .digest = feed->poll.digest,
                                                 .accepts_html = feed->poll.accepts_html};
    fetch->unconditional = page_url || feed->poll.parser < PARSER_VERSION ||
                           now - feed->poll.unconditional_at >= txn_policy(txn)->poll.unconditional ||
                           item_repair_awaits_poll(txn, feed->id, feed->poll.unconditional_at);
    if (feed->kind == DOCUMENT_ANY && !page_url)
        fetch->discovery = discovery_new(&fetch->arena, feed, user_is_asking(feed));
    if (page_url)
        redirect_chain_begin_at(&fetch->chain, &fetch->arena, page_url);
    else
        redirect_chain_begin(&fetch->chain, &fetch->arena, feed, now);
    look_up_rule(fetch, txn);
    fetch->egress = egress_is_usable(fetch, feed->poll.egress) ? feed->poll.egress : 0;
    if (fetch->crashes < MOST_CRASHES) {
        attempt(fetch);
        return;
    }
    fetch->report.crashed = true;
    error_set(&fetch->error, ERROR_TOO_LARGE,
              "the server crashed twice in a row while it read this feed, probably for lack of memory");
    report_failure(fetch, POLLED_FAILED);
}

void fetch_start(struct poller *poller, struct txn *txn, uint64_t id, struct dispatcher_task *task)
{
    struct fetch *fetch = memory_zeroed(sizeof *fetch);
    fetch->poller = poller;
    fetch->task = task;
    fetch->work = id;
    fetch->crashes = crash_watch_count(poller->crash_watch, id);
    if (feeds_get(txn, id & ~WORK_ARCHIVE_PAGE, &fetch->feed))
        begin(fetch, txn, id & WORK_ARCHIVE_PAGE ? fetch_page_begin(fetch, txn) : NULL);
    else
        fetch_end(fetch, false);
}

void fetch_start_preview(struct poller *poller, const struct feed *feed, struct preview *preview)
{
    struct fetch *fetch = memory_zeroed(sizeof *fetch);
    fetch->poller = poller;
    fetch->preview = preview;
    fetch->feed = *feed;
    struct txn *txn = store_read(poller->options.store);
    begin(fetch, txn, NULL);
    txn_end(txn);
}
