#include "cli/client/version_spool.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* In the file, the article's id with its NUL and then its item follow this. */
struct header {
    uint64_t item_hash;
    void *owner;
    size_t id_size, item_size;
    bool is_deleted;
};

struct latest {
    uint64_t position, revision;
};

/* /tmp is often in memory. */
static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return string_is_empty(folder) ? "/var/tmp" : folder;
}

static bool fail(struct error *error)
{
    return error_set(error, ERROR_SYSTEM,
                     "cannot keep a copy of the lines in %s: %s; set TMPDIR to another folder",
                     temporary_folder(), strerror(errno));
}

static bool open_file(struct version_spool *spool, struct error *error)
{
    int file = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return fail(error);
    spool->file = memory_require(fdopen(file, "w+"));
    return true;
}

/* Files may overlap or come in any order, so the revision decides. Without one, the later line counts. */
static void note_version(struct version_spool *spool, uint64_t item_hash, uint64_t revision)
{
    struct latest *latest = table_get(&spool->latest, item_hash);
    if (!latest) {
        latest = ARENA_NEW(&spool->arena, struct latest, 1);
        table_put(&spool->latest, item_hash, latest);
    } else if (revision && revision < latest->revision) {
        return;
    }
    *latest = (struct latest){spool->count, revision};
}

bool version_spool_add(struct version_spool *spool, const char *feed, const struct export_article *article,
                       void *owner, struct error *error)
{
    if (!spool->file && !open_file(spool, error))
        return false;
    struct bytes name = *article->key  ? bytes_of(article->key)
                        : *article->id ? bytes_of(article->id)
                                       : article->item;
    struct header header = {bytes_hash(name, bytes_hash(bytes_of(feed), 0)), owner, strlen(article->id) + 1,
                            article->item.size, article->is_deleted};
    if (article->revision != 1 || article->is_deleted)
        note_version(spool, header.item_hash, article->revision);
    spool->count++;
    return (fwrite(&header, sizeof header, 1, spool->file) &&
            fwrite(article->id, header.id_size, 1, spool->file) &&
            fwrite(article->item.data, header.item_size, 1, spool->file)) ||
           fail(error);
}

static bool read_version(FILE *file, struct header *header, struct buffer *text, struct error *error)
{
    if (!fread(header, sizeof *header, 1, file))
        return fail(error);
    size_t size = header->id_size + header->item_size;
    return fread(buffer_reserve(text, size), size, 1, file) || fail(error);
}

bool version_spool_each_latest(struct version_spool *spool,
                               bool (*take)(void *context, void *owner, const struct export_article *article),
                               void *context, struct error *error)
{
    if (spool->file && fseek(spool->file, 0, SEEK_SET))
        return fail(error);
    struct buffer text = {0};
    bool done = true;
    for (uint64_t position = 0; done && position < spool->count; position++) {
        struct header header;
        done = read_version(spool->file, &header, &text, error);
        if (!done)
            break;
        const struct latest *latest = table_get(&spool->latest, header.item_hash);
        if (!latest || latest->position == position)
            done = take(context, header.owner,
                        &(struct export_article){.item = {text.data + header.id_size, header.item_size},
                                                 .id = text.data,
                                                 .is_deleted = header.is_deleted});
    }
    buffer_free(&text);
    return done;
}

void version_spool_free(struct version_spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    table_free(&spool->latest);
    arena_free(&spool->arena);
}
