/* The commands items and follow. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "cli/client/filters.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_LIMIT = 20,
    LARGEST_PAGE = 1000,
    RETRY_PAUSE_S = 1,
};

#define AFTER_FLAG                                                                                           \
    {                                                                                                        \
        "after", "CURSOR", "Start after this cursor, oldest first. 0 is the start of the log."               \
    }

#define FIELDS_FLAG                                                                                          \
    {                                                                                                        \
        "fields", "NAMES", "With --json, only these fields, as in title,url,content_text."                   \
    }

/* An item is named by its title or id. A feed event has neither, and is named by what it is about. */
static const char *subject_of(json_t *item)
{
    static const char *const members[] = {"title", "id", "subscriber", "detail", "merged_into"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (*reply_text(item, members[i]))
            return reply_text(item, members[i]);
    return "";
}

static const char *items_target(struct remote *remote)
{
    const char *target =
        remote_query(remote, "/v1/items", "fields", invocation_flag(remote->invocation, "fields"));
    return filters_as_query(
        remote, remote_query(remote, target, "order", invocation_flag(remote->invocation, "order")));
}

static void print_item(json_t *item)
{
    const char *event = reply_text(item, "event"), *feed_title = reply_text(item, "feed_title");
    bool is_new = string_equal(event, "new");
    terminal_line(stdout, "%s  feed %s%s%s%s  %s%s%s",
                  reply_text_or(item, "date_published", reply_text(item, "received_at")),
                  reply_text(item, "feed"), *feed_title ? " (" : "", feed_title, *feed_title ? ")" : "",
                  is_new ? "" : event, is_new ? "" : ": ", subject_of(item));
    if (*reply_text(item, "url"))
        terminal_line(stdout, "    %s", reply_text(item, "url"));
}

/* Pages through /v1/items in one direction. */
struct pager {
    const char *target;
    const char *direction; /* "after" or "before" */
    struct buffer
        cursor; /* empty at the newest end, and again once paging backwards has reached the oldest item */
};

static void pager_seek(struct pager *pager, const char *cursor)
{
    pager->cursor.size = 0;
    buffer_add_string(&pager->cursor, cursor);
}

/* The next page, or NULL for a failure. Keeps nothing in the arena, since follow calls it for ever. */
static json_t *pager_next(struct remote *remote, struct pager *pager, uint64_t limit)
{
    struct buffer target = {0};
    buffer_format(&target, "%s%climit=", pager->target, strchr(pager->target, '?') ? '&' : '?');
    buffer_add_number(&target, LESSER(limit, LARGEST_PAGE));
    if (pager->cursor.size) {
        buffer_format(&target, "&%s=", pager->direction);
        url_add_escaped(&target, buffer_bytes(&pager->cursor));
    }
    json_t *page = remote_get(remote, buffer_string(&target));
    buffer_free(&target);
    if (page && !json_is_array(reply_member(page, "items"))) {
        remote_fail(remote, "%s did not answer with items; is it a tidings server?", remote->server);
        json_decref(page);
        return NULL;
    }
    if (page)
        pager_seek(pager, reply_text(page, "next"));
    return page;
}

/* Fetches pages until it has `limit` items or there are no more, and joins them into one page. */
static json_t *gather(struct remote *remote, struct pager *pager, uint64_t limit)
{
    json_t *items = json_array(), *page;
    bool forwards = string_equal(pager->direction, "after");
    while ((page = pager_next(remote, pager, limit - json_array_size(items)))) {
        json_array_extend(items, reply_member(page, "items"));
        if (json_array_size(items) >= limit || !pager->cursor.size ||
            (forwards && string_equal(reply_text(page, "next"), reply_text(page, "head")))) {
            json_object_set(page, "items", items);
            break;
        }
        json_decref(page);
    }
    json_decref(items);
    return page;
}

static bool show_items(struct remote *remote)
{
    const char *after = invocation_flag(remote->invocation, "after");
    const char *before = invocation_flag(remote->invocation, "before");
    const char *limit_text = invocation_flag(remote->invocation, "limit");
    uint64_t limit = DEFAULT_LIMIT;
    if (limit_text && (!bytes_to_number(bytes_of(limit_text), &limit) || !limit))
        return remote_misused(remote, "--limit needs a whole number from 1 up");
    if (after && before)
        return remote_misused(remote, "give --after or --before, not both");
    struct pager pager = {.target = items_target(remote), .direction = after ? "after" : "before"};
    if (!pager.target)
        return false;
    pager_seek(&pager, after ? after : before);
    json_t *page = gather(remote, &pager, limit);
    buffer_free(&pager.cursor);
    if (!page)
        return false;
    json_t *items = reply_member(page, "items");
    if (remote->json)
        reply_print(page);
    else if (!json_array_size(items))
        fputs("No items.\n", stderr);
    for (size_t i = 0; !remote->json && i < json_array_size(items); i++)
        print_item(json_array_get(items, i));
    if (!json_array_size(items))
        filters_warn_of_unknown(remote);
    json_decref(page);
    return true;
}

static const struct flag items_flags[] = {
    {"limit", "NUMBER", "How many items to print at most. Default: 20."},
    {"before", "CURSOR", "Start before this cursor, newest first."},
    AFTER_FLAG,
    {"order", "published", "Order them by date, and not as they arrived."},
    FIELDS_FLAG,
    NO_BACKFILL_FLAG,
    FEED_EVENTS_FLAG,
    {0},
};

const struct subcommand items_command = {
    .name = "items",
    .summary = "Print stored items",
    .description =
        "Prints the newest items, or those after a cursor. With --json it prints one object with the "
        "items and the cursors next and head.",
    .examples = "tidings items --feed https://example.org/feed.xml\n"
                "tidings items --search '\"open source\" -crypto' --since 24h\n"
                "tidings items --after 0 --limit 1000 --json",
    .flags = {items_flags, filter_flags},
    .run_remotely = show_items,
};

/* Also proves that the server is there and takes the filters, so that later failures are worth a retry. */
static bool start_following(struct remote *remote, struct pager *pager)
{
    const char *after = invocation_flag(remote->invocation, "after");
    pager_seek(pager, after);
    json_t *page = pager_next(remote, pager, 1);
    if (!page)
        return false;
    pager_seek(pager, after ? after : reply_text(page, "head"));
    json_decref(page);
    pager->target = remote_query(remote, pager->target, "wait", "30");
    terminal_line(stderr, "Following %s. Press Ctrl-C to stop.", remote->server);
    filters_warn_of_unknown(remote);
    return true;
}

/* Returns when the server refuses, or when no one reads the output any more. */
static void keep_following(struct remote *remote, struct pager *pager)
{
    for (bool connected = true;;) {
        json_t *page = pager_next(remote, pager, LARGEST_PAGE);
        if (!page && remote->failure != STATUS_UNREACHABLE)
            return;
        if (!page && connected)
            terminal_line(stderr, "tidings: %s; trying again", remote->invocation->error.detail);
        connected = page != NULL;
        if (!connected)
            sleep(RETRY_PAUSE_S);
        json_t *items = reply_member(page, "items");
        for (size_t i = 0; i < json_array_size(items); i++)
            if (remote->json)
                reply_print(json_array_get(items, i));
            else
                print_item(json_array_get(items, i));
        json_decref(page);
        if (fflush(stdout) != 0) {
            remote_fail(remote, "cannot write the output");
            return;
        }
    }
}

static bool follow_items(struct remote *remote)
{
    struct pager pager = {.target = items_target(remote), .direction = "after"};
    if (pager.target && start_following(remote, &pager))
        keep_following(remote, &pager);
    buffer_free(&pager.cursor);
    return false;
}

static const struct flag follow_flags[] = {AFTER_FLAG, FIELDS_FLAG, NO_BACKFILL_FLAG, FEED_EVENTS_FLAG, {0}};

const struct subcommand follow_command = {
    .name = "follow",
    .summary = "Print items as they arrive",
    .description =
        "Prints each new item the moment it is stored, until it is interrupted. If the server goes "
        "away, it waits and goes on where it was, with no gap or repeat. With --json it prints one "
        "item a line.",
    .examples = "tidings follow --tag news --no-backfill\n"
                "tidings follow --after 0 --json >> archive.jsonl",
    .flags = {follow_flags, filter_flags},
    .run_remotely = follow_items,
};
