#include "catalog/addresses.h"

#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/subscription_index.h"
#include "catalog/trees.h"

static struct bytes site_of(const char *url)
{
    struct bytes host = url_host(url);
    return bytes_start_with(host, BYTES("www.")) ? bytes_skip(host, strlen("www.")) : host;
}

static bool may_be_secret(const char *url)
{
    struct url_parts parts = url_split(bytes_of(url));
    return parts.query.size || url_path_has_token(parts.path);
}

/* Whether others may be given a feed in place of the address that it has moved to. They would see its
 * earlier items. Anyone can redirect a site of their own to any address, and a paid feed whose token has
 * expired may redirect to the free one. Such a feed instead merges into one that is made for the address. */
static bool may_be_shared(const struct feed *moved, const char *url)
{
    return bytes_equal(site_of(moved->url), site_of(url)) && !may_be_secret(moved->url);
}

static bool suits(struct txn *txn, const struct feed *feed, const char *url, const struct feed_seeker *seeker)
{
    if (feed->id == seeker->except || feed->merged_into || feed->private != (seeker->credentials != NULL))
        return false;
    bool is_own =
        seeker->subscriber && selection_has(txn, (struct selection){seeker->subscriber, 0}, feed->id);
    if (feed->private)
        return is_own && credentials_equal(&feed->credentials, seeker->credentials);
    return !string_equal(feed->url, url) &&
           (is_own || (feed_is_followed(feed) && may_be_shared(feed, url) && !feeds_find(txn, url)));
}

bool addresses_find_feed(struct txn *txn, const char *url, const struct feed_seeker *seeker,
                         struct feed *feed)
{
    uint64_t own = seeker->credentials ? 0 : feeds_find(txn, url);
    bool has_own = own && own != seeker->except && feeds_get(txn, own, feed);
    if (has_own && (feed->readers.subscriptions || feed->merged_into))
        return true;
    struct feed other;
    for (uint64_t id = 0; (id = feeds_next_with_url(txn, url, id)) && feeds_get(txn, id, &other);)
        if (suits(txn, &other, url, seeker)) {
            *feed = other;
            return true;
        }
    return has_own;
}

/* The job's rows are the feed's subscriptions, and its argument is the feed of its old address. */
static bool rehome_next_subscription(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct subscription subscription;
    struct feed former;
    if (!job_next_row(txn, job, &feed_subscriptions_tree, &id) || !feeds_get(txn, job->argument, &former))
        return false;
    if (record_get(txn, &subscriptions_tree, KEY(id), subscription_layout, &subscription) &&
        subscription.home == subscription.feed && string_equal(subscription.url, former.url)) {
        subscription.home = former.id;
        record_put(txn, &subscriptions_tree, KEY(id), subscription_layout, &subscription);
    }
    return true;
}

const struct job_type rehome_job = {rehome_next_subscription};

void addresses_adopt_move(struct txn *txn, struct feed *feed)
{
    struct feed former = feeds_create(txn, feed->url, false);
    former.merged_into = feed->id;
    feed->url = feed->poll.permanent_url;
    feed->poll.permanent_url = "";
    feeds_reconcile(txn, feed);
    feeds_reconcile(txn, &former);
    jobs_add(txn, &rehome_job, KEY(feed->id), former.id);
}
