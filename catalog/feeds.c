#include "catalog/feeds.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/url/url.h"
#include "catalog/activity.h"
#include "catalog/domains.h"
#include "catalog/feed_archive.h"
#include "catalog/feed_events.h"
#include "catalog/feed_metadata.h"
#include "catalog/history.h"
#include "catalog/hooks.h"
#include "catalog/queues.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "catalog/windows.h"
#include "storage/verify.h"

#include <inttypes.h>

static void load_activity(struct txn *txn, struct feed *feed)
{
    struct activity activity;
    activity_get(txn, feed->id, &activity);
    feed->activity = activity.counts;
}

bool feeds_get(struct txn *txn, uint64_t id, struct feed *feed)
{
    if (!record_get(txn, &feeds_tree, KEY(id), feed_layout, feed))
        return false;
    load_activity(txn, feed);
    return true;
}

/* In an index whose keys end in an id: the first id at or after `key` with all else the same. */
static uint64_t next_id(struct txn *txn, const struct tree *tree, struct bytes key)
{
    size_t prefix_size = key.size - sizeof(uint64_t);
    struct row row;
    return tree_seek(txn, tree, key, prefix_size, &row) ? key_number(bytes_skip(row.key, prefix_size), 0) : 0;
}

/* How a URL leads to a feed. The store keeps these numbers. */
enum url_role {
    URL_OF_PUBLIC_FEED,
    URL_OF_PRIVATE_FEED,
    URL_MOVED_TO,
    URL_ROLES,
};

static struct key url_key(const char *url, enum url_role role, uint64_t id)
{
    struct digest digest = crypto_sha256(bytes_of(url));
    struct key key = {0};
    key_add(&key, KEY(digest_word(&digest, 0), digest_word(&digest, 1)));
    key_add(&key, (struct bytes){&(char){(char)role}, 1});
    key_add(&key, KEY(id));
    return key;
}

static struct key own_url_key(const struct feed *feed)
{
    return url_key(feed->url, feed->private ? URL_OF_PRIVATE_FEED : URL_OF_PUBLIC_FEED, feed->id);
}

static const char *indexed_move(const struct feed *feed)
{
    return feed->move_is_indexed ? feed->poll.permanent_url : "";
}

static uint64_t next_with_url(struct txn *txn, const char *url, enum url_role role, uint64_t after)
{
    struct key key = url_key(url, role, after + 1);
    return next_id(txn, &feed_urls_tree, key_bytes(&key));
}

uint64_t feeds_find(struct txn *txn, const char *url)
{
    return next_with_url(txn, url, URL_OF_PUBLIC_FEED, 0);
}

uint64_t feeds_next_with_url(struct txn *txn, const char *url, uint64_t after)
{
    uint64_t least = 0;
    for (enum url_role role = 0; role < URL_ROLES; role++) {
        uint64_t id = next_with_url(txn, url, role, after);
        if (id && (!least || id < least))
            least = id;
    }
    return least;
}

struct key feeds_domain_prefix(struct bytes domain)
{
    struct key key = {0};
    while (domain.size) {
        const char *dot = url_host_is_address(domain) ? NULL : memrchr(domain.data, '.', domain.size);
        size_t start = dot ? (size_t)(dot - domain.data) + 1 : 0;
        key_add(&key, bytes_skip(domain, start));
        key_add(&key, BYTES("."));
        domain = bytes_take(domain, dot ? start - 1 : 0);
    }
    return key;
}

static struct key host_key(struct bytes host, uint64_t id)
{
    struct key key = feeds_domain_prefix(host);
    key_add(&key, BYTES("\0"));
    key_add(&key, KEY(id));
    return key;
}

uint64_t feeds_next(struct txn *txn, uint64_t after)
{
    return next_id(txn, &feeds_tree, KEY(after + 1));
}

uint64_t feeds_next_in_state(struct txn *txn, enum push_state state, uint64_t after)
{
    return next_id(txn, &feed_states_tree, KEY(state, after + 1));
}

