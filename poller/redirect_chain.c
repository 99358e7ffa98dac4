#include "poller/redirect_chain.h"

#include "base/memory.h"
#include "base/url/url.h"

#include <inttypes.h>

static void append(struct arena *arena, const char ***list, size_t *count, const char *url)
{
    *list = arena_extend(arena, *list, *count, sizeof **list);
    (*list)[(*count)++] = url;
}

static void go_to(struct redirect_chain *chain, const char *url)
{
    chain->url = url;
    append(chain->arena, &chain->visited, &chain->visited_count, url);
}

static void restart(struct redirect_chain *chain, struct poll_redirects taken, const char *url)
{
    chain->taken = taken;
    chain->visited = NULL;
    chain->visited_count = chain->revisitable = 0;
    go_to(chain, url);
}

static bool start_at_or_after(struct redirect_chain *chain, enum chain_start start)
{
    while (start < CHAIN_STARTS && !*chain->starts[start])
        start++;
    if (start >= CHAIN_STARTS)
        return false;

    /* A remembered address stands for the redirects that led to it. */
    struct poll_redirects taken = {.link = "",
                                   .temporary = "",
                                   .temporary_lifetime = INT64_MAX,
                                   .announced = start == START_ANNOUNCED,
                                   .temporary_remembered = start == START_TEMPORARY};
    if (start == START_TEMPORARY)
        taken.temporary = chain->starts[START_TEMPORARY];
    if (start == START_ANNOUNCED)
        append(chain->arena, &taken.permanent, &taken.permanent_count, chain->starts[START_ANNOUNCED]);
    else if (start != START_ORIGINAL && *chain->starts[START_PERMANENT])
        append(chain->arena, &taken.permanent, &taken.permanent_count, chain->starts[START_PERMANENT]);
    chain->start = start;
    restart(chain, taken, chain->starts[start]);
    return true;
}

void redirect_chain_begin(struct redirect_chain *chain, struct arena *arena, const struct feed *feed,
                          int64_t now)
{
    bool remembered = now < feed->poll.temporary_until && !feed_is_asked_for(feed);
    const char *temporary = remembered ? feed->poll.temporary_url : "";
    *chain = (struct redirect_chain){
        .arena = arena, .starts = {feed->poll.announced_url, temporary, feed->poll.permanent_url, feed->url}};
    start_at_or_after(chain, START_ANNOUNCED);
}

void redirect_chain_begin_at(struct redirect_chain *chain, struct arena *arena, const char *url)
{
    *chain = (struct redirect_chain){.arena = arena, .starts = {"", "", "", url}};
    start_at_or_after(chain, START_ORIGINAL);
}

bool redirect_chain_fall_back(struct redirect_chain *chain)
{
    chain->fell_back = true;
    return start_at_or_after(chain, chain->start + 1);
}

void redirect_chain_follow_link(struct redirect_chain *chain, const char *link)
{
    chain->start = START_ORIGINAL;
    restart(chain, (struct poll_redirects){.link = link, .temporary = "", .temporary_lifetime = INT64_MAX},
            link);
}

static bool has_visited_since(const struct redirect_chain *chain, size_t first, const char *url)
{
    for (size_t i = first; i < chain->visited_count; i++)
        if (string_equal(chain->visited[i], url))
            return true;
    return false;
}

bool redirect_chain_has_visited(const struct redirect_chain *chain, const char *url)
{
    return has_visited_since(chain, 0, url);
}

bool redirect_chain_follow(struct redirect_chain *chain, int64_t status, int64_t lifetime, const char *target,
                           uint64_t most, struct error *error)
{
    if (has_visited_since(chain, chain->revisitable, target))
        return error_set(error, ERROR_FETCH_FAILED, "the redirects at %.*s form a loop",
                         BYTES_FORMAT(url_authority(target)));
    if (chain->visited_count > most)
        return error_set(error, ERROR_FETCH_FAILED, "too many redirects: more than %" PRIu64, most);

    struct poll_redirects *taken = &chain->taken;
    if ((status == 301 || status == 308) && !*taken->temporary)
        append(chain->arena, &taken->permanent, &taken->permanent_count, target);
    else
        taken->temporary = target;
    if (*taken->temporary && lifetime >= 0)
        taken->temporary_lifetime = LESSER(taken->temporary_lifetime, lifetime);
    go_to(chain, target);
    return true;
}

const char *redirect_chain_last_target(const struct feed *feed)
{
    return feed_fetch_url(feed, 0);
}
