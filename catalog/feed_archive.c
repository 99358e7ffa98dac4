#include "catalog/feed_archive.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "catalog/trees.h"

#include <inttypes.h>

static void hash_layout(struct codec *codec, void *hash)
{
    codec_hash(codec, hash);
}

void archive_marks_layout(struct codec *codec, void *value)
{
    struct archive_marks *marks = value;
    CODEC_ARRAY(codec, marks->hashes, marks->count, hash_layout);
}

struct archive_marks archive_marks_get(struct arena *arena, struct txn *txn, uint64_t feed)
{
    struct archive_marks stored, marks = {0};
    if (record_get(txn, &archive_marks_tree, KEY(feed), archive_marks_layout, &stored))
        for (size_t i = 0; i < stored.count; i++)
            archive_marks_add(arena, &marks, stored.hashes[i]);
    return marks;
}

bool archive_marks_have(const struct archive_marks *marks, uint64_t hash)
{
    for (size_t i = 0; i < marks->count; i++)
        if (marks->hashes[i] == hash)
            return true;
    return false;
}

void archive_marks_add(struct arena *arena, struct archive_marks *marks, uint64_t hash)
{
    marks->hashes = arena_extend(arena, marks->hashes, marks->count, sizeof hash);
    marks->hashes[marks->count++] = hash;
}

uint64_t archive_mark_of(const char *url)
{
    return bytes_hash(bytes_of(url), 0);
}

/* The target of a merge may have a walk before it has its subscriptions. */
struct due_slot archive_slot(const struct feed *feed)
{
    if (string_is_empty(feed->archive.url) || !feed->readers.subscriptions)
        return (struct due_slot){NO_KEY, 0};
    return (struct due_slot){url_host(feed->archive.url), GREATER(feed->archive.due_at, feed->poll.retry_at)};
}

uint64_t archive_page_number(const struct feed *feed)
{
    return feed->archive.pages + 2;
}

static void end(struct txn *txn, struct feed *feed, enum archive_state state, const char *reason)
{
    feed->archive =
        (struct feed_archive){state, feed->archive.pages, reason, .url = "", .turn = feed->archive.turn};
    tree_delete(txn, &archive_marks_tree, KEY(feed->id));
}

void archive_fail(struct txn *txn, struct feed *feed, const char *reason)
{
    end(txn, feed, ARCHIVE_FAILED, reason);
}

/* Why a link is not to be followed, or NULL. */
static const char *refusal_of(const struct feed *feed, const struct archive_marks *marks, const char *url)
{
    if (feed_has_address(feed, url))
        return "links back to the first page";
    if (archive_marks_have(marks, archive_mark_of(url)))
        return "links to a page that was read already, so the pages form a loop";
    _Static_assert(ARCHIVE_MAX_PAGES == 1000, "the reason names the limit");
    return feed->archive.pages < ARCHIVE_MAX_PAGES ? NULL
                                                   : "links to more, but the limit is 1,000 older pages";
}

static void follow(struct txn *txn, struct feed *feed, const struct archive_marks *marks, const char *url)
{
    struct feed_archive *archive = &feed->archive;
    const char *refusal = *url ? refusal_of(feed, marks, url) : NULL;
    if (!*url) {
        end(txn, feed, ARCHIVE_DONE, "");
    } else if (refusal) {
        archive_fail(
            txn, feed,
            arena_format(txn_arena(txn), "page %" PRIu64 " %s", archive_page_number(feed) - 1, refusal));
    } else {
        *archive = (struct feed_archive){ARCHIVE_RUNNING, archive->pages,         "",
                                         .url = url,      .due_at = txn_now(txn), .turn = archive->turn + 1};
        record_put(txn, &archive_marks_tree, KEY(feed->id), archive_marks_layout, marks);
    }
}

void archive_advance(struct txn *txn, struct feed *feed, const struct archive_marks *marks,
                     const char *next_url)
{
    struct archive_marks all = archive_marks_get(txn_arena(txn), txn, feed->id);
    for (size_t i = 0; i < marks->count; i++)
        archive_marks_add(txn_arena(txn), &all, marks->hashes[i]);
    feed->archive.pages++;
    follow(txn, feed, &all, next_url);
}

/* If the refresh has failed, the link from the last good poll will do. If its host has put off the feed's
 * first poll, the walk waits for that. */
static void follow_first_link(struct txn *txn, struct feed *feed)
{
    const char *url = feed_metadata_get(txn, feed->id).fields[FEED_NEXT_URL];
    if (!*url && feed->poll.last_code)
        archive_fail(txn, feed, arena_format(txn_arena(txn), "page 1: %s", feed->poll.last_error));
    else if (feed_was_read(feed))
        follow(txn, feed, &(struct archive_marks){0}, arena_string(txn_arena(txn), bytes_of(url)));
}

void archive_reconcile(struct txn *txn, const struct feed *before, struct feed *feed)
{
    if (feed->archive.state != ARCHIVE_RUNNING)
        return;
    if (before->readers.subscriptions && !feed->readers.subscriptions)
        archive_fail(txn, feed, "the feed's last subscription has ended");
    else if (feed->blocked)
        archive_fail(txn, feed, "the feed's domain is blocked");
    else if (!*feed->archive.url && feed->poll.served >= feed->archive.ticket)
        follow_first_link(txn, feed);
}

static void start(struct txn *txn, struct feed *feed)
{
    if (feed->archive.state == ARCHIVE_RUNNING)
        return;
    /* A document that an earlier release has read may have a link that was not stored. */
    if (!*feed_metadata_get(txn, feed->id).fields[FEED_NEXT_URL])
        feed_forget_validators(feed);
    feed->archive = (struct feed_archive){ARCHIVE_RUNNING, .last_error = "", .ticket = ++feed->poll.asked,
                                          .url = "", .turn = feed->archive.turn};
    feeds_reconcile(txn, feed);
}

void archive_pass_on(struct txn *txn, struct feed *feed, uint64_t target)
{
    struct feed heir;
    if (feed->archive.state != ARCHIVE_RUNNING)
        return;
    archive_fail(txn, feed, arena_format(txn_arena(txn), "the feed merged into feed %" PRIu64, target));
    if (feeds_get(txn, target, &heir))
        start(txn, &heir);
}

static void archive_command_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct archive_command *)value)->feed);
}

static void archive_command_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct archive_command *command = value;
    struct feed feed;
    struct error refusal;
    if (!feeds_get(txn, feeds_fetched_for(txn, command->feed), &feed))
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such feed");
    else if (!feeds_may_poll(txn, &feed, txn_now(txn), &refusal) && refusal.code == ERROR_DOMAIN_BLOCKED)
        outcome->error = refusal; /* a Retry-After only delays the walk */
    else if (!feed.readers.subscriptions)
        error_set(&outcome->error, ERROR_CONFLICT, "nobody follows this feed; subscribe to it first");
    else
        start(txn, &feed);
}

const struct command_type archive_command_type = {sizeof(struct archive_command), archive_command_layout,
                                                  archive_command_apply};