uint64_t feeds_next_failing(struct txn *txn, uint64_t after)
{
    return next_id(txn, &feeds_failing_tree, KEY(after + 1));
}

uint64_t feeds_next_on_host(struct txn *txn, const char *host, uint64_t after)
{
    struct key key = host_key(bytes_of(host), after + 1);
    return next_id(txn, &feed_hosts_tree, key_bytes(&key));
}

uint64_t feeds_next_merged_into(struct txn *txn, uint64_t target, uint64_t after)
{
    return next_id(txn, &feeds_merged_tree, KEY(target, after + 1));
}

/* While a job moves them, feeds may be merged into one that is merged itself. */
uint64_t feeds_fetched_for(struct txn *txn, uint64_t id)
{
    for (struct feed feed; record_get(txn, &feeds_tree, KEY(id), feed_layout, &feed) && feed.merged_into;)
        id = feed.merged_into;
    return id;
}

bool feeds_leads_to(struct txn *txn, uint64_t id, uint64_t other)
{
    for (struct feed feed; id != other && record_get(txn, &feeds_tree, KEY(id), feed_layout, &feed);)
        id = feed.merged_into;
    return id == other;
}

struct feed feeds_create(struct txn *txn, const char *url, bool private)
{
    struct feed feed;
    record_decode(txn, NO_KEY, feed_layout, &feed); /* all zero, with empty strings */
    feed.activity = (struct feed_activity){0};
    feed.id = ++txn_totals(txn)->last_feed;
    feed.url = url;
    feed.private = private;
    feed.created_at = txn_now(txn);
    feed.poll.backfill = feed.poll.slow = true;
    return feed;
}

static struct due_slot slot_of(const struct feed *feed)
{
    int64_t due_at = feed->handover ? 0 : feed_is_asked_for(feed) ? DUE_AT_ONCE : feed->poll.plan.next_at;
    return (struct due_slot){due_at ? feed_host(feed) : NO_KEY, due_at};
}

static enum work_kind queue_of(const struct feed *feed)
{
    return feed->poll.slow && !feed_is_asked_for(feed) ? WORK_SLOW_POLL : WORK_POLL;
}

static void requeue(struct txn *txn, const struct feed *before, const struct feed *after)
{
    uint64_t id = before->id ? before->id : after->id;
    struct due_slot from = slot_of(before), nowhere = {NO_KEY, 0};
    if (queue_of(before) != queue_of(after)) {
        due_queue_move(txn, queue_of(before), id, from, nowhere);
        from = nowhere;
    }
    due_queue_move(txn, queue_of(after), id, from, slot_of(after));
    due_queue_move(txn, WORK_SLOW_POLL, id | WORK_ARCHIVE_PAGE, archive_slot(before), archive_slot(after));
}

static void index_address(struct txn *txn, const struct feed *feed, bool present)
{
    if (!feed->id)
        return;
    struct key by_url = own_url_key(feed), by_host = host_key(url_host(feed->url), feed->id);
    tree_mark(txn, &feed_urls_tree, key_bytes(&by_url), present);
    tree_mark(txn, &feed_hosts_tree, key_bytes(&by_host), present);
}

static void index_move(struct txn *txn, const struct feed *feed, bool present)
{
    if (!feed->move_is_indexed)
        return;
    struct key key = url_key(feed->poll.permanent_url, URL_MOVED_TO, feed->id);
    tree_mark(txn, &feed_urls_tree, key_bytes(&key), present);
}

static void count_listed(struct totals *totals, const struct feed *feed, bool present)
{
    uint64_t step = present ? 1 : UINT64_MAX;
    totals->feeds += step;
    totals->feeds_by_state[feed->push.state] += step;
    totals->failing_feeds += feed->poll.failing_since ? step : 0;
}

static void index_state(struct txn *txn, const struct feed *feed, bool present)
{
    if (feed->merged_into)
        tree_mark(txn, &feeds_merged_tree, KEY(feed->merged_into, feed->id), present);
    if (!feed->listed)
        return;
    tree_mark(txn, &feed_states_tree, KEY(feed->push.state, feed->id), present);
    if (feed->poll.failing_since)
        tree_mark(txn, &feeds_failing_tree, KEY(feed->id), present);
    count_listed(txn_totals(txn), feed, present);
}

