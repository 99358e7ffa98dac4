#include "catalog/subscription_index.h"

#include "base/crypto.h"
#include "catalog/feed_events.h"
#include "catalog/feeds.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

static struct key url_key(const struct subscription *subscription)
{
    struct buffer text = {0};
    buffer_format(&text, "%s%c%s%c", subscription->subscriber, 0, subscription->url, 0);
    if (subscription->private)
        buffer_format(&text, "@%s", subscription->account);
    struct digest digest = crypto_sha256(buffer_bytes(&text));
    buffer_free(&text);
    struct key key = {0};
    key_add(&key, KEY(digest_word(&digest, 0), digest_word(&digest, 1)));
    return key;
}

uint64_t subscription_find(struct txn *txn, const struct subscription *subscription)
{
    struct key key = url_key(subscription);
    return tree_number(txn, &subscription_urls_tree, key_bytes(&key));
}

bool subscription_load(struct txn *txn, uint64_t id, struct subscription *subscription, struct feed *feed)
{
    if (!record_get(txn, &subscriptions_tree, KEY(id), subscription_layout, subscription))
        return false;
    if (feeds_get(txn, subscription->feed, feed))
        return true;
    txn_fail(txn, "a subscription's feed");
    return false;
}

static uint64_t flags_of(const struct subscription *subscription)
{
    return READER_PRESENT | (subscription->tentative ? 0 : READER_CONFIRMED) |
           (subscription->boost ? READER_BOOSTING : 0);
}

/* The one list of a subscription's index rows: for writing, deleting and checking them. */
static void visit_rows(const struct subscription *subscription, row_visitor *visit, void *context)
{
    uint64_t id = subscription->id, feed = subscription->feed,
             who = subscriber_hash(subscription->subscriber);
    struct key by_url = url_key(subscription);
    visit(context, &subscription_urls_tree, key_bytes(&by_url), KEY(id));
    visit(context, &feed_subscriptions_tree, KEY(feed, who, id), KEY(flags_of(subscription)));
    visit(context, subscription->tentative ? &tentative_list_tree : &subscriber_list_tree, KEY(who, id),
          KEY(feed));
    if (subscription->tentative)
        return;
    for (size_t i = 0; i < subscription->tag_count; i++)
        visit(context, &tags_tree, KEY(tag_hash(subscription->tags[i]), feed, who, id), NO_KEY);
    for (size_t w = 0; w < subscription->window_count; w++) {
        struct window window = subscription->windows[w];
        window_visit_rows((struct audience){.subscriber = who}, id, window, visit, context);
        for (size_t i = 0; i < subscription->tag_count; i++) {
            uint64_t tag = tag_hash(subscription->tags[i]);
            window_visit_rows((struct audience){.tag = tag}, id, window, visit, context);
            window_visit_rows((struct audience){.subscriber = who, .tag = tag}, id, window, visit, context);
        }
    }
}

static void count_reader(struct feed_readers *readers, uint64_t flags, bool present)
{
    uint64_t step = !(flags & READER_ACTIVE) ? 0 : present ? 1 : UINT64_MAX;
    readers->active += step;
    readers->pro += flags & READER_PRO ? step : 0;
    readers->boosting += flags & READER_BOOSTING ? step : 0;
}

static uint64_t subscription_flags(struct txn *txn, uint64_t feed, uint64_t who)
{
    uint64_t flags = 0;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(feed, who)); scan_next(&scan);)
        flags |= key_number(scan.row.value, 0);
    return flags;
}

void readers_recount(struct txn *txn, struct feed *feed, const char *name)
{
    uint64_t who = subscriber_hash(name);
    uint64_t before = tree_number(txn, &readers_tree, KEY(feed->id, who));
    uint64_t flags = subscription_flags(txn, feed->id, who);
    struct subscriber subscriber = {.tier = TIER_FREE, .active = true};
    record_get(txn, &subscribers_tree, KEY(who), subscriber_layout, &subscriber);
    if (flags)
        flags |= (subscriber.active ? READER_ACTIVE : 0) | (subscriber.tier != TIER_FREE ? READER_PRO : 0);
    if (flags == before)
        return;
    count_reader(&feed->readers, before, false);
    count_reader(&feed->readers, flags, true);
    tree_set(txn, &readers_tree, KEY(feed->id, who), KEY(flags), flags != 0);
}

