/* GET /v1/opml. The list is streamed, each piece from a snapshot of its own. */
#include "server/api/handlers.h"

#include "catalog/feed_metadata.h"
#include "catalog/subscriptions.h"
#include "parser/opml.h"
#include "server/api/common.h"

enum {
    PIECE_SIZE = 32 * 1024,
};

struct listing {
    const char *subscriber;
    uint64_t last;
};

static void write_outline(struct buffer *out, struct txn *txn, const struct subscription *subscription)
{
    const char *feed_title = feed_metadata_get(txn, subscription->feed).fields[FEED_TITLE];
    struct opml_outline outline = {
        .url = subscription->url,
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
    enum stream_step step = STREAM_MORE;
    while (step == STREAM_MORE && request->out.size < PIECE_SIZE) {
        struct subscription each;
        if (subscriptions_next(txn, listing->subscriber, listing->last, &each)) {
            write_outline(&request->out, txn, &each);
            listing->last = each.id;
        } else {
            opml_write_end(&request->out);
            step = STREAM_END;
        }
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
    listing->subscriber = subscriber ? subscriber : DEFAULT_SUBSCRIBER;
    opml_write_start(&request->out,
                     arena_format(&request->arena, "Subscriptions of %s", listing->subscriber));
    reply_header(request, "Content-Disposition", "attachment; filename=\"subscriptions.opml\"");
    reply_stream(request, &type, 0);
}
