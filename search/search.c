#include "search/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/spill.h"
#include "catalog/notice.h"
#include "catalog/totals.h"
#include "search/index/compaction.h"
#include "search/lookup.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum {
    EVENTS_PER_SNAPSHOT = 256,
    MOSTLY_STALE = -1, /* beside LMDB's codes, as a reason to build the index again */
    /* Between rounds, so that a busy log wakes the thread once for many commits. */
    PAUSE_NS = 10 * 1000 * 1000,
    RETRY = 2 * SECOND,
    LOOK_FOR_PRUNING = MINUTE,
};

struct pending_items *pending_items_hold(struct pending_items *pending)
{
    pending->holders++;
    return pending;
}

void pending_items_release(struct pending_items *pending)
{
    if (pending && --pending->holders == 0)
        free(pending);
}

/* Empties the memory, for which the file now stands. */
static void set_indexed(struct search *search, uint64_t indexed)
{
    pthread_mutex_lock(&search->lock);
    memtable_free(&search->memtable);
    search->emptyings++;
    pending_items_release(search->pending);
    search->pending = memory_zeroed(sizeof *search->pending);
    search->pending->holders = 1;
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
    if (!index_txn.failure && index_txn.manifest.alterations > search->index_file.alterations)
        index_txn.failure = MDB_INCOMPATIBLE;
    set_indexed(search, index_txn.failure ? 0 : index_txn.manifest.indexed);
    return index_txn_end(&index_txn);
}

/* Ties the index to the store as it is now. */
static void note_store(struct search *search)
{
    struct txn *txn = store_read(search->store);
    search->generation = txn_generation(txn);
    search->index_file.alterations = txn_totals(txn)->alterations;
    txn_end(txn);
}

static const char *reason_to_rebuild(int damage)
{
    switch (damage) {
    case MDB_INCOMPATIBLE:
        return "it is of another log";
    case MDB_VERSION_MISMATCH:
        return "it is of another version";
    case MOSTLY_STALE:
        return "most of its items are gone";
    default:
        return "it is damaged";
    }
}

static int open_index_file(struct search *search)
{
    pthread_rwlock_wrlock(&search->file_lock);
    search->rewrite = (struct rewrite){0};
    int damage = atomic_exchange(&search->damage, 0);
    if (damage) {
        log_warn(search->options.log, "building the search index again",
                 LOG_TEXT("reason", reason_to_rebuild(damage)));
        index_file_close(&search->index_file);
        index_file_delete(search->options.folder);
        set_indexed(search, 0);
        note_store(search);
    }
    int failure = index_file_open(&search->index_file, search->options.folder, false);
    if (!failure && (failure = resume(search)))
        index_file_close(&search->index_file);
    pthread_rwlock_unlock(&search->file_lock);
    return failure;
}

static bool is_sound(const struct txn *txn)
{
    struct error error;
    return txn_is_sound(txn, &error);
}

static bool is_pending(const struct pending_items *pending, size_t from, const struct indexed_item *item)
{
    for (size_t i = from; i < pending->count; i++)
        if (memcmp(&pending->items[i], item, sizeof *item) == 0)
            return true;
    return false;
}

/* Adds the item as it is now. What an earlier version added stays, since a changed item's text is checked. */
static void index_item(struct search *search, struct loaded_event *loaded, struct txn *txn, uint64_t sequence)
{
    struct pending_items *pending = search->pending;
    size_t first = pending->count;
    struct indexed_item item;
    for (uint64_t position = 0; lookup_describe(loaded, txn, sequence, true, &position, &item);) {
        const struct words *words = loaded_event_words(loaded);
        pthread_mutex_lock(&search->lock);
        const struct spill *outer = spill_enter(loaded_event_spill(loaded));
        memtable_add_words(&search->memtable, sequence, words);
        spill_leave(outer);
        memtable_add_term(&search->memtable, sequence, term_of_date(item.date));
        if (pending->count < COUNT_OF(pending->items) && !is_pending(pending, first, &item))
            pending->items[pending->count++] = item;
        pthread_mutex_unlock(&search->lock);
    }
}

/* Indexes one of the silent changes that came just before the next event, or else that event. */
static void index_next(struct search *search, struct loaded_event *loaded, struct txn *txn)
{
    uint64_t sequence = search->indexed + 1;
    struct rewrite rewrite =
        search->rewrite.before == sequence ? search->rewrite : (struct rewrite){sequence, 0};
    if (rewrites_next(txn, &rewrite) && rewrite.before == sequence) {
        index_item(search, loaded, txn, rewrite.item);
        search->rewrite = is_sound(txn) ? rewrite : search->rewrite;
        return;
    }

    struct event event;
    bool is_kept = event_log_get(txn, sequence, &event, NULL); /* erasure leaves holes */
    if (is_kept && event_has_item(&event))
        index_item(search, loaded, txn, event.item);
    if (!is_sound(txn))
        return;
    pthread_mutex_lock(&search->lock);
    if (is_kept && event_is_edit(&event))
        memtable_add_term(&search->memtable, sequence, TERM_EDIT);
    search->indexed = sequence;
    pthread_mutex_unlock(&search->lock);
}

static bool is_full(const struct search *search)
{
    return memtable_size(&search->memtable) >= search->options.memory ||
           search->pending->count >= MOST_PENDING_ITEMS;
}

