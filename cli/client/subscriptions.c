/* The commands add and remove. */
#include "base/json.h"
#include "base/url/url.h"
#include "cli/client/lookup.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

/* An operand as a message may show it: a URL loses its password. */
static const char *shown(struct invocation *invocation, const char *operand)
{
    const char *at = strrchr(operand, '@');
    struct url_address address;
    struct error ignored;
    if (!at)
        return operand;
    return url_canonical(&invocation->arena, bytes_of(operand), &address, &ignored) ? address.url : at + 1;
}

/* Goes on past an operand that is refused, so that one dead feed does not hold up a list of them. */
static bool for_each_operand(struct remote *remote, bool (*work)(struct remote *remote, const char *operand))
{
    struct invocation *invocation = remote->invocation;
    bool all_done = true;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (work(remote, invocation->operands[i]))
            continue;
        if (remote->failure != STATUS_FAILED)
            return false;
        terminal_line(stderr, "tidings: %s: %s", shown(invocation, invocation->operands[i]),
                      invocation->error.detail);
        invocation->error.code = ERROR_NONE;
        all_done = false;
    }
    return all_done;
}

static void write_subscription(struct buffer *out, const struct invocation *invocation, const char *url)
{
    json_open_object(out, NULL);
    json_put_string(out, "url", url);
    if (invocation_flag(invocation, "subscriber"))
        json_put_string(out, "subscriber", invocation_flag(invocation, "subscriber"));
    if (invocation_flag(invocation, "title"))
        json_put_string(out, "title", invocation_flag(invocation, "title"));
    if (invocation_flag(invocation, "tag")) {
        json_open_array(out, "tags");
        for (size_t i = 0; i < invocation->flag_count; i++)
            if (string_equal(invocation->flags[i].name, "tag"))
                json_put_string(out, NULL, invocation->flags[i].value);
        json_close_array(out);
    }
    if (invocation_flag(invocation, "boost"))
        json_put_bool(out, "boost", true);
    if (invocation_flag(invocation, "no-wait"))
        json_put_bool(out, "wait", false);
    json_close_object(out);
}

static void print_added(json_t *subscription, bool is_new)
{
    const char *url = reply_text(subscription, "feed.url");
    const char *title = reply_text_or(subscription, "title", reply_text(subscription, "feed.title"));
    long long items = reply_number(subscription, "feed.items");
    terminal_line(stdout, "%s %s%s<%s>: subscription %s, feed %s, %lld item%s.",
                  is_new ? "Subscribed to" : "Already subscribed to", title, *title ? " " : "", url,
                  reply_text(subscription, "id"), reply_text(subscription, "feed.id"), items,
                  items == 1 ? "" : "s");
    terminal_paragraph(reply_text(subscription, "feed.why"), 0);
}

static bool add_one(struct remote *remote, const char *url)
{
    struct buffer body = {0};
    write_subscription(&body, remote->invocation, url);
    json_t *subscription = remote_call(remote, &(struct remote_request){.method = "POST",
                                                                        .target = "/v1/subscriptions",
                                                                        .content_type = "application/json",
                                                                        .body = buffer_bytes(&body)});
    buffer_free(&body);
    if (!subscription)
        return false;
    if (remote->json)
        reply_print(subscription);
    else
        print_added(subscription, remote->status != 200);
    json_decref(subscription);
    return true;
}

static bool add_all(struct remote *remote)
{
    return for_each_operand(remote, add_one);
}

static const struct flag add_flags[] = {
    {"subscriber", "NAME", "Subscribe for this subscriber instead of the default one."},
    {"title", "TEXT", "A title of your own."},
    {"tag", "TAG", "A tag to filter items by. May be repeated."},
    {"boost", NULL, "Poll it at the boosted pace."},
    {"no-wait", NULL, "Return at once, before the feed has been fetched."},
    {0},
};

const struct command add_command = {
    .name = "add",
    .operands = "URL...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Subscribe to feeds",
    .description = "Subscribes to each feed, or to the feed that a page links to, and stores its items. A "
                   "password in the URL makes the feed private.",
    .examples = "tidings add https://example.org/feed.xml\n"
                "tidings add https://example.org/ --subscriber ada --tag news",
    .flags = {add_flags},
    .run_remotely = add_all,
};

/* The subscriber that `add` would subscribe for. Removing by URL ends only that one's subscription. */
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

static json_t *find_by_url(struct remote *remote, const char *url)
{
    const char *subscriber = find_subscriber(remote);
    json_t *matches = subscriber ? lookup_subscriptions(remote, url) : NULL, *chosen = NULL;
    for (size_t i = 0; !chosen && i < json_array_size(matches); i++)
        if (string_equal(reply_text(json_array_get(matches, i), "subscriber"), subscriber))
            chosen = json_incref(json_array_get(matches, i));
    if (matches && !chosen)
        remote_fail(remote, "\"%s\" does not follow %s; say who does, as in --subscriber %s", subscriber,
                    reply_text(json_array_get(matches, 0), "feed.url"),
                    reply_text(json_array_get(matches, 0), "subscriber"));
    json_decref(matches);
    return chosen;
}

static bool remove_one(struct remote *remote, const char *typed)
{
    json_t *subscription = lookup_is_url(typed)
                               ? find_by_url(remote, typed)
                               : remote_get(remote, remote_record(remote, "/v1/subscriptions", typed));
    if (!subscription)
        return false;
    const char *target = remote_record(remote, "/v1/subscriptions", reply_text(subscription, "id"));
    json_t *reply = remote_call(remote, &(struct remote_request){.method = "DELETE", .target = target});
    bool done = reply != NULL;
    if (done && remote->json)
        reply_print(subscription);
    else if (done)
        terminal_line(stdout, "Removed subscription %s to <%s>. Its items stay.",
                      reply_text(subscription, "id"), reply_text(subscription, "url"));
    json_decref(reply);
    json_decref(subscription);
    return done;
}

static bool remove_all(struct remote *remote)
{
    return for_each_operand(remote, remove_one);
}

static const struct flag remove_flags[] = {
    {"subscriber", "NAME", "Whose subscription a URL means, if not the default subscriber's."},
    {0},
};

const struct command remove_command = {
    .name = "remove",
    .operands = "URL|ID...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "End subscriptions",
    .description =
        "Ends each subscription, named by its URL or by its id. A feed without subscriptions is no "
        "longer fetched, and its items stay.",
    .examples = "tidings remove https://example.org/feed.xml\n"
                "tidings remove 12",
    .flags = {remove_flags},
    .run_remotely = remove_all,
};
