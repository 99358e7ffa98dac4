#include "cli/schema/migration.h"

#include "base/memory.h"
#include "catalog/activity.h"
#include "catalog/feeds.h"
#include "catalog/notice.h"
#include "catalog/subscription_index.h"
#include "catalog/tokens.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "catalog/windows.h"
#include "delivery/batch.h"
#include "delivery/format.h"
#include "delivery/outputs.h"
#include "delivery/trees.h"
#include "items/copies.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/fields.h"
#include "items/handover.h"
#include "items/pruning.h"
#include "items/trees.h"
#include "parser/date.h"

#include <inttypes.h>

enum {
    INDEXED_BY_OWNER = 3, /* `totals.migrated_to` once the steps for format 2 have begun */
};

/* Format 1 did not count a feed's bytes. A feed is counted in one go, since ingest would change it in
 * between. Each item counts at its last event. */
static bool count_next_feed(struct txn *txn, struct job *job)
{
    uint64_t feed, sequences[TAIL_EVENTS], after = 0;
    if (!job_next_row(txn, job, &activity_tree, &feed))
        return false;
    struct activity activity;
    struct event event;
    struct item item;
    activity_get(txn, feed, &activity);
    activity.counts.bytes = 0;
    for (size_t count; (count = event_log_of_feed(txn, feed, after, true, sequences, COUNT_OF(sequences)));
         after = sequences[count - 1]) {
        job->extra_steps += count;
        for (size_t i = 0; i < count; i++)
            if (event_log_get(txn, sequences[i], &event, &item) && item.last_sequence == event.sequence)
                activity.counts.bytes += event_log_body_size(txn, item.sequence);
    }
    activity_put(txn, feed, &activity);
    return true;
}

const struct job_type count_bytes_job = {count_next_feed};

static bool is_field_name(struct bytes word)
{
    static const char *const names[] = {"title", "author", "tag", "site", "lang"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_equal_any_case(word, bytes_of(names[i])))
            return true;
    return false;
}

/* A query of format 1 knew only words, phrases, OR and -word. What has become an operator since is spelled as
 * the plain text that it was: `title:a AND (b*)` becomes `title_a and _b__`. Quotes would read better, but
 * could take the query past its limit. */
static const char *respell_query(struct arena *arena, const char *query)
{
    struct bytes old = bytes_of(query);
    char *text = memcpy(arena_allocate(arena, old.size + 1), query, old.size + 1);
    for (size_t start = 0, end = 0; end <= old.size; end++) {
        if (ascii_is_letter(text[end]))
            continue;
        struct bytes word = {text + start, end - start};
        if (bytes_equal(word, BYTES("AND")) || bytes_equal(word, BYTES("NOT")))
            memcpy(text + start, word.data[0] == 'A' ? "and" : "not", word.size);
        char next = text[end];
        if (next == '(' || next == ')' || next == '*' || (next == ':' && is_field_name(word)))
            text[end] = '_';
        start = end + 1;
    }
    return text;
}

/* The places in a stored filter that item_filter_layout() passes over. */
struct old_filter {
    uint64_t feed;
    const char *tag;
    bool has_operators; /* its query was set after format 1 */
};

static void old_filter_layout(struct codec *codec, void *value)
{
    struct old_filter *old = value;
    struct item_filter rest;
    codec_u64(codec, &old->feed);
    codec_string(codec, &rest.subscriber);
    codec_string(codec, &old->tag);
    codec_string(codec, &rest.words);
    codec_date(codec, &rest.since);
    codec_date(codec, &rest.until);
    codec_bool(codec, &rest.skip_backfill);
    codec_bool(codec, &rest.updates);
    codec_bool(codec, &old->has_operators);
}

/* Reads a webhook's record as far as its `struct old_filter`. */
static void old_webhook_layout(struct codec *codec, void *value)
{
    struct webhook rest;
    codec_u64(codec, &rest.id);
    codec_u64(codec, &rest.token);
    codec_u64(codec, &rest.version);
    codec_u64(codec, &rest.seek_version);
    codec_i64(codec, &rest.created_at);
    codec_string(codec, &rest.target.url);
    codec_string(codec, &rest.target.username);
    codec_string(codec, &rest.target.password);
    codec_bool(codec, &rest.target.trusted);
    codec_raw(codec, rest.secret, sizeof rest.secret);
    codec_part(codec, old_filter_layout, value);
}

