#include "subscriber/hub.h"

#include "base/url/url.h"

static void offer(struct arena *arena, struct hub_choices *choices, const char *hub)
{
    struct url_address address;
    struct error unusable;
    if (choices->count == HUBS_MAX || !url_canonical(arena, bytes_of(hub), &address, &unusable))
        return;
    for (size_t i = 0; i < choices->count; i++)
        if (string_equal(choices->hubs[i], address.url))
            return;
    choices->hubs[choices->count++] = address.url;
}

static void offer_discovered(struct arena *arena, struct hub_choices *choices, const struct feed_push *push)
{
    static const char *const schemes[] = {"https:", "http:"};
    for (size_t scheme = 0; scheme < 2; scheme++)
        for (size_t i = 0; i < push->hub_count; i++)
            if (bytes_start_with_any_case(bytes_of(push->hubs[i]), bytes_of(schemes[scheme])))
                offer(arena, choices, push->hubs[i]);
}

struct hub_choices hub_choose(struct arena *arena, const struct lease_policy *policy, const struct feed *feed)
{
    const struct feed_push *push = &feed->push;
    struct hub_choices choices = {.topic = url_is_web(bytes_of(push->topic)) ? push->topic : feed->url};
    if (feed->private)
        return choices;

    /* A rule waits for the first fetch, so that no hub hears of a feed that does not exist. */
    struct hub_ruling ruling;
    bool ruled =
        feed->kind != DOCUMENT_ANY && (hub_rule_find(arena, policy, feed->url, &ruling) ||
                                       (!string_is_empty(feed->poll.permanent_url) &&
                                        hub_rule_find(arena, policy, feed->poll.permanent_url, &ruling)));

    if (!string_is_empty(push->topic_override))
        choices.topic = push->topic_override;
    else if (ruled && *ruling.topic)
        choices.topic = ruling.topic;

    if (!string_is_empty(push->hub_override))
        offer(arena, &choices, push->hub_override);
    else if (!ruled)
        offer_discovered(arena, &choices, push);
    else if (*ruling.hub)
        offer(arena, &choices, ruling.hub);
    return choices;
}
