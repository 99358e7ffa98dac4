/* The commands add and remove. */
#include "base/memory.h"
#include "base/url/url.h"
#include "cli/client/field_flags.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/common/terminal.h"

/* The subscriber that a URL is added for. Removing by URL ends only that one's subscription. */
static const char *find_subscriber(struct remote *remote)
{
    const char *subscriber = invocation_flag(remote->invocation, "subscriber");
    json_t *token = subscriber ? NULL : remote_get(remote, "/v1/token");
    if (token)
        subscriber =
            arena_string(&remote->invocation->arena, bytes_of(reply_text_or(token, "subscriber", "default")));
    json_decref(token);
    return subscriber;
}

static const char *name_of_feed(struct remote *remote, json_t *subscription)
{
    return reply_feed_name(&remote->invocation->arena,
                           reply_text_or(subscription, "title", reply_text(subscription, "feed.title")),
                           reply_text(subscription, "feed.url"));
}

static bool set_text(json_t *object, const char *name, const char *text)
{
    return !text || json_object_set_new(object, name, json_string(text)) == 0;
}

/* The fields of a subscription that the flags set, or NULL if one is not UTF-8. */
static json_t *wanted_fields(const struct invocation *invocation)
{
    json_t *fields = json_object(), *tags = json_array();
    bool valid = set_text(fields, "title", invocation_flag(invocation, "title"));
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (string_equal(invocation->flags[i].name, "tag"))
            valid &= json_array_append_new(tags, json_string(invocation->flags[i].value)) == 0;
    if (json_array_size(tags))
        json_object_set(fields, "tags", tags);
    json_decref(tags);
    if (invocation_flag(invocation, "boost") || invocation_flag(invocation, "no-boost"))
        json_object_set_new(fields, "boost", json_boolean(invocation_flag(invocation, "boost")));
    if (!valid)
        json_decref(fields);
    return valid ? fields : NULL;
}

static json_t *subscribe(struct remote *remote, const char *url, json_t *fields)
{
    json_t *body = json_copy(fields), *subscription = NULL;
    /* Not among the fields, which may be sent on to a feed that the page names at another origin. */
    json_t *auth = fields_from_flags(remote, auth_fields, NULL);
    if (json_object_size(auth))
        json_object_set(body, "auth", auth);
    json_decref(auth);
    if (invocation_flag(remote->invocation, "no-wait"))
        json_object_set_new(body, "wait", json_false());
    if (set_text(body, "url", url) &&
        set_text(body, "subscriber", invocation_flag(remote->invocation, "subscriber")))
        subscription = remote_call_with(remote, "POST", "/v1/subscriptions", body);
    else
        remote_fail(remote, "the URL and the subscriber must be UTF-8");
    json_decref(body);
    return subscription;
}

static void print_changes(const struct invocation *invocation, json_t *before, json_t *after, const char *url)
{
    static const char *const names[] = {"title", "tags", "boost", "feed.interval_s"};
    struct bytes userinfo = url_split(bytes_of(url)).userinfo;
    bool changed = bytes_find(userinfo, BYTES(":")) || invocation_flag(invocation, "password");
    if (changed)
        puts("Its password is now the one that you gave.");
    if (invocation_flag(invocation, "header")) {
        puts("Its headers are now those that you gave.");
        changed = true;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *from = reply_member(before, names[i]), *to = reply_member(after, names[i]);
        if (!from || !to || json_equal(from, to))
            continue;
        struct buffer old = {0}, new = {0};
        reply_write(&old, from);
        reply_write(&new, to);
        terminal_line(stdout, "Changed its %s from %s to %s.", names[i],
                      json_is_null(from) ? "none" : buffer_string(&old),
                      json_is_null(to) ? "none" : buffer_string(&new));
        buffer_free(&old);
        buffer_free(&new);
        changed = true;
    }
    if (!changed)
        puts("Nothing changed.");
}