static struct filter_list list_of(struct arena *arena, const char *value)
{
    struct filter_list list = {ARENA_NEW(arena, const char *, 1), 1, false};
    list.values[0] = value;
    return list;
}

/* Format 1 had room for one feed and one tag. Only its webhooks stored a filter. */
static void convert_filter(struct txn *txn, struct webhook *webhook)
{
    struct arena *arena = txn_arena(txn);
    struct old_filter old;
    if (!record_get(txn, &webhooks_tree, KEY(webhook->id), old_webhook_layout, &old))
        return;
    if (old.feed)
        webhook->filter.feeds = list_of(arena, arena_format(arena, "%" PRIu64, old.feed));
    if (*old.tag)
        webhook->filter.tags = list_of(arena, old.tag);
    if (!old.has_operators)
        webhook->filter.words = respell_query(arena, webhook->filter.words);
}

/* Format 1 stored a batch as the whole body of its request. The batch keeps its number and takes all else
 * from that body, so standard_write() makes the same request of it. */
static bool split_batch(struct txn *txn, struct webhook *webhook)
{
    struct stored_value body;
    if (!tree_get(txn, &webhook_batches_tree, KEY(webhook->id), &body.json))
        return false;
    struct webhook_batch *batch = &webhook->batch;
    struct stored_value data = stored_member(body, "data"), gap = stored_member(data, "gap");
    date_parse(stored_escaped_text(stored_member(body, "timestamp")), &batch->staged_at);
    batch->gap.unreported = date_parse(stored_escaped_text(stored_member(gap, "at")), &batch->gap.at);
    batch->gap.events = stored_number(stored_member(gap, "events"));

    struct batch_list list = {0};
    for (struct stored_value items = stored_member(data, "items"), item; stored_next(&items, &item);) {
        struct batch_entry entry = {.hash = bytes_hash(item.json, 0)};
        bytes_to_number(stored_escaped_text(stored_member(item, "feed")), &entry.feed);
        event_log_read_cursor(txn, stored_escaped_text(stored_member(item, "cursor")), &entry.sequence,
                              &(struct error){0});
        batch_retain(txn, &entry, item.json);
        list.entries = arena_extend(txn_arena(txn), list.entries, list.count, sizeof entry);
        list.entries[list.count++] = entry;
    }
    record_put(txn, &batch_lists_tree, KEY(webhook->id), batch_list_layout, &list);
    tree_delete(txn, &webhook_batches_tree, KEY(webhook->id));
    return true;
}

/* Format 2 linked each copy to every other. Those links can be read as they are, until each points to one
 * original. */
static bool relink_next_copy(struct txn *txn, struct job *job)
{
    uint64_t second;
    if (!job_next_row(txn, job, &copies_tree, &second))
        return false;
    uint64_t first = key_number(key_bytes(&job->next_key), 0);
    if (first != second && copies_original(txn, second) == first)
        return true;
    tree_delete(txn, &copies_tree, KEY(first, second));
    struct copy copy;
    if (copy_get(txn, first, &copy) && copy_get(txn, second, &copy))
        copies_link(txn, first, second);
    return true;
}

const struct job_type relink_copies_job = {relink_next_copy};

/* Format 2 took an edited item off its feed's list when its `new` event was old enough to be pruned. The
 * job's argument is the last event that can be one of those. */
static bool relist_next_item(struct txn *txn, struct job *job)
{
    uint64_t sequence;
    struct item item;
    if (!job_next_row(txn, job, &event_log_tree, &sequence) || sequence > job->argument)
        return false;
    if (event_log_get_item(txn, sequence, &item) && sequence <= pruning_get(txn, item.feed).pruned)
        feed_index_relist(txn, item.feed, sequence);
    return true;
}

const struct job_type relist_items_job = {relist_next_item};

/* Format 2 compared a target's new items with those of each merged feed. Merging that feed again makes the
 * target inherit them instead. */
static bool settle_next_merge(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct feed feed;
    if (!job_next_row(txn, job, &feeds_merged_tree, &id))
        return false;
    if (feeds_get(txn, id, &feed) && !feed.handover) {
        windows_follow_merge(txn, &feed); /* one that was never listed had no window */
        feed.handover = HANDOVER_MERGING;
        feeds_reconcile(txn, &feed);
        handover_begin(txn, id);
        job->extra_steps += feed.activity.items;
    }
    return true;
}

const struct job_type settle_merges_job = {settle_next_merge};

