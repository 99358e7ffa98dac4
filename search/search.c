#include "items/rewrites.h"
#include "search/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "search/index/compaction.h"
#include "search/match.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum {
    EVENTS_PER_SNAPSHOT = 256,
    /* Between rounds, so that a busy log wakes the thread once for many commits. */
    PAUSE_NS = 10 * 1000 * 1000,
    RETRY = 2 * SECOND,
    LOOK_FOR_PRUNING = MINUTE,
};

static void set_indexed(struct search *search, uint64_t indexed)
{
    pthread_mutex_lock(&search->lock);
    memtable_free(&search->memtable);
    search->indexed = indexed;
    pthread_mutex_unlock(&search->lock);
}

/* Goes on where the file ends, if it was built from this log: a restored store may have another past. */
static int resume(struct search *search)
{
    struct index_txn index_txn;
    index_txn_begin(&index_txn, &search->index_file, false);
    struct txn *txn = store_read(search->store);
    struct error error;
    uint64_t position;
    if (!index_txn.failure &&
        !event_log_read_cursor(txn, bytes_of(index_txn.manifest.log_cursor), &position, &error))
        index_txn.failure = error.code == ERROR_UNAVAILABLE ? EIO : MDB_INCOMPATIBLE;
    txn_end(txn);
    set_indexed(search, index_txn.failure ? 0 : index_txn.manifest.indexed);
    return index_txn_end(&index_txn);
}

static uint64_t store_generation(struct store *store)
{
    struct txn *txn = store_read(store);
    uint64_t generation = txn_generation(txn);
    txn_end(txn);
    return generation;
}

static int open_index_file(struct search *search)
{
    pthread_rwlock_wrlock(&search->file_lock);
    int damage = atomic_exchange(&search->damage, 0);
    if (damage) {
        log_warn(search->options.log, "building the search index again",
                 LOG_TEXT("reason", damage == MDB_INCOMPATIBLE       ? "it is of another log"
                                    : damage == MDB_VERSION_MISMATCH ? "it is of another version"
                                                                     : "it is damaged"));
        index_file_close(&search->index_file);
        index_file_delete(search->options.folder);
        set_indexed(search, 0);
        search->generation = store_generation(search->store);
    }
    int failure = index_file_open(&search->index_file, search->options.folder, false);
    if (!failure && (failure = resume(search)))
        index_file_close(&search->index_file);
    pthread_rwlock_unlock(&search->file_lock);
    return failure;
}

/* An edit adds the item's new words and leaves its old ones, since every hit is checked against the item. */
static void index_event(struct search *search, struct loaded_event *loaded)
{
    const struct event *event = &loaded->event;
    bool searchable = event->item > txn_totals(loaded->txn)->pruned;
    const struct words *words = searchable ? loaded_event_words(loaded) : &(struct words){0};

    pthread_mutex_lock(&search->lock);
    memtable_add_words(&search->memtable, event->item, words);
    if (event_is_edit(event))
        memtable_add_term(&search->memtable, event->sequence, TERM_EDIT);
    search->indexed = event->sequence;
    pthread_mutex_unlock(&search->lock);
}

/* Adds the present words of the items that changed silently just before this event. */
static void index_rewrites(struct search *search, struct loaded_event *loaded, struct txn *txn,
                           uint64_t sequence)
{
    for (struct rewrite rewrite = {sequence, 0};
         rewrites_next(txn, &rewrite) && rewrite.before == sequence;) {
        if (!loaded_event_load(loaded, txn, rewrite.item))
            continue;
        const struct words *words = loaded_event_words(loaded);
        pthread_mutex_lock(&search->lock);
        memtable_add_words(&search->memtable, rewrite.item, words);
        pthread_mutex_unlock(&search->lock);
    }
}

static bool is_full(const struct search *search)
{
    return memtable_size(&search->memtable) >= search->options.memory;
}

/* The log as one snapshot saw it. */
struct progress {
    uint64_t pruned, head;
    struct cursor log_cursor;
};

static int index_some(struct search *search, struct loaded_event *loaded, struct progress *progress)
{
    struct txn *txn = store_read(search->store);
    if (txn_generation(txn) != search->generation) {
        txn_end(txn);
        return MDB_INCOMPATIBLE;
    }
    const struct totals *totals = txn_totals(txn);
    *progress = (struct progress){totals->pruned, totals->head, event_log_cursor(txn, totals->head)};
    if (search->indexed < totals->pruned)
        set_indexed(search, totals->pruned);
    for (size_t i = 0; i < EVENTS_PER_SNAPSHOT && search->indexed < totals->head && !is_full(search); i++) {
        index_rewrites(search, loaded, txn, search->indexed + 1);
        if (!loaded_event_load(loaded, txn, search->indexed + 1))
            break;
        index_event(search, loaded);
    }
    struct error error;
    int failure = txn_is_sound(txn, &error) ? 0 : EIO;
    txn_end(txn);
    return failure;
}

