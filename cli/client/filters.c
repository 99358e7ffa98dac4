#include "cli/client/filters.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/common/terminal.h"

const struct flag filter_flags[] = {
    {"feed", "URL|ID", "Only this feed's items. May be repeated."},
    {"subscriber", "NAME", "Only items of this subscriber's feeds."},
    {"tag", "TAG", "Only items of subscriptions with this tag. May be repeated."},
    {"key", "KEY", "Only the item with this key. May be repeated."},
    {"link", "URL", "Only items with this link."},
    {"search", "QUERY",
     "Only items with all these words. Knows \"a phrase\", prefix*, title:word, OR, NOT and brackets."},
    {"since", "TIME",
     "Only items published from this time on: 2026-03-05, 2026-03-05T10:00:00Z, or so long ago, as in 30m, "
     "24h, 7d or 2w."},
    {"until", "TIME", "Only items published before this time, written as for --since."},
    {"max-age", "DURATION", "Leave out items that were older than this when they arrived, as in 12h or 2d."},
    {"unique", "[link|story]",
     "Leave out an item whose link another feed had first. With story, also one whose title another feed had "
     "in the three days before."},
    {"updates", NULL, "Include an item again when it is edited or deleted."},
    {"no-minor", NULL, "With --updates, leave out edits that no reader would care about. Default for chats."},
    {"extensions", NULL, "Give each item's extensions too."},
    {0},
};

static json_t *as_feed_id(struct remote *remote, const struct given_flag *given)
{
    json_t *feed = resolve_feed(remote, given->value);
    json_t *id = feed ? json_string_nocheck(reply_text(feed, "id")) : NULL;
    json_decref(feed);
    return id;
}

static json_t *as_uniqueness(struct remote *remote, const struct given_flag *given)
{
    if (!*given->value || string_equal(given->value, "link"))
        return json_true();
    return string_equal(given->value, "story") ? json_string(given->value)
                                               : field_misused(remote, given, "link or story");
}

/* Turns an age such as 24h into a time. The server judges any other text. */
static json_t *as_time(struct remote *remote, const struct given_flag *given)
{
    int64_t age;
    if (!duration_from_flag(given->value, &age))
        return field_as_text(remote, given);
    struct buffer time = {0};
    clock_format(&time, GREATER(clock_now() - age, SECOND));
    json_t *text = json_string(buffer_string(&time));
    buffer_free(&time);
    return text;
}

const struct field_flag filter_fields[] = {
    {"feed", "feed", as_feed_id, .repeats = true},
    {"subscriber", "subscriber", .convert = field_as_text},
    {"tag", "tag", field_as_text, .repeats = true},
    {"key", "key", field_as_text, .repeats = true},
    {"link", "url", .convert = field_as_text},
    {"search", "q", .convert = field_as_text},
    {"since", "since", .convert = as_time},
    {"until", "until", .convert = as_time},
    {"max-age", "max_age", .convert = field_as_seconds},
    {"unique", "unique", .convert = as_uniqueness},
    {"no-backfill", "backfill", .value = false},
    {"backfill", "backfill", .value = true},
    {"updates", "updates", .value = true},
    {"no-minor", "minor", .value = false},
    {"minor", "minor", .value = true},
    {"feed-events", "feed_events", .value = true},
    {"extensions", "extensions", .value = true},
    {0},
};

/* A warning is not worth a failure, so it is left out if the server cannot be asked. */
static bool has_no_subscription(struct remote *remote, const char *subscriber, const char *tag)
{
    const char *target = remote_query(remote, "/v1/subscriptions?limit=1", "subscriber", subscriber);
    json_t *page = remote_get(remote, remote_query(remote, target, "tag", tag));
    bool has_none = page && !json_array_size(reply_member(page, "subscriptions"));
    json_decref(page);
    remote_forgive(remote);
    return has_none;
}

void filters_warn_of_unknown(struct remote *remote)
{
    const struct invocation *invocation = remote->invocation;
    const char *subscriber = invocation_flag(invocation, "subscriber");
    if (!string_is_empty(subscriber) && has_no_subscription(remote, subscriber, NULL)) {
        terminal_line(
            stderr,
            "tidings: warning: the subscriber \"%s\" has no subscription; check its spelling and case",
            subscriber);
        return;
    }
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *flag = &invocation->flags[i];
        if (string_equal(flag->name, "tag") && *flag->value &&
            has_no_subscription(remote, subscriber, flag->value))
            terminal_line(
                stderr, "tidings: warning: no subscription%s has the tag \"%s\"; check its spelling and case",
                subscriber ? " of that subscriber" : "", flag->value);
    }
}

/* NULL for an array. */
static const char *query_value(struct arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_string_value(value);
}

const char *filters_as_query(struct remote *remote, const char *target)
{
    json_t *members = fields_from_flags(remote, filter_fields, NULL);
    if (!members)
        return NULL;
    for (void *each = json_object_iter(members); each; each = json_object_iter_next(members, each)) {
        const char *name = json_object_iter_key(each);
        json_t *value = json_object_iter_value(each);
        target = remote_query(remote, target, name, query_value(&remote->invocation->arena, value));
        for (size_t i = 0; i < json_array_size(value); i++)
            target = remote_query(remote, target, name, json_string_value(json_array_get(value, i)));
    }
    json_decref(members);
    return target;
}
