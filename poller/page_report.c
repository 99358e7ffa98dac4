#include "poller/page_report.h"

#include "base/clock.h"
#include "catalog/feeds.h"

#include <inttypes.h>

/* How often one page is asked for. */
enum {
    TRIES_AFTER_FAULTS = 3,
    TRIES_AFTER_PAUSES = 10, /* a server that names a time to come back at is not dead */
};

#define RETRY_STEP SECOND

/* Whether the network or the server had a fault, rather than saying no. */
static bool may_pass(const struct page_report_command *command)
{
    return command->code == ERROR_FETCH_FAILED && (command->status < 300 || command->status >= 500);
}

static void apply_failure(struct txn *txn, struct feed *feed, const struct page_report_command *command)
{
    struct feed_archive *archive = &feed->archive;
    const char *reason =
        arena_format(txn_arena(txn), "page %" PRIu64 ": %s", archive_page_number(feed), command->detail);
    uint64_t tries = command->retry_at ? TRIES_AFTER_PAUSES : may_pass(command) ? TRIES_AFTER_FAULTS : 1;
    if (++archive->failures >= tries) {
        archive_fail(txn, feed, reason);
        return;
    }
    archive->last_error = reason;
    archive->due_at =
        command->retry_at ? command->retry_at : txn_now(txn) + (int64_t)archive->failures * RETRY_STEP;
    archive->turn++;
}

static void apply_page(struct txn *txn, struct feed *feed, const struct page_report_command *command)
{
    ingest_apply(txn, feed->id, &command->ingest, VIA_IMPORT, true);
    if (command->cut_short && !*command->next_url)
        archive_fail(txn, feed,
                     arena_format(txn_arena(txn), "page %" PRIu64 " is cut short, so it may not be the last",
                                  archive_page_number(feed)));
    else
        archive_advance(txn, feed, &command->marks, command->next_url);
}

static void page_report_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    (void)outcome;
    const struct page_report_command *command = value;
    struct feed feed;
    if (feeds_get(txn, command->feed, &feed) && *feed.archive.url && feed.archive.turn == command->turn) {
        if (command->postponed)
            feed.archive.due_at = command->retry_at;
        else if (command->code)
            apply_failure(txn, &feed, command);
        else
            apply_page(txn, &feed, command);
        feeds_reconcile(txn, &feed);
    }
    if (*command->held_host)
        feeds_hold_host(txn, bytes_of(command->held_host), command->retry_at);
}

static void page_report_layout(struct codec *codec, void *value)
{
    struct page_report_command *command = value;
    codec_u64(codec, &command->feed);
    codec_u64(codec, &command->turn);
    codec_bool(codec, &command->postponed);
    codec_i64(codec, &command->status);
    CODEC_ENUM(codec, command->code, ERROR_CODES);
    codec_string(codec, &command->detail);
    codec_i64(codec, &command->retry_at);
    codec_string(codec, &command->held_host);
    codec_part(codec, archive_marks_layout, &command->marks);
    codec_string(codec, &command->next_url);
    codec_bool(codec, &command->cut_short);
    codec_part(codec, ingest_layout, &command->ingest);
}

const struct command_type page_report_command_type = {sizeof(struct page_report_command), page_report_layout,
                                                      page_report_apply};