/* A feed with the id 0 stands for none. Rows that stay the same are not touched: each would cost a page. */
static void reindex(struct txn *txn, const struct feed *before, const struct feed *after)
{
    if (!string_equal(before->url, after->url)) {
        index_address(txn, before, false);
        index_address(txn, after, true);
    }
    if (!string_equal(indexed_move(before), indexed_move(after))) {
        index_move(txn, before, false);
        index_move(txn, after, true);
    }
    if (before->listed != after->listed || before->push.state != after->push.state ||
        !before->poll.failing_since != !after->poll.failing_since ||
        before->merged_into != after->merged_into) {
        index_state(txn, before, false);
        index_state(txn, after, true);
    }
    requeue(txn, before, after);
}

static void erase(struct txn *txn, const struct feed *stored, uint64_t id)
{
    reindex(txn, stored, &(struct feed){0});
    tree_delete(txn, &feeds_tree, KEY(id));
    tree_delete(txn, &feed_metadata_tree, KEY(id));
    txn_totals(txn)->metadata_changes++;
    tree_delete(txn, &activity_tree, KEY(id));
    tree_delete(txn, &memos_tree, KEY(id));
    tree_delete(txn, &archive_marks_tree, KEY(id));
    history_delete(txn, id);
    windows_delete(txn, id);
    struct feed source;
    for (uint64_t next = 0;
         (next = feeds_next_merged_into(txn, id, next)) && feeds_get(txn, next, &source);) {
        source.merged_into = 0;
        source.handover = HANDOVER_NONE;
        feeds_reconcile(txn, &source);
    }
}

/* The report of a routine poll may be held back, and the feed is not polled again until that is committed.
 * Such a feed is due, give or take the clocks of a cluster. */
static void flush_if_wanted_sooner(struct txn *txn, const struct feed_poll *before,
                                   const struct feed_poll *after)
{
    bool may_be_held =
        before->last_at && before->last_at == after->last_at && before->plan.next_at <= txn_now(txn) + MINUTE;
    if (may_be_held && (after->asked != before->asked || after->wanted_at != before->wanted_at ||
                        after->plan.interval < before->plan.interval))
        txn_changed(txn, CHANGED_FLUSH);
}

void feeds_reconcile(struct txn *txn, struct feed *feed)
{
    struct feed before = {0};
    struct bytes record;
    if (tree_get(txn, &feeds_tree, KEY(feed->id), &record) &&
        record_decode(txn, record, feed_layout, &before))
        feed_metadata_migrate(txn, feed->id, record);
    load_activity(txn, feed);

    struct error refusal;
    feed->blocked = domains_rule(txn, url_host(feed->url)).blocked;
    if (feed_is_asked_for(feed) && !feeds_may_poll(txn, feed, txn_now(txn), &refusal))
        feeds_refuse_waiters(txn, feed, &refusal);
    if (!feed->readers.subscriptions) {
        feed->credentials = (struct credentials){0};
        feed->poll.failing_since = 0; /* it is never polled again, and would count as failing for ever */
    }
    if (!feed->readers.active)
        feed->poll.backfill = true;
    else if (!before.readers.active && feed->poll.last_at && feed->poll.backfill && !feed_is_asked_for(feed))
        feed_want_poll(feed, txn_now(txn));

    if (feed->merged_into || before.merged_into)
        windows_follow_merge(txn, feed);

    archive_reconcile(txn, &before, feed);
    feed_events_note_change(txn, &before, feed);
    feed->move_is_indexed = !string_is_empty(feed->poll.permanent_url);
    catalog_hooks(txn)->reconcile_lease(txn, feed);
    catalog_hooks(txn)->reconcile_retention(txn, feed);
    feed->poll.plan = catalog_hooks(txn)->plan_poll(&txn_policy(txn)->poll, feed, txn_now(txn));
    flush_if_wanted_sooner(txn, &before.poll, &feed->poll);
    /* A merged feed remembers where its address leads, but a private address is looked up by nobody. */
    bool is_signpost = feed->merged_into && (!feed->private || feed->handover);
    if (!feed->listed && !feed->readers.subscriptions && !is_signpost && !feed->activity.items)
        erase(txn, &before, feed->id);
    else if (record_update(txn, &feeds_tree, KEY(feed->id), feed_layout, feed))
        reindex(txn, &before, feed);
}

