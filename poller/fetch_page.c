/* An older page of a feed is fetched as the feed is, with its credentials, redirects and egress routes. This
 * is what differs: a page must be one that the walk has not read, and its report changes only the walk. */
#include "poller/fetch.h"

#include "poller/page_report.h"

struct fetch_page {
    const char *url;
    struct archive_marks earlier, own;
};

const char *fetch_page_begin(struct fetch *fetch, struct txn *txn)
{
    struct fetch_page *page = fetch->page = ARENA_NEW(&fetch->arena, struct fetch_page, 1);
    page->url = arena_string(&fetch->arena, bytes_of(fetch->feed.archive.url));
    page->earlier = archive_marks_get(&fetch->arena, txn, fetch->feed.id);
    return page->url;
}

bool fetch_page_admits_address(struct fetch *fetch)
{
    if (feed_has_address(&fetch->feed, fetch->chain.url))
        return error_set(&fetch->error, ERROR_CONFLICT, "it redirects back to the first page");
    return !archive_marks_have(&fetch->page->earlier, archive_mark_of(fetch->chain.url)) ||
           error_set(&fetch->error, ERROR_CONFLICT, "it redirects to a page that was read already");
}

/* Some servers answer any page number with the same entries, or with none, and a link to the next number. */
static uint64_t mark_of_entries(const struct document *document)
{
    uint64_t hash = 0;
    for (const struct entry *entry = document->entries; entry < document->entries + document->entry_count;
         entry++)
        hash = bytes_hash(bytes_of(entry->url), bytes_hash(bytes_of(entry->id), hash));
    return hash;
}

bool fetch_page_admits_document(struct fetch *fetch, const struct document *document)
{
    struct fetch_page *page = fetch->page;
    uint64_t entries = mark_of_entries(document);
    if (archive_marks_have(&page->earlier, entries))
        return error_set(&fetch->error, ERROR_CONFLICT,
                         document->entry_count ? "it has the same entries as an earlier page"
                                               : "it is empty, as an earlier page was");
    archive_marks_add(&fetch->arena, &page->own, entries);
    archive_marks_add(&fetch->arena, &page->own, archive_mark_of(page->url));
    if (!string_equal(page->url, fetch->chain.url))
        archive_marks_add(&fetch->arena, &page->own, archive_mark_of(fetch->chain.url));
    return true;
}

void fetch_page_submit(struct fetch *fetch, command_done *done)
{
    const struct poll_report_command *report = &fetch->report;
    struct page_report_command command = {
        .feed = report->feed,
        .turn = fetch->feed.archive.turn,
        .postponed = report->postponed,
        .status = report->status,
        .code = report->code,
        .detail = report->detail,
        .retry_at = report->retry_at,
        .held_host = report->held_host,
        .marks = fetch->page->own,
        .next_url = report->document.metadata.fields[FEED_NEXT_URL],
        .cut_short = report->document.cut_short,
        .ingest = report->document.ingest,
    };
    STORE_SUBMIT(fetch->poller->options.store, page_report, &command, done, fetch);
}