static int catch_up(struct search *search)
{
    int failure = search->index_file.lmdb && !search->damage ? 0 : open_index_file(search);
    struct loaded_event loaded = {0};
    for (bool behind = true; behind && !failure && !search->stopping && !search->damage;) {
        struct progress progress = {0};
        failure = index_some(search, &loaded, &progress);
        if (!failure && is_full(search)) {
            failure = compaction_flush(&search->index_file, &search->memtable, search->indexed,
                                       progress.log_cursor.text);
            if (!failure)
                set_indexed(search, search->indexed);
        }
        if (!failure)
            failure = compaction_run(&search->index_file, progress.pruned, &search->stopping);
        behind = search->indexed < progress.head;
    }
    loaded_event_free(&loaded);
    return failure == ECANCELED ? 0 : failure;
}

static void note_failure(struct search *search, int failure)
{
    if (atomic_exchange(&search->failure, failure) == failure)
        return;
    if (failure)
        log_error(search->options.log, "the search index cannot be kept up; searches will be slower",
                  LOG_TEXT("error", mdb_strerror(failure)));
    else
        log_info(search->options.log, "the search index is being kept up again");
}

static void *run_thread(void *argument)
{
    struct search *search = argument;
    int64_t retry_at = 0;
    do {
        if (clock_steady() >= retry_at) {
            bool rebuilding = search->damage;
            int failure = catch_up(search);
            if (index_file_is_damaged(failure))
                search->damage = failure;
            if (index_file_is_damaged(failure) && !rebuilding)
                wakeup_signal(&search->wakeup);
            else
                note_failure(search, failure);
            retry_at = search->failure ? clock_steady() + RETRY : 0;
        }
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    } while (wakeup_wait(&search->wakeup, search->failure ? RETRY : LOOK_FOR_PRUNING));
    return NULL;
}

static void on_change(struct store_watcher *watcher, unsigned changes)
{
    if (changes & CHANGED_LOG)
        wakeup_signal(&CONTAINER_OF(watcher, struct search, watcher)->wakeup);
}

struct search *search_open(struct store *store, const struct search_options *options)
{
    struct search *search = memory_zeroed(sizeof *search);
    search->store = store;
    search->options = *options;
    search->generation = store_generation(store);
    search->watcher.changed = on_change;
    wakeup_init(&search->wakeup);
    pthread_rwlock_init(&search->file_lock, NULL);
    pthread_mutex_init(&search->lock, NULL);
    store_watch(store, &search->watcher);
    search->thread = thread_start("search", run_thread, search);
    return search;
}

/* What is in memory is not written: reading it from the log again is cheaper than a run for every restart. */
void search_close(struct search *search)
{
    if (!search)
        return;
    store_unwatch(search->store, &search->watcher);
    search->stopping = true;
    wakeup_close(&search->wakeup);
    pthread_join(search->thread, NULL);
    index_file_close(&search->index_file);
    memtable_free(&search->memtable);
    pthread_mutex_destroy(&search->lock);
    pthread_rwlock_destroy(&search->file_lock);
    wakeup_destroy(&search->wakeup);
    free(search);
}

void search_remove(const char *folder)
{
    index_file_delete(folder);
}

/* 0 if there is none. */
static uint64_t size_of_file(const char *folder)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/" SEARCH_FILE, folder);
    struct stat file;
    uint64_t size = stat(buffer_string(&path), &file) == 0 ? (uint64_t)file.st_size : 0;
    buffer_free(&path);
    return size;
}

void search_status(struct search *search, struct search_status *status)
{
    pthread_mutex_lock(&search->lock);
    uint64_t indexed = search->indexed;
    pthread_mutex_unlock(&search->lock);

    struct txn *txn = store_read(search->store);
    const struct totals *totals = txn_totals(txn);
    indexed = GREATER(indexed, totals->pruned);
    *status = (struct search_status){
        .lag = totals->head > indexed ? totals->head - indexed : 0,
        .file_size = size_of_file(search->options.folder),
        .failing = search->failure != 0,
    };
    txn_end(txn);
}

static int read_all_blocks(const struct index_file *index_file)
{
    struct index_txn index_txn;
    index_txn_begin(&index_txn, index_file, false);
    for (size_t i = 0; i < index_txn.manifest.run_count && !index_txn.failure; i++) {
        const struct run *run = &index_txn.manifest.runs[i];
        uint64_t size = 0;
        for (struct block block = {.run = run->id}; index_txn_get(&index_txn, BLOCK_AT_OR_ABOVE, &block);
             block.last_sequence++)
            size += BLOCK_SIZE;
        if (!index_txn.failure && size != run->size)
            index_txn.failure = MDB_CORRUPTED;
    }
    return index_txn_end(&index_txn);
}

size_t search_verify(const char *folder, void (*report)(void *context, const char *fault), void *context)
{
    if (!size_of_file(folder))
        return 0;
    struct index_file index_file = {0};
    int failure = index_file_open(&index_file, folder, true);
    if (!failure)
        failure = read_all_blocks(&index_file);
    index_file_close(&index_file);
    if (!failure || failure == MDB_VERSION_MISMATCH)
        return 0;
    struct buffer fault = {0};
    buffer_format(
        &fault, "the search index cannot be read (%s); delete " SEARCH_FILE " and restart to build it again",
        mdb_strerror(failure));
    report(context, buffer_string(&fault));
    buffer_free(&fault);
    return 1;
}
