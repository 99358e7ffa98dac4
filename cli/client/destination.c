#include "cli/client/destination.h"

#include "base/url/url.h"
#include "catalog/subscriptions.h"
#include "cli/client/reply.h"

/* The distinct feeds of some subscriptions, as the keys of two objects. */
struct choices {
    const char *subscriber; /* only this one's count, unless it is NULL */
    json_t *all, *of_default;
};

static void add_subscription(void *context, json_t *subscription)
{
    struct choices *choices = context;
    const char *subscriber = reply_text(subscription, "subscriber"),
               *feed = reply_text(subscription, "feed.id");
    if (choices->subscriber && !string_equal(subscriber, choices->subscriber))
        return;
    json_object_set_new(choices->all, feed, json_null());
    if (string_equal(subscriber, DEFAULT_SUBSCRIBER))
        json_object_set_new(choices->of_default, feed, json_null());
}

static bool add_subscriptions(struct remote *remote, const char *name, const char *value,
                              struct choices *choices)
{
    return remote_each(remote, remote_query(remote, "/v1/subscriptions", name, value), "subscriptions",
                       add_subscription, choices);
}

/* Adds the subscriptions to the feeds that the list's filter passes, and whose `member` is `value` if that is
 * given. */
static bool add_feeds(struct remote *remote, const char *filter, const char *member, const char *value,
                      struct choices *choices)
{
    json_t *feeds = json_array();
    bool done = remote_collect(remote, filter, "feeds", feeds);
    for (size_t i = 0; done && i < json_array_size(feeds); i++) {
        json_t *feed = json_array_get(feeds, i);
        if (!member || string_equal(reply_text(feed, member), value))
            done = add_subscriptions(remote, "feed",
                                     reply_text_or(feed, "merged_into", reply_text(feed, "id")), choices);
    }
    json_decref(feeds);
    return done;
}

static bool add_address(struct remote *remote, const char *url, struct choices *choices)
{
    return add_subscriptions(remote, "url", url, choices) &&
           add_feeds(remote, remote_query(remote, "/v1/feeds", "url", url), NULL, NULL, choices);
}

static bool names_secret(struct bytes name)
{
    for (struct bytes words = BYTES("pass pwd token key secret auth cookie sess sig"); words.size;) {
        struct bytes word = bytes_cut(&words, ' ');
        for (size_t i = 0; i < name.size; i++)
            if (bytes_start_with_any_case(bytes_skip(name, i), word))
                return true;
    }
    return false;
}

static const char *without_secrets(struct arena *arena, const char *url)
{
    struct buffer out = {0};
    struct bytes rest = bytes_of(url);
    buffer_add(&out, bytes_cut(&rest, '?'));
    for (char separator = '?'; rest.size; separator = '&') {
        struct bytes parameter = bytes_cut(&rest, '&'), value = parameter, name = bytes_cut(&value, '=');
        buffer_add_char(&out, separator);
        buffer_add(&out, names_secret(name) ? name : parameter);
        buffer_add_string(&out, names_secret(name) ? "=..." : "");
    }
    url = arena_string(arena, buffer_bytes(&out));
    buffer_free(&out);
    return url;
}

/* An old export may have http for a feed that is followed by https, or the reverse. */
static bool find_by_address(struct remote *remote, const char *given, struct choices *choices,
                            const char **name)
{
    struct arena *arena = &remote->invocation->arena;
    struct url_address address;
    bool guessed;
    *name = "an address that is not valid";
    if (!url_from_user(arena, bytes_of(given), &address, &guessed, &(struct error){0}))
        return true;
    *name = without_secrets(arena, address.url);
    const char *other = arena_format(arena, "%s%s", address.url[strlen("http")] == 's' ? "http" : "https",
                                     strchr(address.url, ':'));
    return add_address(remote, address.url, choices) &&
           (json_object_size(choices->all) || add_address(remote, other, choices));
}

/* A server refuses the cursors of another store, where the same id is another feed's. */
static bool is_of_this_store(struct remote *remote, const char *cursor)
{
    json_t *page =
        *cursor ? remote_get(remote, remote_query(remote, "/v1/items?limit=1", "after", cursor)) : NULL;
    bool is_known = page != NULL;
    json_decref(page);
    remote_forgive(remote);
    return is_known;
}

static bool find_by_id_or_title(struct remote *remote, const struct export_article *article,
                                struct choices *choices, const char **name)
{
    const char *title = article->feed_title;
    *name = *article->feed_id
                ? arena_format(&remote->invocation->arena, "feed %s \"%s\"", article->feed_id, title)
                : "no feed";
    if (*article->feed_id && is_of_this_store(remote, article->cursor) &&
        !add_subscriptions(remote, "feed", article->feed_id, choices))
        return false;
    return json_object_size(choices->all) || !*title ||
           add_feeds(remote, remote_query(remote, "/v1/feeds", "q", title), "title", title, choices);
}

bool destination_find(struct remote *remote, const struct export_article *article,
                      struct destination *destination)
{
    struct choices choices = {invocation_flag(remote->invocation, "subscriber"), json_object(),
                              json_object()};
    *destination = (struct destination){0};
    bool done = *article->feed_url ? find_by_address(remote, article->feed_url, &choices, &destination->name)
                                   : find_by_id_or_title(remote, article, &choices, &destination->name);
    json_t *feeds =
        *article->feed_url && json_object_size(choices.of_default) ? choices.of_default : choices.all;
    destination->is_ambiguous = json_object_size(feeds) > 1;
    if (json_object_size(feeds) == 1)
        destination->feed =
            arena_string(&remote->invocation->arena, bytes_of(json_object_iter_key(json_object_iter(feeds))));
    json_decref(choices.all);
    json_decref(choices.of_default);
    return done;
}
