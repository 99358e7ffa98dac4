/* The command import-items. An export mixes its feeds, so each feed's articles gather in a batch, which goes
 * to the server as one JSON Feed. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "cli/client/destination.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/client/version_spool.h"
#include "cli/common/terminal.h"
#include "parser/export/splitter.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define DOCUMENT_START "{\"version\":\"https://jsonfeed.org/version/1.1\",\"items\":["
#define REDRAW_PAUSE (SECOND / 10)

enum {
    READ_SIZE = 64 << 10,
    BATCH_ARTICLES = 1000,
    BATCH_BYTES = 2 << 20,
    ALL_BATCHES_BYTES = 16 << 20,
    ATTEMPTS = 30, /* a second apart, while the server answers 503 */
    FAULTS_SHOWN = 10,
    BAR_WIDTH = 30,
};

struct batch {
    struct destination destination;
    struct buffer document;
    struct table ids; /* of the articles in it */
    size_t count;     /* of those; without a feed, of all that were left out */
    struct batch *next;
};

struct import {
    struct remote *remote;
    const char *only_feed; /* the id of --feed, or NULL */
    struct table by_name;
    struct batch *batches, **last_batch;
    size_t waiting_bytes;
    struct arena article_arena;
    struct version_spool versions;
    uint64_t articles, added, existing, deleted, unreadable, expected;

    const char *file;
    bool shows_progress;
    uint64_t bytes_read, size; /* of all files; the size is 0 if one is a pipe */
    int64_t drawn_at;
};

static void clear_progress(const struct import *import)
{
    if (import->shows_progress)
        fputs("\r\33[K", stderr);
}

static void draw_progress(struct import *import)
{
    if (!import->shows_progress || (import->drawn_at && clock_steady() - import->drawn_at < REDRAW_PAUSE))
        return;
    import->drawn_at = clock_steady();
    clear_progress(import);
    if (import->size) {
        uint64_t percent = LESSER(100 * import->bytes_read / import->size, 100);
        char bar[BAR_WIDTH + 1] = {0};
        memset(bar, '#', percent * BAR_WIDTH / 100);
        fprintf(stderr, "[%-*s] %3" PRIu64 "%%  ", BAR_WIDTH, bar, percent);
    }
    fprintf(stderr, "%" PRIu64 " read, %" PRIu64 " added", import->articles, import->added);
}

/* The server adds only what it lacks, so a request may be sent again. */
static json_t *post_patiently(struct remote *remote, const struct remote_request *request)
{
    json_t *reply;
    for (int attempt = 1; !(reply = remote_call(remote, request)); attempt++) {
        if (remote->status != 503 || attempt == ATTEMPTS)
            break;
        remote->invocation->error.code = ERROR_NONE;
        sleep(1);
    }
    return reply;
}

static void empty_batch(struct batch *batch)
{
    buffer_free(&batch->document);
    table_free(&batch->ids);
    *batch = (struct batch){batch->destination, .next = batch->next};
}

static bool send_batch(struct import *import, struct batch *batch)
{
    if (!batch->document.size)
        return true;
    struct buffer target = {0};
    buffer_format(&target, "/v1/feeds/%s/items", batch->destination.feed);
    import->waiting_bytes -= batch->document.size;
    buffer_add(&batch->document, BYTES("]}"));
    json_t *reply =
        post_patiently(import->remote, &(struct remote_request){"POST", buffer_string(&target),
                                                                "application/feed+json; charset=utf-8",
                                                                .body = buffer_bytes(&batch->document)});
    buffer_free(&target);
    if (!reply)
        return false;
    uint64_t added = (uint64_t)reply_number(reply, "added");
    import->added += added;
    import->existing += batch->count - added;
    json_decref(reply);
    empty_batch(batch);
    draw_progress(import);
    return true;
}

static bool send_all(struct import *import)
{
    for (struct batch *batch = import->batches; batch; batch = batch->next)
        if (!send_batch(import, batch))
            return false;
    return true;
}

/* NULL for a failure. */
static struct batch *batch_for(struct import *import, const struct export_article *article)
{
    uint64_t name = *article->feed_url ? bytes_hash(bytes_of(article->feed_url), 0)
                                       : bytes_hash(bytes_of(article->feed_title),
                                                    bytes_hash(bytes_of(article->feed_id), 0));
    name = import->only_feed ? 0 : name;
    struct batch *batch = table_get(&import->by_name, name);
    if (batch)
        return batch;
    batch = ARENA_NEW(&import->remote->invocation->arena, struct batch, 1);
    batch->destination.feed = import->only_feed;
    if (!import->only_feed && !destination_find(import->remote, article, &batch->destination))
        return NULL;
    table_put(&import->by_name, name, batch);
    *import->last_batch = batch;
    import->last_batch = &batch->next;
    return batch;
}

