/* POST /v1/feeds/{id}/items. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "catalog/feeds.h"
#include "items/reading.h"
#include "server/api/common.h"

struct item_import {
    uint64_t feed;
    size_t entries;
    const char *repairs;
};

static void on_imported(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    const struct item_import *import = request->state;
    request->error = outcome->error;
    if (request_refused(request))
        return;
    json_open_object(&request->out, NULL);
    json_put_number(&request->out, "added", (int64_t)outcome->number);
    json_put_number(&request->out, "existing", (int64_t)(import->entries - outcome->number));
    if (*import->repairs)
        json_put_string(&request->out, "repairs", import->repairs);
    json_close_object(&request->out);
    reply_json(request, 200);
}

static void submit_last_step(void *context, const struct ingest *last, const struct error *error)
{
    struct request *request = context;
    const struct item_import *import = request->state;
    if (last)
        REQUEST_SUBMIT(request, import_items, (&(struct import_items_command){import->feed, *last}),
                       on_imported, request);
    else
        reply_error(request, error);
}

static bool accept_document(struct reading *reading, const struct document *document,
                            const struct error *error)
{
    struct request *request = reading->context;
    struct item_import *import = request->state;
    if (document && (document->kind == DOCUMENT_FEED || document->kind == DOCUMENT_HFEED)) {
        import->entries = document->entry_count;
        import->repairs = arena_string(&request->arena, bytes_of(document->repairs));
        return true;
    }
    if (!document && error->code != ERROR_NOT_A_FEED)
        reply_error(request, error);
    else
        reply_problem(request, ERROR_NOT_A_FEED,
                      "the body is not RSS, Atom, JSON Feed or an h-feed; 'tidings import-items' reads the "
                      "exports of other readers");
    return false;
}

/* The readers of a merged feed read its target, which is also where the articles may be listed again. */
static void import_document(struct request *request)
{
    struct item_import *import = request->state = ARENA_NEW(&request->arena, struct item_import, 1);
    struct txn *txn = store_read(request->app->store);
    struct feed feed;
    const char *url = NULL;
    if (request_sees_feed(request, txn, parameter_id(request)) &&
        feeds_get(txn, parameter_id(request), &feed)) {
        url = arena_string(&request->arena, bytes_of(feed.url));
        import->feed = feeds_fetched_for(txn, feed.id);
    }
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (request_refused(request))
        return;
    read_into_feed(&(struct reading){
        .store = request->app->store,
        .owner = request_owner(request),
        .feed = import->feed,
        .via = VIA_IMPORT,
        .is_second_hand = true,
        .mode = READ_ALL,
        .source = {.body = request->body,
                   .url = url,
                   .content_type = request_header(request, "Content-Type"),
                   .expected = DOCUMENT_LINK,
                   .is_export = true,
                   .max_nesting = request->options->max_nesting},
        .accept = accept_document,
        .commit = submit_last_step,
        .context = request,
    });
}

void api_import_items(struct request *request)
{
    request_continue(request, POOL_BACKGROUND, import_document);
}
