#include "catalog/feed_metadata.h"

#include "catalog/totals.h"
#include "catalog/trees.h"

void feed_metadata_layout(struct codec *codec, void *value)
{
    struct feed_metadata *metadata = value;
    for (size_t i = 0; i < FEED_FIELDS; i++)
        codec_string(codec, &metadata->fields[i]);
}

/* Format 1 kept these two at the start of the feed's record. There may be a million feeds, too many to
 * convert before the store is served, so each is read where it lies until it is next written. */
static void format_1_layout(struct codec *codec, void *value)
{
    struct feed_metadata *metadata = value;
    *metadata = metadata_empty();
    codec_u64(codec, &(uint64_t){0});
    codec_string(codec, &(const char *){""});
    codec_string(codec, &metadata->fields[FEED_TITLE]);
    codec_string(codec, &metadata->fields[FEED_HOME_PAGE_URL]);
}

struct feed_metadata feed_metadata_get(struct txn *txn, uint64_t feed)
{
    struct feed_metadata metadata;
    bool found = record_get(txn, &feed_metadata_tree, KEY(feed), feed_metadata_layout, &metadata) ||
                 record_get(txn, &feeds_tree, KEY(feed), format_1_layout, &metadata);
    return found ? metadata : metadata_empty();
}

void feed_metadata_put(struct txn *txn, uint64_t feed, struct feed_metadata metadata, bool cut_short)
{
    struct feed_metadata stored = cut_short ? feed_metadata_get(txn, feed) : metadata_empty();
    for (size_t i = 0; i < FEED_FIELDS; i++)
        if (!*metadata.fields[i])
            metadata.fields[i] = stored.fields[i];
    txn_totals(txn)->metadata_changes +=
        record_update(txn, &feed_metadata_tree, KEY(feed), feed_metadata_layout, &metadata);
}

void feed_metadata_migrate(struct txn *txn, uint64_t feed, struct bytes record)
{
    struct feed_metadata old;
    if (record_decode(txn, record, format_1_layout, &old) &&
        (*old.fields[FEED_TITLE] || *old.fields[FEED_HOME_PAGE_URL]) &&
        !tree_get(txn, &feed_metadata_tree, KEY(feed), NULL))
        record_put(txn, &feed_metadata_tree, KEY(feed), feed_metadata_layout, &old);
}