static bool add_article(struct import *import, struct batch *batch, const struct export_article *article)
{
    /* Pages and files overlap. A document that had an article twice would make two items of it. */
    uint64_t id = bytes_hash(bytes_of(article->id), 0);
    if (*article->id && table_get(&batch->ids, id)) {
        import->existing++;
        return true;
    }
    table_put(&batch->ids, id, batch);

    size_t before = batch->document.size;
    buffer_add_string(&batch->document, batch->count++ ? "," : DOCUMENT_START);
    buffer_add(&batch->document, article->item);
    import->waiting_bytes += batch->document.size - before;
    if (batch->count == BATCH_ARTICLES || batch->document.size >= BATCH_BYTES)
        return send_batch(import, batch);
    return import->waiting_bytes < ALL_BATCHES_BYTES || send_all(import);
}

static bool take_article(void *context, void *owner, const struct export_article *article)
{
    struct import *import = context;
    struct batch *batch = owner;
    if (article->is_deleted)
        import->deleted++;
    else if (batch->destination.feed)
        return add_article(import, batch, article);
    else
        batch->count++;
    return true;
}

/* The text itself is never shown, since it may hold a password. */
static void skip_text(void *context, const char *reason, uint64_t line)
{
    struct import *import = context;
    if (import->unreadable++ >= FAULTS_SHOWN)
        return;
    clear_progress(import);
    terminal_line(stderr, "%s, line %" PRIu64 ": %s", import->file, line, reason);
}

static bool take_text(void *context, struct bytes text, uint64_t line)
{
    struct import *import = context;
    struct export_article article;
    arena_reset(&import->article_arena);
    enum export_outcome outcome = export_article_read(&import->article_arena, text, &article);
    if (outcome == EXPORT_DAMAGED)
        skip_text(import, "this is not valid JSON", line);
    else if (outcome == EXPORT_OTHER)
        skip_text(import, "this is no article of Miniflux, FreshRSS, Google Reader or tidings", line);
    if (outcome != EXPORT_ARTICLE)
        return true;
    import->articles++;
    struct batch *batch = batch_for(import, &article);
    if (!batch)
        return false;
    if (!article.is_version)
        return take_article(import, batch, &article);
    const struct destination *destination = &batch->destination;
    return version_spool_add(&import->versions, destination->feed ? destination->feed : destination->name,
                             &article, batch, &import->remote->invocation->error);
}

static bool read_stream(struct import *import, FILE *stream)
{
    struct export_splitter splitter = {take_text, skip_text, .context = import};
    struct error fault = {0};
    char piece[READ_SIZE];
    uint64_t before = import->articles + import->unreadable, start = import->bytes_read;
    bool done = true;
    while (done && !feof(stream) && !ferror(stream)) {
        size_t size = fread(piece, 1, sizeof piece, stream);
        if (ferror(stream))
            error_set(&fault, ERROR_SYSTEM, "%s", strerror(errno));
        import->bytes_read += size;
        draw_progress(import);
        done = export_split(&splitter, (struct bytes){piece, size}, &fault);
    }
    if (done && !fault.code) {
        export_split_end(&splitter);
        if (!splitter.has_list && import->articles + import->unreadable == before)
            skip_text(import,
                      import->bytes_read == start ? "the file is empty"
                                                  : "there is no article in it; 'tidings import' reads OPML",
                      1);
    }
    import->expected = GREATER(import->expected, splitter.total);
    export_splitter_free(&splitter);
    return fault.code ? remote_fail(import->remote, "cannot read %s: %s", import->file, fault.detail) : done;
}

static bool read_file(struct import *import, const char *path)
{
    bool is_stdin = string_equal(path, "-");
    import->file = is_stdin ? "standard input" : path;
    if (is_stdin)
        return read_stream(import, stdin);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return remote_fail(import->remote, "cannot read %s: %s", path, strerror(errno));
    bool done = read_stream(import, stream);
    fclose(stream);
    return done;
}

static uint64_t size_of_files(const struct invocation *invocation)
{
    uint64_t size = 0;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *path = invocation->operands[i];
        struct stat file;
        if ((string_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) ||
            !S_ISREG(file.st_mode))
            return 0;
        size += (uint64_t)file.st_size;
    }
    return size;
}