void feeds_delete(struct txn *txn, const struct feed *feed)
{
    erase(txn, feed, feed->id);
}

void feeds_reconcile_stored(struct txn *txn, uint64_t id)
{
    struct feed feed;
    if (feeds_get(txn, id, &feed))
        feeds_reconcile(txn, &feed);
}

static void verify_feed(struct verifier *verifier, const struct feed *feed)
{
    struct key by_url = own_url_key(feed), by_host = host_key(url_host(feed->url), feed->id);
    verify_row(verifier, &feed_urls_tree, key_bytes(&by_url), "feed", feed->id);
    if (feed->move_is_indexed) {
        struct key by_move = url_key(feed->poll.permanent_url, URL_MOVED_TO, feed->id);
        verify_row(verifier, &feed_urls_tree, key_bytes(&by_move), "feed", feed->id);
    }
    if (!feed->private && feeds_find(verifier->txn, feed->url) != feed->id)
        verify_fault(verifier, "the URL of feed %" PRIu64 " does not lead to it", feed->id);
    verify_row(verifier, &feed_hosts_tree, key_bytes(&by_host), "feed", feed->id);
    if (tree_get(verifier->txn, &feed_metadata_tree, KEY(feed->id), NULL))
        verify_row(verifier, &feed_metadata_tree, KEY(feed->id), "feed", feed->id);
    if (feed->listed)
        verify_row(verifier, &feed_states_tree, KEY(feed->push.state, feed->id), "feed", feed->id);
    if (feed->listed && feed->poll.failing_since)
        verify_row(verifier, &feeds_failing_tree, KEY(feed->id), "feed", feed->id);
    if (feed->merged_into) {
        verify_row(verifier, &feeds_merged_tree, KEY(feed->merged_into, feed->id), "feed", feed->id);
        if (!tree_get(verifier->txn, &feeds_tree, KEY(feed->merged_into), NULL))
            verify_fault(verifier, "feed %" PRIu64 " is merged into one that does not exist", feed->id);
    }
    due_queue_verify_slot(verifier, queue_of(feed), "feed", feed->id, slot_of(feed));
    if (*feed->archive.url)
        verify_row(verifier, &archive_marks_tree, KEY(feed->id), "feed", feed->id);
    due_queue_verify_slot(verifier, WORK_SLOW_POLL, "archive page", feed->id | WORK_ARCHIVE_PAGE,
                          archive_slot(feed));
}

void feeds_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    struct totals counted = {0};
    struct feed feed;
    for (struct scan scan = scan_of(txn, &feeds_tree, NO_KEY);
         verify_next(&scan) && record_decode(txn, scan.row.value, feed_layout, &feed);) {
        verify_feed(verifier, &feed);
        if (feed.listed)
            count_listed(&counted, &feed, true);
    }
    const struct totals *totals = txn_totals(txn);
    verify_count(verifier, "feeds", totals->feeds, counted.feeds);
    verify_count(verifier, "failing feeds", totals->failing_feeds, counted.failing_feeds);
    for (size_t state = 0; state < PUSH_STATES; state++)
        verify_count(verifier, arena_format(txn_arena(txn), "feeds with push %s", push_state_names[state]),
                     totals->feeds_by_state[state], counted.feeds_by_state[state]);
    VERIFY_NO_STRAYS(verifier, &feed_urls_tree, &feed_hosts_tree, &feed_states_tree, &feeds_failing_tree,
                     &feeds_merged_tree, &feed_metadata_tree, &archive_marks_tree);
}