/* The log as one snapshot saw it. */
struct progress {
    uint64_t pruned, head;
    uint64_t events;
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
    *progress = (struct progress){event_log_start(txn), totals->head, event_log_size(txn),
                                  event_log_cursor(txn, totals->head)};
    search->index_file.alterations = GREATER(search->index_file.alterations, totals->alterations);
    if (search->indexed < progress->pruned)
        set_indexed(search, progress->pruned);
    for (size_t i = 0;
         i < EVENTS_PER_SNAPSHOT && search->indexed < totals->head && !is_full(search) && is_sound(txn); i++)
        index_next(search, loaded, txn);
    int failure = is_sound(txn) ? 0 : EIO;
    txn_end(txn);
    return failure;
}

static int flush(struct search *search, const struct progress *progress)
{
    bool has_huge_item = memtable_size(&search->memtable) > 2 * search->options.memory;
    const struct spill *outer = spill_enter(has_huge_item ? store_spill(search->store) : NULL);
    int failure = compaction_flush(&search->index_file, &search->memtable, search->pending->items,
                                   search->pending->count, search->indexed, progress->log_cursor.text);
    spill_leave(outer);
    if (!failure)
        set_indexed(search, search->indexed);
    return failure;
}

static int catch_up(struct search *search)
{
    int failure = search->index_file.lmdb && !search->damage ? 0 : open_index_file(search);
    struct loaded_event loaded = {0};
    for (bool behind = true; behind && !failure && !search->stopping && !search->damage;) {
        struct progress progress = {0};
        failure = index_some(search, &loaded, &progress);
        if (!failure && is_full(search))
            failure = flush(search, &progress);
        if (!failure)
            failure = compaction_run(&search->index_file, progress.pruned, &search->stopping);
        if (!failure)
            failure = vacuum_step(&search->vacuum, search->store, &search->index_file);
        if (!failure && compaction_is_mostly_stale(&search->index_file, progress.events))
            search->damage = MOSTLY_STALE;
        behind = search->indexed < progress.head || search->vacuum.under_way;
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
                  LOG_TEXT("file", SEARCH_FILE), LOG_TEXT("error", mdb_strerror(failure)));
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
    note_store(search);
    search->watcher.changed = on_change;
    wakeup_init(&search->wakeup);
    pthread_rwlock_init(&search->file_lock, NULL);
    pthread_mutex_init(&search->lock, NULL);
    set_indexed(search, 0);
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
    pending_items_release(search->pending);
    pthread_mutex_destroy(&search->lock);
    pthread_rwlock_destroy(&search->file_lock);
    wakeup_destroy(&search->wakeup);
    free(search);
}

enum index_state search_begin_read(struct search *search, struct txn *txn, struct index_txn *index_txn)
{
    uint64_t alterations = txn_totals(txn)->alterations;
    if (search->damage || pthread_rwlock_tryrdlock(&search->file_lock))
        return INDEX_UNUSABLE;
    if (!search->index_file.lmdb || search->generation != txn_generation(txn)) {
        pthread_rwlock_unlock(&search->file_lock);
        return INDEX_UNUSABLE;
    }
    pthread_mutex_lock(&search->lock);
    index_txn_begin(index_txn, &search->index_file, false);
    /* The thread raises the count before it acts on a snapshot, so it is read after the file is opened. */
    bool is_ahead = search->index_file.alterations > alterations;
    if (!index_txn->failure && !is_ahead)
        return INDEX_READY;
    pthread_mutex_unlock(&search->lock);
    search_end_read(search, index_txn);
    return is_ahead ? INDEX_AHEAD : INDEX_UNUSABLE;
}

void search_end_read(struct search *search, struct index_txn *index_txn)
{
    int failure = index_txn_end(index_txn);
    if (index_file_is_damaged(failure)) {
        search->damage = failure;
        wakeup_signal(&search->wakeup);
    }
    pthread_rwlock_unlock(&search->file_lock);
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
    indexed = GREATER(indexed, event_log_start(txn));
    *status = (struct search_status){
        .lag = totals->head > indexed ? totals->head - indexed : 0,
        .file_size = size_of_file(search->options.folder),
        .failing = search->failure != 0,
    };
    txn_end(txn);
}

static int read_whole_file(const struct index_file *index_file)
{
    struct index_txn index_txn;
    index_txn_begin(&index_txn, index_file, false);
    for (size_t i = 0; i < index_txn.manifest.run_count && !index_txn.failure; i++) {
        const struct run *run = &index_txn.manifest.runs[i];
        uint64_t size = 0;
        for (struct block block = {.run = run->id}; index_txn_get(&index_txn, SEEK_AT_OR_ABOVE, &block);
             block.last_sequence++)
            size += BLOCK_SIZE;
        if (!index_txn.failure && size != run->size)
            index_txn.failure = MDB_CORRUPTED;
    }
    for (struct secondary_key key = {0}; secondary_seek(&index_txn, SEEK_AT_OR_ABOVE, &key);)
        key.sequence++;
    return index_txn_end(&index_txn);
}

size_t search_verify(const char *folder, void (*report)(void *context, const char *fault), void *context)
{
    if (!size_of_file(folder))
        return 0;
    struct index_file index_file = {0};
    int failure = index_file_open(&index_file, folder, true);
    if (!failure)
        failure = read_whole_file(&index_file);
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
