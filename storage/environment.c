#include "storage/space.h"

#include "base/memory.h"
#include "storage/ledger.h"
#include "storage/lock_file.h"
#include "storage/owner.h"
#include "storage/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Raise it for any change that an earlier release would misread. Layouts go on reading the records of
     * earlier formats, so an upgrade only adds the missing trees and writes this number and the ledger. */
    STORE_FORMAT = 3,
    MAX_READERS = 1024,
    MAP_LOCK_TIMEOUT_S = 5,
    FIRST_SEALED_FORMAT = 3,
};

static bool fail(const struct environment *environment, int failure, struct error *error)
{
    return error_set(error, error_code_for(failure), "cannot open the store in %s: %s", environment->folder,
                     failure_text(failure));
}

static bool make_folder(char *path, struct error *error)
{
    for (char *slash = strchr(path + (*path == '/'), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return error_set(error, error_code_for(errno), "cannot make the data folder %s: %s", path,
                         strerror(errno));
    return true;
}

/* LMDB lets any number of processes write, so the lock against a second server is our own. */
static bool lock_folder(struct environment *environment, struct error *error)
{
    environment->folder_descriptor = open(environment->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (environment->folder_descriptor < 0)
        return error_set(error, error_code_for(errno), "cannot open the data folder %s: %s",
                         environment->folder, strerror(errno));
    if (flock(environment->folder_descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return fail(environment, errno, error);
    return error_set(
        error, ERROR_UNAVAILABLE,
        "the data folder %s is in use: another tidings server is already running on it and holds "
        "its lock; stop that one, or choose another folder with --data",
        environment->folder);
}

static bool reserve_lock_file(const struct environment *environment, struct error *error)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/" STORE_LOCK_FILE, environment->folder);
    int failure = lock_file_reserve(buffer_string(&path));
    buffer_free(&path);
    return failure != ENOSPC ||
           fail(environment, failure, error); /* LMDB reports the others, if they matter */
}

static bool prepare_folder(struct environment *environment, struct error *error)
{
    if (!make_folder(environment->folder, error) || !lock_folder(environment, error))
        return false;
    unlinkat(environment->folder_descriptor, INCOMING_FILE, 0);
    return reserve_lock_file(environment, error);
}

/* A new store's file is durable only once the folders that name it are. */
static void sync_folders(const struct environment *environment)
{
    int parent = openat(environment->folder_descriptor, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fsync(environment->folder_descriptor);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
}

static int compare_keys(const MDB_val *left, const MDB_val *right)
{
    return key_compare(from_lmdb(*left), from_lmdb(*right));
}

static int open_tree(MDB_txn *txn, const struct tree *tree, unsigned flags, MDB_dbi trees[MAX_TREES])
{
    int failure = mdb_dbi_open(txn, tree->name, flags, &trees[tree->number]);
    return failure ? failure : mdb_set_compare(txn, trees[tree->number], compare_keys);
}

/* The format has no checksum, but a store has a ledger exactly if its format has seals. */
static int read_format(struct environment *environment, MDB_txn *txn, uint64_t *format)
{
    MDB_dbi meta = environment->trees[meta_tree.number];
    MDB_val key = to_lmdb(BYTES(FORMAT_KEY)), value;
    int failure = mdb_get(txn, meta, &key, &value);
    *format = failure ? 0 : key_number(from_lmdb(value), 0);
    if (*format > STORE_FORMAT)
        return 0;
    struct ledger ledger;
    failure = ledger_read(environment, txn, meta, &ledger);
    environment->has_unsealed = ledger_next_unsealed(environment->schema, &ledger) != NULL;
    return *format && failure == (*format < FIRST_SEALED_FORMAT ? MDB_NOTFOUND : 0) ? 0 : FAILURE_DAMAGED;
}

/* Opens the trees that exist, and finds the store's format: 0 for a new one. */
static int open_existing_trees(struct environment *environment, uint64_t *format, bool *complete)
{
    MDB_txn *txn;
    int failure = mdb_txn_begin(environment->lmdb, NULL, MDB_RDONLY, &txn);
    if (failure)
        return failure;
    memset(environment->trees, 0, sizeof environment->trees);
    failure = pages_of_lmdb_are_sound(txn) ? 0 : FAILURE_DAMAGED;
    *complete = true;
    bool is_new = true;
    for (const struct tree *const *tree = environment->schema->trees; *tree && !failure; tree++) {
        failure = open_tree(txn, *tree, 0, environment->trees);
        *complete &= !failure;
        is_new &= failure == MDB_NOTFOUND;
        failure = failure == MDB_NOTFOUND ? 0 : failure;
    }
    *format = 0;
    if (!failure && !is_new)
        failure =
            environment->trees[meta_tree.number] ? read_format(environment, txn, format) : FAILURE_DAMAGED;
    if (!failure)
        return mdb_txn_commit(txn);
    mdb_txn_abort(txn);
    return failure;
}

/* Makes a new store, or upgrades an old one. It is one transaction, so a crash leaves the store as it was. */
static int write_format(struct environment *environment, uint64_t old_format)
{
    MDB_txn *txn;
    int failure = mdb_txn_begin(environment->lmdb, NULL, 0, &txn);
    if (failure)
        return failure;
    MDB_dbi trees[MAX_TREES] = {0};
    for (const struct tree *const *tree = environment->schema->trees; *tree && !failure; tree++)
        failure = open_tree(txn, *tree, MDB_CREATE, trees);
    MDB_val key = to_lmdb(BYTES(FORMAT_KEY)), value = to_lmdb(KEY(STORE_FORMAT));
    if (!failure)
        failure = mdb_put(txn, trees[meta_tree.number], &key, &value, 0);
    struct ledger ledger = {0};
    for (size_t number = 0; old_format && number < MAX_TREES; number++)
        ledger.tallies[number].flags = TALLY_UNSEALED;
    if (!failure && old_format < FIRST_SEALED_FORMAT)
        failure = ledger_write(environment, txn, trees[meta_tree.number], &ledger);
    if (failure)
        mdb_txn_abort(txn);
    else if (!(failure = mdb_txn_commit(txn)))
        memcpy(environment->trees, trees, sizeof trees);
    return failure;
}

/* A store that exists opens even on a full disk. If it cannot be upgraded there, it can still be read. */
static bool open_trees(struct environment *environment, struct error *error)
{
    uint64_t format = 0;
    bool complete = false;
    int failure = open_existing_trees(environment, &format, &complete);
    if (failure == FAILURE_DAMAGED)
        return error_set(error, ERROR_CONFLICT,
                         "the store in %s is damaged where it records its format, its tables or its last "
                         "commit, or its file was cut short; restore a backup",
                         environment->folder);
    if (failure || (!format && environment->read_only))
        return fail(environment, failure ? failure : MDB_NOTFOUND, error);
    if (format > STORE_FORMAT)
        return error_set(error, ERROR_CONFLICT,
                         "the store in %s has format %" PRIu64
                         ", and this release reads up to %d; it was written "
                         "by a newer tidings, so upgrade, or restore a backup",
                         environment->folder, format, STORE_FORMAT);
    bool current = format == STORE_FORMAT && complete;
    environment->outdated = current || environment->read_only ? 0 : write_format(environment, format);
    return format || !environment->outdated || fail(environment, environment->outdated, error);
}

/* How far into the map pages have been handed out, free ones included. */
static size_t mapped_size(MDB_env *lmdb, size_t *map_size)
{
    MDB_envinfo info;
    MDB_stat stat;
    mdb_env_info(lmdb, &info);
    mdb_env_stat(lmdb, &stat);
    *map_size = info.me_mapsize;
    return (info.me_last_pgno + 1) * stat.ms_psize;
}

static void close_map(struct environment *environment)
{
    mdb_env_close(environment->lmdb);
    environment->lmdb = NULL;
}

/* LMDB does not say which of its files it was refused. */
static bool fail_for_permission(const struct environment *environment, struct error *error)
{
    struct arena arena = {0};
    const char *refused = arena_format(&arena, "%s/" STORE_LOCK_FILE, environment->folder);
    if (faccessat(AT_FDCWD, refused, R_OK | W_OK, AT_EACCESS) == 0)
        refused = arena_format(&arena, "%s/" STORE_FILE, environment->folder);
    error_set(error, ERROR_INVALID,
              "cannot open %s: %s; the data folder and its files must belong to the user that runs tidings",
              refused, strerror(EACCES));
    arena_free(&arena);
    return false;
}

static bool fail_to_map(const struct environment *environment, int failure, struct error *error)
{
    if (failure == EACCES)
        return fail_for_permission(environment, error);
    if (failure != ENOMEM)
        return fail(environment, failure, error);
    return error_set(error, ERROR_INVALID,
                     "cannot map the store in %s into memory: %s; lower map-size, or raise the limit on "
                     "address space (ulimit -v)",
                     environment->folder, strerror(failure));
}

static bool open_map(struct environment *environment, struct error *error)
{
    unsigned flags = MDB_NOTLS | MDB_NORDAHEAD | (environment->read_only ? MDB_RDONLY : 0);
    int failure = mdb_env_create(&environment->lmdb);
    if (failure)
        return fail(environment, failure, error);
    mdb_env_set_maxdbs(environment->lmdb, MAX_TREES);
    mdb_env_set_maxreaders(environment->lmdb, MAX_READERS);
    if (environment->map_size)
        mdb_env_set_mapsize(environment->lmdb, environment->map_size);

    failure = mdb_env_open(environment->lmdb, environment->folder, flags, 0600);
    if (failure ? fail_to_map(environment, failure, error) : open_trees(environment, error)) {
        int descriptor, dead;
        mdb_env_get_fd(environment->lmdb, &descriptor);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC); /* LMDB leaves it open for children, such as the browser */
        mdb_reader_check(environment->lmdb, &dead);
        mapped_size(environment->lmdb, &environment->map_size);
        return true;
    }
    close_map(environment);
    return false;
}

bool environment_open(struct environment *environment, const struct store_options *options,
                      struct error *error)
{
    *environment = (struct environment){
        .schema = options->schema,
        .folder = memory_string(options->folder),
        .read_only = options->read_only,
        .folder_descriptor = -1,
        .map_lock = PTHREAD_RWLOCK_INITIALIZER,
        .map_size = options->read_only ? 0 : options->map_size,
        .damage = {options->read_only ? NULL : options->log, .lock = PTHREAD_MUTEX_INITIALIZER},
    };
    for (const struct tree *const *tree = options->schema->trees; *tree; tree++)
        environment->tags[(*tree)->number] = ledger_tag(*tree);
    if (options->read_only)
        owner_adopt(options->folder);
    else
        owner_adopt_to_serve(options->folder);
    bool ready = options->read_only ? !options->exclusive || lock_folder(environment, error)
                                    : prepare_folder(environment, error);
    if (!ready || !open_map(environment, error)) {
        environment_close(environment);
        return false;
    }
    if (!options->read_only)
        sync_folders(environment);
    return true;
}

void environment_close(struct environment *environment)
{
    close_map(environment);
    if (environment->folder_descriptor >= 0)
        close(environment->folder_descriptor);
    pthread_rwlock_destroy(&environment->map_lock);
    free(environment->folder);
}

void environment_sizes(struct environment *environment, struct store_status *status)
{
    pthread_rwlock_rdlock(&environment->map_lock);
    int descriptor;
    struct stat file;
    if (environment->lmdb && mdb_env_get_fd(environment->lmdb, &descriptor) == 0 &&
        fstat(descriptor, &file) == 0) {
        status->map_size = environment->map_size;
        status->file_size = (uint64_t)file.st_size;
    }
    MDB_txn *txn;
    if (environment->lmdb && mdb_txn_begin(environment->lmdb, NULL, MDB_RDONLY, &txn) == 0) {
        status->used_size = space_in_use(environment, txn);
        mdb_txn_abort(txn);
    }
    pthread_rwlock_unlock(&environment->map_lock);
}

/* Takes the map lock exclusively, or gives up: a long reader must not keep writes waiting for their refusal.
 */
static bool lock_map(struct environment *environment, int timeout_s)
{
    for (int tries = timeout_s * 10000; pthread_rwlock_trywrlock(&environment->map_lock) != 0; tries--) {
        if (tries <= 0)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    return true;
}

static void reopen(struct environment *environment)
{
    struct error ignored; /* the next transaction fails, and says so */
    close_map(environment);
    open_map(environment, &ignored);
}

/* Snapshots that are open cannot see new trees, so this waits for them to end. */
int environment_upgrade(struct environment *environment)
{
    if (environment->outdated && lock_map(environment, MAP_LOCK_TIMEOUT_S)) {
        reopen(environment);
        pthread_rwlock_unlock(&environment->map_lock);
    }
    return environment->outdated;
}

bool environment_grow(struct environment *environment, bool now)
{
    size_t map_size;
    if (!environment->lmdb || (!now && mapped_size(environment->lmdb, &map_size) < environment->map_size / 2))
        return false;
    if (!lock_map(environment, now ? MAP_LOCK_TIMEOUT_S : 0))
        return false;
    bool grown = mdb_env_set_mapsize(environment->lmdb, 2 * environment->map_size) == 0;
    if (grown)
        environment->map_size *= 2;
    else
        reopen(environment); /* the old map is gone */
    pthread_rwlock_unlock(&environment->map_lock);
    return grown;
}

int environment_take_incoming(struct environment *environment)
{
    int folder = environment->folder_descriptor;
    close_map(environment);
    if (renameat(folder, INCOMING_FILE, folder, STORE_FILE) != 0)
        return errno;
    /* If a `tidings check` has it open, LMDB would keep its state, which describes the old file. */
    unlinkat(folder, STORE_LOCK_FILE, 0);
    return fsync(folder) == 0 ? 0 : errno;
}

bool environment_replace(struct environment *environment, struct error *error)
{
    if (!lock_map(environment, MAP_LOCK_TIMEOUT_S))
        return error_set(error, ERROR_UNAVAILABLE, "a backup is reading the store");
    int failure = environment_take_incoming(environment);
    environment->generation++;
    memset(environment->is_broken, 0, sizeof environment->is_broken);
    environment->damage.count = 0;
    bool replaced = reserve_lock_file(environment, error) && open_map(environment, error) &&
                    (!failure || fail(environment, failure, error));
    pthread_rwlock_unlock(&environment->map_lock);
    return replaced;
}

/* When the write of its meta page fails, LMDB refuses every later transaction, even a reader's. */
void environment_recover(struct environment *environment)
{
    MDB_txn *txn;
    int failure = environment->lmdb ? mdb_txn_begin(environment->lmdb, NULL, MDB_RDONLY, &txn) : MDB_PANIC;
    if (!failure)
        mdb_txn_abort(txn);
    if (failure == MDB_PANIC && lock_map(environment, MAP_LOCK_TIMEOUT_S)) {
        reopen(environment);
        pthread_rwlock_unlock(&environment->map_lock);
    }
}