/* `before` is NULL for a new subscription. */
static void print_added(struct remote *remote, const char *url, json_t *before, json_t *subscription)
{
    if (remote->json) {
        reply_print(subscription);
        return;
    }
    long long items = reply_number(subscription, "feed.items");
    terminal_line(stdout, "%s %s: subscription %s, feed %s, %lld item%s.",
                  before ? "Already subscribed to" : "Subscribed to", name_of_feed(remote, subscription),
                  reply_text(subscription, "id"), reply_text(subscription, "feed.id"), items,
                  items == 1 ? "" : "s");
    if (before)
        print_changes(remote->invocation, before, subscription, url);
    terminal_paragraph(reply_text(subscription, "feed.why"), 0);
}

/* The subscription as it is, where the fields could change it; else JSON's null. NULL for a failure. */
static json_t *look_before(struct remote *remote, const char *url, json_t *fields)
{
    if (!json_object_size(fields) && !invocation_flag(remote->invocation, "interval"))
        return json_null();
    const char *subscriber = find_subscriber(remote);
    return subscriber ? resolve_own_subscription(remote, url, subscriber) : NULL;
}

/* Sends `body`, which it releases, to the subscription's feed, and puts the answer in that feed's place. */
static bool send_to_feed(struct remote *remote, json_t *subscription, const char *method, const char *rest,
                         json_t *body)
{
    const char *feed = remote_record(remote, "/v1/feeds", reply_text(subscription, "feed.id"));
    json_t *changed =
        records_send(remote, method, arena_format(&remote->invocation->arena, "%s%s", feed, rest), body);
    return changed && json_object_set_new(subscription, "feed", changed) == 0;
}

static const struct field_flag pace_fields[] = {{"interval", "interval_s", .convert = field_as_seconds}, {0}};

static bool set_pace(struct remote *remote, json_t *subscription)
{
    return !invocation_flag(remote->invocation, "interval") ||
           send_to_feed(remote, subscription, "PATCH", "", fields_from_flags(remote, pace_fields, NULL));
}

static bool add_one(struct remote *remote, const char *url)
{
    json_t *fields = wanted_fields(remote->invocation);
    if (!fields)
        return remote_misused(remote, "--title and --tag must be UTF-8");
    json_t *before = look_before(remote, url, fields);
    json_t *after = before ? subscribe(remote, url, fields) : NULL;
    bool existed = after && remote->status == 200;
    /* A page that leads to a feed which the subscriber has already gives that subscription, unchanged. */
    if (existed && !string_equal(reply_text(before, "id"), reply_text(after, "id"))) {
        json_decref(before);
        before = after;
        const char *target = remote_record(remote, "/v1/subscriptions", reply_text(before, "id"));
        after = json_object_size(fields) ? remote_call_with(remote, "PATCH", target, fields)
                                         : json_incref(before);
    }
    bool archives = invocation_flag(remote->invocation, "archive");
    bool done = after && set_pace(remote, after) &&
                (!archives || send_to_feed(remote, after, "POST", "/archive", json_object()));
    if (after)
        print_added(remote, url, existed ? before : NULL, after);
    if (done && archives && !remote->json)
        terminal_line(stdout,
                      "Any older pages are read in the background; 'tidings why %s' shows how that ends.",
                      reply_text(after, "feed.id"));
    json_decref(fields);
    json_decref(before);
    json_decref(after);
    return done;
}

static bool add_all(struct remote *remote)
{
    if (invocation_flag(remote->invocation, "boost") && invocation_flag(remote->invocation, "no-boost"))
        return remote_misused(remote, "give --boost or --no-boost, not both");
    /* A wrong flag is refused before anything is added. */
    json_t *checked = fields_from_flags(remote, pace_fields, auth_fields);
    if (!checked)
        return false;
    json_decref(checked);
    return remote_each_operand(remote, add_one);
}

static const struct flag add_flags[] = {
    {"subscriber", "NAME", "Subscribe for this subscriber instead of the default one."},
    {"title", "TEXT", "A title of your own."},
    {"tag", "TAG", "A tag to filter items by. May be repeated. Together they replace any earlier tags."},
    {"boost", NULL, "Poll it at the boosted pace."},
    {"no-boost", NULL, "End the boost of a subscription that exists."},
    {"interval", "DURATION",
     "Poll the feed this often, as in 5m or 1d, for all its subscribers. For admins."},
    {"archive", NULL, "Also read the feed's older pages, and store their entries as backfill."},
    {"no-wait", NULL, "Return at once, before the feed has been fetched."},
    {0},
};