/* Format 2 did not mark the items that a target had lent when a merge was undone. They are among those that
 * have a copy in a feed which is fetched again. */
static bool mark_next_lent(struct txn *txn, struct job *job)
{
    uint64_t original;
    if (!job_next_row(txn, job, &feed_copies_tree, &original))
        return false;
    struct audience readers = {.feed = key_number(key_bytes(&job->next_key), 0)};
    struct item item;
    for (uint64_t lender = 0; (lender = windows_next_feed(txn, readers, lender));)
        if (!windows_lead_to(txn, readers.feed, lender) &&
            event_log_get_item(txn, copies_in_feed(txn, original, lender), &item))
            handover_mark_lent(txn, item);
    return true;
}

const struct job_type mark_lent_job = {mark_next_lent};

/* Format 2 did not list a subscriber's subscriptions that wait for their first fetch. */
static bool list_next_tentative(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct subscription subscription;
    if (!job_next_row(txn, job, &subscriptions_tree, &id))
        return false;
    if (record_get(txn, &subscriptions_tree, KEY(id), subscription_layout, &subscription) &&
        subscription.tentative)
        tree_put(txn, &tentative_list_tree, KEY(subscriber_hash(subscription.subscriber), id),
                 KEY(subscription.feed));
    return true;
}

const struct job_type list_tentative_job = {list_next_tentative};

/* Format 2 had no indexes by owner. They are not left to a job, since a revocation must never miss a webhook.
 * It had no filter `minor` either, so its chats get the default. */
static void convert_webhooks(struct txn *txn, bool is_unindexed)
{
    for (struct webhook webhook = {0}; webhooks_next_or_registration(txn, webhook.id, &webhook);) {
        convert_filter(txn, &webhook);
        if (split_batch(txn, &webhook) || is_unindexed)
            batch_index(txn, webhook.id);
        if (is_unindexed && !webhook.registration.output) {
            owned_mark(txn, webhook_as_owned(&webhook), true);
            webhook.filter.skip_minor = format_of(&webhook)->chat.size != 0;
        }
        webhooks_put(txn, &webhook);
        arena_reset(txn_arena(txn)); /* it holds a copy of the batch */
    }
    txn_changed(txn, CHANGED_WEBHOOKS);
}

static void index_tokens_and_outputs(struct txn *txn)
{
    for (struct token token = {0}; tokens_next(txn, token.id, &token);)
        tokens_mark_bound(txn, &token, true);
    for (struct output output = {0}; outputs_next(txn, output.id, &output);)
        owned_mark(txn, output_as_owned(&output), true);
}

void migration_begin(struct txn *txn)
{
    struct totals *totals = txn_totals(txn);
    if (totals_are_migrated(totals))
        return;
    bool is_unindexed = totals->migrated_to < INDEXED_BY_OWNER;
    convert_webhooks(txn, is_unindexed);
    if (is_unindexed) {
        index_tokens_and_outputs(txn);
        jobs_add(txn, &relink_copies_job, NO_KEY, 0);
        jobs_queue(txn, &settle_merges_job, NO_KEY, 0);
        jobs_queue(txn, &mark_lent_job, NO_KEY, 0);
        jobs_add(txn, &relist_items_job, NO_KEY,
                 tree_count(txn, &retention_tree) ? totals->head : totals->pruned);
        jobs_add(txn, &list_tentative_job, NO_KEY, 0);
    }
    if (!totals->counts_bytes)
        jobs_add(txn, &count_bytes_job, NO_KEY, 0);
    totals->counts_bytes = true;
    totals->migrated_to = LAST_MIGRATION;
}

void migration_verify(struct verifier *verifier)
{
    const struct totals *totals = txn_totals(verifier->txn);
    bool *unfinished = verifier->unfinished, has_jobs = jobs_are_waiting(verifier->txn);
    bool is_unindexed = totals->migrated_to < INDEXED_BY_OWNER;
    unfinished[bound_tokens_tree.number] = unfinished[owned_tree.number] = is_unindexed;
    unfinished[batch_feeds_tree.number] = unfinished[batch_subscribers_tree.number] = is_unindexed;
    unfinished[tentative_list_tree.number] = is_unindexed || has_jobs;
    unfinished[activity_tree.number] = !totals->counts_bytes || has_jobs;
    unfinished[batch_lists_tree.number] = tree_count(verifier->txn, &webhook_batches_tree) > 0;
}
