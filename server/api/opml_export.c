/* GET /v1/opml. The subscriptions are first put in order, by folder. Then the list is streamed, each piece
 * from a snapshot of its own. */
#include "server/api/handlers.h"

#include "base/table.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "parser/opml.h"
#include "server/api/common.h"

#include <stdlib.h>

enum {
    PIECE_SIZE = 32 * 1024,
};

struct place {
    uint64_t group; /* the id of its folder's first subscription, or its own if it has no folder */
    uint64_t id;
};

struct listing {
    struct place *places;
    size_t count, next;
    const char *folder; /* the one that is open, or "" */
};

static const char *folder_of(const struct subscription *subscription)
{
    return subscription->tag_count ? subscription->tags[0] : "";
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : (a->id > b->id) - (a->id < b->id);
}

static void put_in_order(struct listing *listing, struct arena *arena, struct txn *txn,
                         const char *subscriber)
{
    struct table groups = {0};
    for (struct subscription each = {0}; subscriptions_next(txn, subscriber, each.id, &each);) {
        uint64_t key = bytes_hash(bytes_of(folder_of(&each)), 0), *group = table_get(&groups, key);
        if (!group && each.tag_count) {
            group = ARENA_NEW(arena, uint64_t, 1);
            *group = each.id;
            table_put(&groups, key, group);
        }
        listing->places = arena_extend(arena, listing->places, listing->count, sizeof *listing->places);
        listing->places[listing->count++] = (struct place){group ? *group : each.id, each.id};
        arena_reset(txn_arena(txn));
    }
    table_free(&groups);
    if (listing->count)
        qsort(listing->places, listing->count, sizeof *listing->places, compare_places);
}

/* Other readers need the feed itself, where it is today. The subscription's URL may be a page, or have moved.
 */
static const char *present_url(struct txn *txn, const struct subscription *subscription)
{
    struct feed feed;
    if (!feeds_get(txn, subscription->feed, &feed))
        return subscription->url;
    return *feed.poll.permanent_url ? feed.poll.permanent_url : feed.url;
}

static void write_outline(struct buffer *out, struct txn *txn, const struct subscription *subscription)
{
    const char *feed_title = feed_metadata_get(txn, subscription->feed).fields[FEED_TITLE];
    struct opml_outline outline = {
        .url = present_url(txn, subscription),
        .title = subscription->title,
        .tags = subscription->tags,
        .tag_count = subscription->tag_count,
        .boost = subscription->boost,
        .label = *feed_title ? feed_title : NULL,
    };
    opml_write_outline(out, &outline);
}

static enum stream_step produce(struct request *request)
{
    struct listing *listing = request->state;
    struct txn *txn = store_read(request->app->store);
    while (listing->next < listing->count && request->out.size < PIECE_SIZE) {
        struct subscription each;
        if (!subscriptions_get(txn, listing->places[listing->next++].id, &each))
            continue;
        opml_write_folder(&request->out, listing->folder, folder_of(&each));
        if (!string_equal(listing->folder, folder_of(&each)))
            listing->folder = arena_string(&request->arena, bytes_of(folder_of(&each)));
        write_outline(&request->out, txn, &each);
    }
    enum stream_step step = listing->next < listing->count ? STREAM_MORE : STREAM_END;
    if (step == STREAM_END) {
        opml_write_folder(&request->out, listing->folder, "");
        opml_write_end(&request->out);
    }
    if (!txn_is_sound(txn, &request->error))
        step = STREAM_FAIL;
    txn_end(txn);
    return step;
}

void api_export_opml(struct request *request)
{
    static const struct stream_type type = {"text/x-opml; charset=utf-8", produce, NULL};
    const char *subscriber = request_subscriber(request, argument_text(request, "subscriber", MAX_NAME));
    if (request_refused(request))
        return;
    struct listing *listing = request->state = ARENA_NEW(&request->arena, struct listing, 1);
    listing->folder = "";
    subscriber = subscriber ? subscriber : DEFAULT_SUBSCRIBER;
    struct txn *txn = store_read(request->app->store);
    put_in_order(listing, &request->arena, txn, subscriber);
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (request_refused(request))
        return;
    opml_write_start(&request->out, arena_format(&request->arena, "Subscriptions of %s", subscriber));
    reply_header(request, "Content-Disposition", "attachment; filename=\"subscriptions.opml\"");
    reply_stream(request, &type, 0);
}