const struct subcommand add_command = {
    .name = "add",
    .operands = "URL...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Subscribe to feeds",
    .description = "Subscribes to each feed, or to the first feed that discover finds at the address, and "
                   "stores its items. A "
                   "password, also in the URL, or a header makes the feed private. For a subscription that "
                   "exists, it changes "
                   "what the flags name, and says what that was.",
    .examples = "tidings add https://example.org/feed.xml\n"
                "tidings add example.org --subscriber ada --tag news\n"
                "tidings add https://example.org/private.xml --header @key.txt",
    .flags = {add_flags, auth_flags},
    .run_remotely = add_all,
};

static json_t *find_by_url(struct remote *remote, const char *url)
{
    const char *subscriber = find_subscriber(remote);
    json_t *own = subscriber ? resolve_own_subscription(remote, url, subscriber) : NULL;
    if (!json_is_null(own))
        return own;
    json_t *others = resolve_subscriptions(remote, url), *first = json_array_get(others, 0);
    if (first)
        remote_fail(remote, "\"%s\" does not follow %s; say who does, as in --subscriber %s", subscriber,
                    reply_text(first, "feed.url"), reply_text(first, "subscriber"));
    json_decref(others);
    return NULL;
}

static json_t *find_by_id(struct remote *remote, const char *id)
{
    const char *named = invocation_flag(remote->invocation, "subscriber");
    json_t *subscription = remote_get(remote, remote_record(remote, "/v1/subscriptions", id));
    if (!subscription && remote->status == 404)
        remote_fail(remote, "there is no such subscription; a number here is from the ID column of 'tidings "
                            "list', and not a feed's");
    if (!subscription || !named || string_equal(named, reply_text(subscription, "subscriber")))
        return subscription;
    remote_fail(remote, "that is the subscription of \"%s\" to %s, and not one of \"%s\"; it stays",
                reply_text(subscription, "subscriber"), name_of_feed(remote, subscription), named);
    json_decref(subscription);
    return NULL;
}

static bool remove_one(struct remote *remote, const char *typed)
{
    json_t *subscription = resolve_is_url(typed) ? find_by_url(remote, typed) : find_by_id(remote, typed);
    if (!subscription)
        return false;
    const char *target = remote_record(remote, "/v1/subscriptions", reply_text(subscription, "id"));
    json_t *reply = remote_call(remote, &(struct remote_request){.method = "DELETE", .target = target});
    bool done = reply != NULL;
    if (done && remote->json)
        reply_print(subscription);
    else if (done)
        terminal_line(stdout, "Removed subscription %s of \"%s\" to %s, which is feed %s. Its items stay.",
                      reply_text(subscription, "id"), reply_text(subscription, "subscriber"),
                      name_of_feed(remote, subscription), reply_text(subscription, "feed.id"));
    json_decref(reply);
    json_decref(subscription);
    return done;
}

static bool remove_all(struct remote *remote)
{
    return remote_each_operand(remote, remove_one);
}

static const struct flag remove_flags[] = {
    {"subscriber", "NAME",
     "Whose subscription a URL means, if not the default subscriber's. An id of anyone else's is refused."},
    {0},
};

const struct subcommand remove_command = {
    .name = "remove",
    .operands = "URL|SUBSCRIPTION...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "End subscriptions",
    .description =
        "Ends each subscription, and says whose it was and to which feed. A number is a subscription's id, "
        "from the ID column of list, and not a feed's id as in why. A feed without subscriptions is no "
        "longer fetched, and its items stay.",
    .examples = "tidings remove https://example.org/feed.xml\n"
                "tidings remove 12 --subscriber ada",
    .flags = {remove_flags},
    .run_remotely = remove_all,
};
