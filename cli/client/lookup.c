#include "cli/client/lookup.h"

#include "base/url/url.h"
#include "cli/client/reply.h"

bool lookup_is_url(const char *typed)
{
    return strpbrk(typed, ":/.") != NULL;
}

/* The URL without its password, which is safe to send in a query and to show. NULL if it is not valid. */
static const char *canonical(struct remote *remote, const char *typed)
{
    struct url_address address;
    struct error error;
    if (url_canonical(&remote->invocation->arena, bytes_of(typed), &address, &error))
        return address.url;
    remote_fail(remote, "%s", error.detail);
    return NULL;
}

/* Adds the subscriptions whose feed has this URL, and then those that were made with it. */
static bool collect_subscriptions(struct remote *remote, const char *url, json_t *found)
{
    json_t *feeds = json_array();
    bool done = remote_collect(remote, remote_query(remote, "/v1/feeds", "url", url), "feeds", feeds);
    for (size_t i = 0; done && i < json_array_size(feeds); i++) {
        const char *id = reply_text(json_array_get(feeds, i), "id");
        done = remote_collect(remote, remote_query(remote, "/v1/subscriptions", "feed", id), "subscriptions",
                              found);
    }
    json_decref(feeds);
    return done && remote_collect(remote, remote_query(remote, "/v1/subscriptions", "url", url),
                                  "subscriptions", found);
}

json_t *lookup_subscriptions(struct remote *remote, const char *typed)
{
    const char *url = canonical(remote, typed);
    json_t *found = json_array();
    if (url && collect_subscriptions(remote, url, found)) {
        if (json_array_size(found))
            return found;
        remote_fail(remote, "there is no subscription to %s; 'tidings list' shows them all", url);
    }
    json_decref(found);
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
    json_t *subscriptions = lookup_subscriptions(remote, url);
    feed = json_incref(reply_member(json_array_get(subscriptions, 0), "feed"));
    json_decref(subscriptions);
    return feed;
}
