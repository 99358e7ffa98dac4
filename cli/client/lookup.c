#include "cli/client/lookup.h"

#include "base/url/url.h"
#include "cli/client/reply.h"

bool lookup_is_url(const char *typed)
{
    return strpbrk(typed, ":/.") != NULL;
}

/* Without its password, so it may be sent in a query and shown in an error. NULL for a failure. */
static const char *canonical(struct remote *remote, const char *typed)
{
    struct url_address address;
    if (url_canonical(&remote->invocation->arena, bytes_of(typed), &address, &remote->invocation->error))
        return address.url;
    remote->failure = STATUS_FAILED;
    return NULL;
}

struct search {
    const char *url;
    json_t *found;
};

static void keep_if_matching(void *context, json_t *subscription)
{
    struct search *search = context;
    struct arena arena = {0};
    struct url_address given;
    struct error ignored;
    if (string_equal(reply_text(subscription, "feed.url"), search->url) ||
        (url_canonical(&arena, bytes_of(reply_text(subscription, "url")), &given, &ignored) &&
         string_equal(given.url, search->url)))
        json_array_append(search->found, subscription);
    arena_free(&arena);
}

json_t *lookup_subscriptions(struct remote *remote, const char *url, const char *subscriber)
{
    struct search search = {.url = canonical(remote, url)};
    if (!search.url)
        return NULL;
    search.found = json_array();
    const char *target = remote_query(remote, "/v1/subscriptions", "subscriber", subscriber);
    if (remote_each(remote, target, "subscriptions", keep_if_matching, &search)) {
        if (json_array_size(search.found))
            return search.found;
        remote_fail(remote, "there is no subscription to %s; 'tidings list' shows them all", search.url);
    }
    json_decref(search.found);
    return NULL;
}

json_t *lookup_feed(struct remote *remote, const char *typed)
{
    if (!lookup_is_url(typed))
        return remote_get(remote, remote_record(remote, "/v1/feeds", typed));
    const char *url = canonical(remote, typed);
    json_t *reply = url ? remote_get(remote, remote_query(remote, "/v1/feeds", "url", url)) : NULL;
    if (!reply)
        return NULL;
    json_t *feed = json_incref(json_array_get(reply_member(reply, "feeds"), 0));
    json_decref(reply);
    if (feed)
        return feed;
    json_t *subscriptions = lookup_subscriptions(remote, url, NULL);
    feed = json_incref(reply_member(json_array_get(subscriptions, 0), "feed"));
    json_decref(subscriptions);
    return feed;
}
