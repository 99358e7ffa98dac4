#include "cli/client/resolve.h"

#include "base/url/url.h"
#include "cli/client/reply.h"

bool resolve_is_url(const char *typed)
{
    return strpbrk(typed, ":/.") != NULL;
}

/* The URLs that typed text may mean, without a password. Text without a scheme gives two: https, then http.
 * Returns how many there are, or 0 for a failure. */
static size_t spell_out(struct remote *remote, const char *typed, const char *urls[2])
{
    struct arena *arena = &remote->invocation->arena;
    struct url_address address;
    struct error error;
    bool guessed;
    if (!url_from_user(arena, bytes_of(typed), &address, &guessed, &error)) {
        remote_fail(remote, "%s", error.detail);
        return 0;
    }
    urls[0] = address.url;
    urls[1] = arena_format(arena, "http%s", strchr(address.url, ':'));
    return guessed ? 2 : 1;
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

/* An array, which may be empty, or NULL for a failure. */
static json_t *find_subscriptions(struct remote *remote, const char *typed, const char *urls[2])
{
    size_t count = spell_out(remote, typed, urls);
    json_t *found = json_array();
    bool done = count > 0;
    for (size_t i = 0; done && i < count; i++)
        done = collect_subscriptions(remote, urls[i], found);
    if (!done)
        json_decref(found);
    return done ? found : NULL;
}

json_t *resolve_subscriptions(struct remote *remote, const char *typed)
{
    const char *urls[2] = {0};
    json_t *found = find_subscriptions(remote, typed, urls);
    if (!found || json_array_size(found))
        return found;
    remote_fail(remote, "there is no subscription to %s; 'tidings list' shows them all", urls[0]);
    json_decref(found);
    return NULL;
}

json_t *resolve_own_subscription(struct remote *remote, const char *typed, const char *subscriber)
{
    const char *urls[2];
    json_t *found = find_subscriptions(remote, typed, urls), *own = found ? json_null() : NULL;
    for (size_t i = 0; json_is_null(own) && i < json_array_size(found); i++)
        if (string_equal(reply_text(json_array_get(found, i), "subscriber"), subscriber))
            own = json_incref(json_array_get(found, i));
    json_decref(found);
    return own;
}

json_t *resolve_feed(struct remote *remote, const char *typed)
{
    if (!resolve_is_url(typed))
        return remote_get(remote, remote_record(remote, "/v1/feeds", typed));
    const char *urls[2];
    size_t count = spell_out(remote, typed, urls);
    for (size_t i = 0; i < count; i++) {
        json_t *reply = remote_get(remote, remote_query(remote, "/v1/feeds", "url", urls[i]));
        json_t *feed = json_incref(json_array_get(reply_member(reply, "feeds"), 0));
        bool failed = !reply;
        json_decref(reply);
        if (feed || failed)
            return feed;
    }
    json_t *subscriptions = count ? resolve_subscriptions(remote, typed) : NULL;
    json_t *feed = json_incref(reply_member(json_array_get(subscriptions, 0), "feed"));
    json_decref(subscriptions);
    return feed;
}
