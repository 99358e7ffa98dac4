#include "subscriber/hub_choice.h"

#include "base/url/url.h"

static void add_choice(struct arena *arena, struct hub_choices *choices, const char *hub)
{
    struct url_address address;
    struct error unusable;
    if (choices->count == HUBS_MAX || !url_has_ascii_host(hub) ||
        !url_canonical(arena, bytes_of(hub), &address, &unusable))
        return;
    for (size_t i = 0; i < choices->count; i++)
        if (string_equal(choices->hubs[i], address.url))
            return;
    choices->hubs[choices->count++] = address.url;
}

static void add_discovered(struct arena *arena, struct hub_choices *choices, const struct feed_push *push)
{
    static const char *const schemes[] = {"https:", "http:"};
    for (size_t scheme = 0; scheme < 2; scheme++)
        for (size_t i = 0; i < push->hub_count; i++)
            if (bytes_start_with_any_case(bytes_of(push->hubs[i]), bytes_of(schemes[scheme])))
                add_choice(arena, choices, push->hubs[i]);
}

struct hub_choices hub_choose(struct arena *arena, const struct lease_policy *policy, const struct feed *feed)
{
    const struct feed_push *push = &feed->push;
    struct hub_choices choices = {.topic = url_is_web(bytes_of(push->topic)) ? push->topic : feed->url};
    if (feed->private)
        return choices;

    /* A rule waits for the first fetch, so that no hub hears of a feed that does not exist. */
    struct hub_rule_match match;
    bool has_rule =
        feed->kind != DOCUMENT_ANY && (hub_rule_find(arena, policy, feed->url, &match) ||
                                       (!string_is_empty(feed->poll.permanent_url) &&
                                        hub_rule_find(arena, policy, feed->poll.permanent_url, &match)));

    if (!string_is_empty(push->topic_override))
        choices.topic = push->topic_override;
    else if (has_rule && *match.topic)
        choices.topic = match.topic;

    if (!string_is_empty(push->hub_override))
        add_choice(arena, &choices, push->hub_override);
    else if (!has_rule)
        add_discovered(arena, &choices, push);
    else if (*match.hub)
        add_choice(arena, &choices, match.hub);
    return choices;
}