/* Returns whether every article that has a followed feed is in it. */
static bool report(const struct import *import)
{
    struct remote *remote = import->remote;
    json_t *feeds = json_array();
    size_t left_out = 0;
    bool is_ambiguous = false;
    for (const struct batch *batch = import->batches; batch; batch = batch->next) {
        const struct destination *destination = &batch->destination;
        if (destination->feed || !batch->count)
            continue;
        left_out += batch->count;
        is_ambiguous |= destination->is_ambiguous;
        json_array_append_new(feeds, json_pack("{s:s, s:I, s:s}", "feed", destination->name, "articles",
                                               (json_int_t)batch->count, "reason",
                                               destination->is_ambiguous ? "ambiguous" : "not_followed"));
        if (!remote->json)
            terminal_line(stdout, "%s: %s (%zu article%s)",
                          destination->is_ambiguous ? "Ambiguous" : "Not followed", destination->name,
                          batch->count, batch->count == 1 ? "" : "s");
    }
    json_t *outcome = json_pack("{s:I, s:I, s:I, s:I, s:o}", "added", (json_int_t)import->added, "existing",
                                (json_int_t)import->existing, "deleted", (json_int_t)import->deleted,
                                "unreadable", (json_int_t)import->unreadable, "left_out", feeds);
    if (!remote->json && import->deleted)
        printf("Not imported: %" PRIu64 " deleted article%s\n", import->deleted,
               import->deleted == 1 ? "" : "s");
    if (remote->json)
        reply_print(outcome);
    else
        printf("%" PRIu64 " added, %" PRIu64 " existing, %" PRIu64 " left out.\n", import->added,
               import->existing, left_out + import->deleted);
    json_decref(outcome);
    fflush(stdout);
    if (import->expected > import->articles + import->unreadable)
        fprintf(stderr,
                "Miniflux has %" PRIu64 " articles, and only %" PRIu64
                " are here. Ask it for the rest with offset.\n",
                import->expected, import->articles);
    if (is_ambiguous)
        return remote_fail(remote, "several feeds fit some articles; choose with --subscriber or --feed");
    return !import->unreadable || remote_fail(remote, "part of the export could not be read");
}

static bool import_items(struct remote *remote)
{
    struct invocation *invocation = remote->invocation;
    struct import import = {remote, .shows_progress = isatty(STDERR_FILENO),
                            .size = size_of_files(invocation)};
    import.last_batch = &import.batches;
    if (invocation_flag(invocation, "feed")) {
        json_t *feed = resolve_feed(remote, invocation_flag(invocation, "feed"));
        if (!feed)
            return false;
        import.only_feed = arena_string(&invocation->arena, bytes_of(reply_text(feed, "id")));
        json_decref(feed);
    }
    bool done = true;
    for (size_t i = 0; done && i < invocation->operand_count; i++)
        done = read_file(&import, invocation->operands[i]);
    done = done && version_spool_each_latest(&import.versions, take_article, &import, &invocation->error) &&
           send_all(&import);
    clear_progress(&import);
    if (!done && import.added)
        fprintf(stderr, "%" PRIu64 " articles were added. Run the command again for the rest.\n",
                import.added);
    done = done && report(&import);

    for (struct batch *batch = import.batches; batch; batch = batch->next)
        empty_batch(batch);
    table_free(&import.by_name);
    version_spool_free(&import.versions);
    arena_free(&import.article_arena);
    return done;
}

static const struct flag import_items_flags[] = {
    {"subscriber", "NAME", "Import only into this subscriber's feeds."},
    {"feed", "URL|ID", "Import every article into this feed, whichever the export names."},
    {0},
};

const struct subcommand item_import_command = {
    .name = "import-items",
    .operands = "FILE|-...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Import the articles that another reader has exported",
    .description = "Reads Miniflux's /v1/entries, the JSON export of FreshRSS, Google Reader or Inoreader, "
                   "or tidings's own "
                   "JSON lines, and stores each article that its feed lacks, as backfill. It names the feeds "
                   "that are not "
                   "followed, and leaves their articles out. It changes no stored item, so it can be run "
                   "again. It needs "
                   "an admin token.",
    .examples = "tidings import-items entries.json\n"
                "zcat items.jsonl.gz | tidings import-items - --subscriber ada",
    .flags = {import_items_flags},
    .run_remotely = import_items,
};