void subscription_attach(struct txn *txn, struct feed *feed, struct subscription *subscription)
{
    subscription->feed = feed->id;
    record_put(txn, &subscriptions_tree, KEY(subscription->id), subscription_layout, subscription);
    visit_rows(subscription, row_put, txn);
    feed->readers.subscriptions++;
    feed->readers.tentative += subscription->tentative;
    feed->listed |= !subscription->tentative;

    subscribers_count(txn, subscription, true);
    readers_recount(txn, feed, subscription->subscriber);
}

void subscription_detach(struct txn *txn, struct feed *feed, const struct subscription *subscription)
{
    tree_delete(txn, &subscriptions_tree, KEY(subscription->id));
    visit_rows(subscription, row_delete, txn);
    feed->readers.subscriptions--;
    feed->readers.tentative -= subscription->tentative;
    subscribers_count(txn, subscription, false);
    readers_recount(txn, feed, subscription->subscriber);
}

void subscription_end(struct txn *txn, struct feed *feed, const struct subscription *subscription)
{
    uint64_t who = subscriber_hash(subscription->subscriber);
    subscription_detach(txn, feed, subscription);
    feed_events_note_subscription(txn, FEED_UNSUBSCRIBED, subscription);
    tree_mark(txn, &former_feeds_tree, KEY(who, subscription->feed), true);
    tree_mark(txn, &former_feeds_tree, KEY(who, subscription->home), true);
    for (size_t i = 0; i < subscription->window_count; i++)
        tree_mark(txn, &former_feeds_tree, KEY(who, subscription->windows[i].feed), true);
}

struct checked {
    struct verifier *verifier;
    uint64_t id;
};

static void check_row(void *context, const struct tree *tree, struct bytes key, struct bytes value)
{
    const struct checked *checked = context;
    struct bytes stored;
    verify_row(checked->verifier, tree, key, "subscription", checked->id);
    if (tree_get(checked->verifier->txn, tree, key, &stored) && !bytes_equal(stored, value))
        verify_fault(checked->verifier, "an index disagrees with subscription %" PRIu64, checked->id);
}

static void verify_readers(struct verifier *verifier, const struct feed *feed)
{
    const uint64_t own_flags = READER_PRESENT | READER_CONFIRMED | READER_BOOSTING;
    struct txn *txn = verifier->txn;
    struct feed_readers counted = {0};
    uint64_t last = 0;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(feed->id)); scan_next(&scan);) {
        counted.subscriptions++;
        counted.tentative += !(key_number(scan.row.value, 0) & READER_CONFIRMED);
        uint64_t who = key_number(scan.row.key, 1);
        if (who == last)
            continue;
        last = who;
        uint64_t flags = tree_number(txn, &readers_tree, KEY(feed->id, who));
        verify_row(verifier, &readers_tree, KEY(feed->id, who), "a reader of feed", feed->id);
        if ((flags & own_flags) != subscription_flags(txn, feed->id, who))
            verify_fault(verifier, "a reader of feed %" PRIu64 " disagrees with its subscriptions", feed->id);
        count_reader(&counted, flags, true);
    }
    if (memcmp(&counted, &feed->readers, sizeof counted) != 0)
        verify_fault(verifier, "feed %" PRIu64 " miscounts its readers", feed->id);
}

void subscriptions_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    struct subscription subscription;
    for (struct scan scan = scan_of(txn, &subscriptions_tree, NO_KEY);
         verify_next(&scan) && record_decode(txn, scan.row.value, subscription_layout, &subscription);) {
        visit_rows(&subscription, check_row, &(struct checked){verifier, subscription.id});
        if (!tree_get(txn, &feeds_tree, KEY(subscription.feed), NULL))
            verify_fault(verifier, "the feed of subscription %" PRIu64 " does not exist", subscription.id);
    }
    struct feed feed;
    for (struct scan scan = scan_of(txn, &feeds_tree, NO_KEY);
         verify_next(&scan) && record_decode(txn, scan.row.value, feed_layout, &feed);)
        verify_readers(verifier, &feed);
    VERIFY_NO_STRAYS(verifier, &subscription_urls_tree, &subscriber_list_tree, &tentative_list_tree,
                     &feed_subscriptions_tree, &readers_tree, &tags_tree);
}
