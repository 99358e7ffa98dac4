#include "items/backfill.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feeds.h"
#include "items/event_log.h"
#include "items/inherited.h"

#define OLD_AGE (30 * DAY)
#define CLOCK_SLACK MINUTE /* between a publisher's clock and ours */

enum {
    ARCHIVE_ENTRIES = 3,
};

void backfill_mark_behind_known(struct ingest *ingest, const struct entry **sources)
{
    const struct entry *last_known = NULL;
    int64_t oldest_known = INT64_MAX;
    for (size_t i = 0; i < ingest->entry_count; i++) {
        if (ingest->entries[i].sequence && (!last_known || sources[i] > last_known))
            last_known = sources[i];
        if (ingest->entries[i].sequence && sources[i]->published != DATE_ABSENT)
            oldest_known = LESSER(oldest_known, sources[i]->published);
    }
    for (size_t i = 0; i < ingest->entry_count && oldest_known != INT64_MAX; i++)
        ingest->entries[i].is_behind_known = sources[i] > last_known &&
                                             sources[i]->published != DATE_ABSENT &&
                                             sources[i]->published < oldest_known;
}

/* Age is measured from the previous successful poll, so that what was published during an outage is news. */
static bool is_old(int64_t published, int64_t polled_at)
{
    return published != DATE_ABSENT && polled_at && published < polled_at - OLD_AGE;
}

bool backfill_is_archive(struct txn *txn, uint64_t feed, const struct ingest *ingest, int64_t now)
{
    size_t count = 0;
    struct feed stored;
    for (size_t i = 0; i < ingest->entry_count; i++) { /* they are in the order of their dates */
        int64_t published = ingest->entries[i].version.published;
        if (!ingest->entries[i].sequence && is_old(published, now) && ++count == ARCHIVE_ENTRIES)
            return feeds_get(txn, feed, &stored) && is_old(published, stored.poll.last_success_at);
    }
    return false;
}

/* Whether an entry may have been published since the feed was empty. A date without a time of day may stand
 * for the end of that day. */
static bool may_be_first_post(const struct backfill_case *document, int64_t published, int64_t empty_since)
{
    if (published == DATE_ABSENT)
        return !document->several;
    return published + (published % DAY ? CLOCK_SLACK : DAY) > empty_since;
}

static bool was_lent_as_backfill(struct txn *txn, const struct inherited *inherited)
{
    struct item lent;
    return inherited && inherited->is_vouched_for && event_log_get_item(txn, inherited->sequence, &lent) &&
           lent.backfill;
}

bool backfill_holds(const struct backfill_case *document, const struct prepared_entry *entry)
{
    struct txn *txn = document->txn;
    if (document->is_first_fetch || document->via == VIA_IMPORT ||
        was_lent_as_backfill(txn, entry->inherited))
        return true;
    int64_t published = entry->version.published;
    bool polled = document->via == VIA_POLL;
    bool is_pushed_edit = !polled && published != DATE_ABSENT && entry->version.modified > published + DAY;
    struct feed feed;
    /* The usual push is spared the feed's record. */
    if (!(polled || is_pushed_edit || is_old(published, txn_now(txn))) ||
        !feeds_get(txn, document->feed, &feed))
        return false;

    /* The first fetch found nothing, so this one stands in for it. But a new blog's first post is news. */
    if (polled && feed.poll.empty_since && !may_be_first_post(document, published, feed.poll.empty_since))
        return true;
    /* One old entry that is newer than all others may be a slow publisher's latest. */
    if (is_old(published, feed.poll.last_success_at) &&
        (document->is_archive || published < document->newest_date))
        return true;
    return (is_pushed_edit || entry->is_behind_known) && published < feed.created_at;
}
