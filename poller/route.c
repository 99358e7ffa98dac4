#include "poller/route.h"

#include "base/url/url.h"

#include <inttypes.h>

static void append(struct arena *arena, const char ***list, size_t *count, const char *url)
{
    *list = arena_extend(arena, *list, *count, sizeof **list);
    (*list)[(*count)++] = url;
}

static void go_to(struct redirect_chain *route, const char *url)
{
    route->url = url;
    append(route->arena, &route->visited, &route->visited_count, url);
}

static void set_out(struct redirect_chain *route, struct polled_route taken, const char *url)
{
    route->taken = taken;
    route->visited = NULL;
    route->visited_count = 0;
    go_to(route, url);
}

static bool start_at_or_after(struct redirect_chain *route, enum route_start start)
{
    while (start < ROUTE_STARTS && !*route->starts[start])
        start++;
    if (start >= ROUTE_STARTS)
        return false;

    /* A remembered address stands for the redirects that led to it. */
    struct polled_route taken = {
        .link = "", .temporary = "", .temporary_remembered = start == START_TEMPORARY};
    if (start == START_TEMPORARY)
        taken.temporary = route->starts[START_TEMPORARY];
    if (start != START_ORIGINAL && *route->starts[START_PERMANENT])
        append(route->arena, &taken.permanent, &taken.permanent_count, route->starts[START_PERMANENT]);
    route->start = start;
    set_out(route, taken, route->starts[start]);
    return true;
}

void route_begin(struct redirect_chain *route, struct arena *arena, const struct feed *feed, int64_t now)
{
    const char *temporary = now < feed->poll.temporary_until ? feed->poll.temporary_url : "";
    *route =
        (struct redirect_chain){.arena = arena, .starts = {temporary, feed->poll.permanent_url, feed->url}};
    start_at_or_after(route, START_TEMPORARY);
}

bool route_fall_back(struct redirect_chain *route)
{
    return start_at_or_after(route, route->start + 1);
}

void route_follow_link(struct redirect_chain *route, const char *link)
{
    route->start = START_ORIGINAL;
    set_out(route, (struct polled_route){.link = link, .temporary = ""}, link);
}

bool route_follow_redirect(struct redirect_chain *route, int64_t status, const char *target, uint64_t most,
                           struct error *error)
{
    for (size_t i = 0; i < route->visited_count; i++)
        if (string_equal(route->visited[i], target))
            return error_set(error, ERROR_FETCH_FAILED, "the redirects at %.*s form a loop",
                             BYTES_FORMAT(url_authority(target)));
    if (route->visited_count > most)
        return error_set(error, ERROR_FETCH_FAILED, "too many redirects: more than %" PRIu64, most);

    struct polled_route *taken = &route->taken;
    if ((status == 301 || status == 308) && !*taken->temporary)
        append(route->arena, &taken->permanent, &taken->permanent_count, target);
    else
        taken->temporary = target;
    go_to(route, target);
    return true;
}

const char *route_last_source(const struct feed *feed)
{
    return feed_fetch_url(feed, 0);
}
