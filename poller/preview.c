#include "poller/preview.h"

#include "base/json.h"
#include "base/memory.h"
#include "poller/fetch.h"

#include <stdlib.h>

enum {
    PREVIEW_ITEMS = 5,
};

/* The fetch and the caller both hold it, and whichever lets go last frees it. */
struct preview {
    struct poller *poller;
    void (*on_end)(void *context);
    void *context;
    uint64_t owner;
    atomic_bool closed; /* set under the poller's lock, like `ended` */
    bool ended;

    /* These belong to the fetch until it has ended. */
    struct buffer feeds;                     /* the elements of a JSON array */
    uint64_t listed[DISCOVERY_MAX_REQUESTS]; /* hashes of the addresses that served them */
    size_t count;
    struct error error;
    bool reached_site;
};

static void preview_free(struct preview *preview)
{
    buffer_free(&preview->feeds);
    free(preview);
}

struct preview *preview_start(struct poller *poller, const struct preview_request *request,
                              struct error *error)
{
    pthread_mutex_lock(&poller->lock);
    bool has_room = shares_have_room(&poller->previews, request->owner);
    if (has_room)
        shares_take(&poller->previews, request->owner);
    pthread_mutex_unlock(&poller->lock);
    if (!has_room) {
        error_set(error, ERROR_OVERLOADED, "too many searches for feeds are running already; try again");
        return NULL;
    }
    struct preview *preview = memory_zeroed(sizeof *preview);
    *preview = (struct preview){poller, request->ended, request->context, .owner = request->owner};
    struct feed feed = {.url = request->url,
                        .private = credentials_are_set(&request->credentials),
                        .credentials = request->credentials,
                        .poll = {.asked = 1, .scheme_guessed = request->scheme_guessed}};
    fetch_start_preview(poller, &feed, preview);
    return preview;
}

/* Some feeds list their oldest entry first. Entries of one date, or of none, keep their order. */
static size_t pick_newest(const struct document *document, const struct entry *newest[PREVIEW_ITEMS + 1])
{
    size_t count = 0;
    for (size_t i = 0; i < document->entry_count; i++) {
        size_t at = count;
        for (; at && newest[at - 1]->published < document->entries[i].published; at--)
            newest[at] = newest[at - 1];
        newest[at] = &document->entries[i];
        count = LESSER(count + 1, PREVIEW_ITEMS);
    }
    return count;
}

void preview_add(struct preview *preview, const char *url, const char *served_by,
                 const struct document *document)
{
    uint64_t hash = bytes_hash(bytes_of(served_by), 0);
    for (size_t i = 0; i < preview->count; i++)
        if (preview->listed[i] == hash)
            return;
    preview->listed[preview->count++] = hash;

    struct arena arena = {0};
    struct feed_metadata metadata = metadata_within_limits(&arena, &document->metadata);
    const struct entry *newest[PREVIEW_ITEMS + 1];
    struct buffer *out = &preview->feeds;
    json_open_object(out, NULL);
    json_put_string(out, "url", url);
    metadata_write_json(out, &metadata, METADATA_WITH_NULLS);
    json_put_optional(out, "hub", document->hub_count ? document->hubs[0] : NULL);
    json_open_array(out, "items");
    for (size_t i = 0, count = pick_newest(document, newest); i < count; i++)
        document_write_entry(out, newest[i], false);
    json_close_array(out);
    json_close_object(out);
    arena_free(&arena);
}

bool preview_is_closed(const struct preview *preview)
{
    return preview->closed;
}

void preview_end(struct preview *preview, const struct error *error, bool reached_site)
{
    struct poller *poller = preview->poller;
    preview->error = *error;
    preview->reached_site = reached_site;
    pthread_mutex_lock(&poller->lock);
    shares_return(&poller->previews, preview->owner);
    preview->ended = true;
    if (preview->closed)
        preview_free(preview);
    else
        preview->on_end(preview->context);
    pthread_cond_signal(&poller->work_ended);
    pthread_mutex_unlock(&poller->lock);
}

static bool write_result(const struct preview *preview, struct buffer *out, struct error *error)
{
    if (!preview->count && !preview->reached_site) {
        /* As for someone who subscribes, a host's pause is a fetch that failed. */
        enum error_code code = preview->error.code;
        return error_set(error, code == ERROR_TOLD_TO_WAIT ? ERROR_FETCH_FAILED : code, "%s",
                         preview->error.detail);
    }
    json_open_object(out, NULL);
    json_open_array(out, "feeds");
    buffer_add(out, buffer_bytes(&preview->feeds));
    json_close_array(out);
    json_put_optional(out, "detail", preview->count ? NULL : preview->error.detail);
    json_close_object(out);
    return true;
}

bool preview_close(struct preview *preview, struct buffer *out, struct error *error)
{
    struct poller *poller = preview->poller;
    pthread_mutex_lock(&poller->lock);
    bool ended = preview->ended;
    preview->closed = true;
    pthread_mutex_unlock(&poller->lock);
    if (!ended)
        return error_set(error, ERROR_OVERLOADED,
                         "the search for feeds did not end in time; try again later");
    bool written = write_result(preview, out, error);
    preview_free(preview);
    return written;
}
