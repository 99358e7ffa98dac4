#include "cli/client/filters.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/client/lookup.h"
#include "cli/client/reply.h"

#include <stdlib.h>

const struct flag filter_flags[] = {
    {"feed", "URL|ID", "Only this feed's items. May be repeated."},
    {"subscriber", "NAME", "Only items of this subscriber's feeds."},
    {"tag", "TAG", "Only items of subscriptions with this tag. May be repeated."},
    {"search", "QUERY",
     "Only items with all these words. Knows \"a phrase\", prefix*, title:word, OR, NOT and brackets."},
    {"since", "TIME",
     "Only items published from this time on: 2026-03-05, 2026-03-05T10:00:00Z, or so long ago, as in 30m, "
     "24h, 7d or 2w."},
    {"until", "TIME", "Only items published before this time, written as for --since."},
    {"max-age", "DURATION", "Leave out items that were older than this when they arrived, as in 12h or 2d."},
    {"unique", "link|story",
     "Leave out an item whose link another feed had first. With story, also one whose title another feed had "
     "in the three days before."},
    {"updates", NULL, "Include an item again when it is edited or deleted."},
    {"no-minor", NULL, "With --updates, leave out edits that no reader would care about. Default for chats."},
    {0},
};

static json_t *as_given(struct remote *remote, const char *given)
{
    (void)remote;
    return json_string_nocheck(given);
}

static json_t *as_feed_id(struct remote *remote, const char *given)
{
    json_t *feed = lookup_feed(remote, given);
    json_t *id = feed ? json_string_nocheck(reply_text(feed, "id")) : NULL;
    json_decref(feed);
    return id;
}

static json_t *as_uniqueness(struct remote *remote, const char *given)
{
    if (string_equal(given, "link"))
        return json_true();
    if (string_equal(given, "story"))
        return json_string(given);
    remote_misused(remote, "--unique takes link or story");
    return NULL;
}

bool duration_from_flag(const char *given, int64_t *duration)
{
    static const struct {
        const char *suffix;
        int64_t length;
    } units[] = {{"s", SECOND}, {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}, {"w", 7 * DAY}};
    char *suffix;
    double count = strtod(given, &suffix);
    for (size_t i = 0; ascii_is_digit(*given) && i < COUNT_OF(units); i++) {
        if (string_equal(suffix, units[i].suffix)) {
            *duration = (int64_t)LESSER(count * (double)units[i].length, (double)(INT64_MAX / 2));
            return true;
        }
    }
    return false;
}

static json_t *as_max_age(struct remote *remote, const char *given)
{
    int64_t age;
    if (duration_from_flag(given, &age))
        return json_integer(age / SECOND);
    remote_misused(remote, "--max-age takes a length of time, such as 30m, 6h or 1d");
    return NULL;
}

/* Turns an age such as 24h into a time. The server judges any other text. */
static json_t *as_time(struct remote *remote, const char *given)
{
    (void)remote;
    int64_t age;
    if (!duration_from_flag(given, &age))
        return json_string_nocheck(given);
    struct buffer time = {0};
    clock_format(&time, GREATER(clock_now() - age, SECOND));
    json_t *text = json_string(buffer_string(&time));
    buffer_free(&time);
    return text;
}

static const struct filter_flag {
    const char *flag, *parameter;
    /* Gives NULL for a failure. A flag that takes no value has none, and stands for `value`. */
    json_t *(*convert)(struct remote *remote, const char *given);
    bool value;
    bool repeats; /* else only the last one counts */
} filters[] = {
    {"feed", "feed", as_feed_id, .repeats = true},
    {"subscriber", "subscriber", .convert = as_given},
    {"tag", "tag", as_given, .repeats = true},
    {"search", "q", .convert = as_given},
    {"since", "since", .convert = as_time},
    {"until", "until", .convert = as_time},
    {"max-age", "max_age", .convert = as_max_age},
    {"unique", "unique", .convert = as_uniqueness},
    {"no-backfill", "backfill", .value = false},
    {"backfill", "backfill", .value = true},
    {"updates", "updates", .value = true},
    {"no-minor", "minor", .value = false},
    {"minor", "minor", .value = true},
};

static bool add_filter(struct remote *remote, json_t *members, const struct filter_flag *filter,
                       const char *given)
{
    json_t *value = filter->convert ? filter->convert(remote, given) : json_boolean(filter->value);
    if (!value)
        return false;
    json_t *earlier = filter->repeats ? json_object_get(members, filter->parameter) : NULL;
    if (json_is_array(earlier))
        json_array_append_new(earlier, value);
    else
        json_object_set_new(members, filter->parameter, earlier ? json_pack("[Oo]", earlier, value) : value);
    return true;
}

json_t *filters_as_json(struct remote *remote)
{
    const struct invocation *invocation = remote->invocation;
    json_t *members = json_object();
    for (size_t i = 0; i < invocation->flag_count; i++) {
        for (const struct filter_flag *filter = filters; filter < filters + COUNT_OF(filters); filter++) {
            if (string_equal(invocation->flags[i].name, filter->flag) &&
                !add_filter(remote, members, filter, invocation->flags[i].value)) {
                json_decref(members);
                return NULL;
            }
        }
    }
    return members;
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
    json_t *members = filters_as_json(remote);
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
