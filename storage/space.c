#include "storage/space.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    LMDB_OWN_TREES = 2, /* handles 0 and 1: the list of free pages, and the list of trees */
    META_PAGES = 2,
};

uint64_t space_of_tree(MDB_txn *txn, MDB_dbi tree)
{
    MDB_stat stat;
    if (mdb_stat(txn, tree, &stat) != 0)
        return 0;
    return (uint64_t)(stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages) * stat.ms_psize;
}

uint64_t space_in_use(const struct environment *environment, MDB_txn *txn)
{
    MDB_stat stat;
    mdb_env_stat(environment->lmdb, &stat);
    uint64_t size = (uint64_t)META_PAGES * stat.ms_psize;
    for (MDB_dbi tree = 0; tree < LMDB_OWN_TREES; tree++)
        size += space_of_tree(txn, tree);
    for (size_t i = 0; i < MAX_TREES; i++)
        if (environment->trees[i])
            size += space_of_tree(txn, environment->trees[i]);
    return size;
}

/* Enough for a few small commits, which take more pages where the trees are deeper. */
static uint64_t reserve_for(uint64_t in_use)
{
    return LESSER(in_use / 4, (1 << 20) + in_use / 128);
}

static int grow_file(MDB_env *lmdb, uint64_t size)
{
    int descriptor;
    MDB_stat pages;
    struct stat file;
    if (mdb_env_get_fd(lmdb, &descriptor) != 0 || mdb_env_stat(lmdb, &pages) != 0 ||
        fstat(descriptor, &file) != 0)
        return EIO;
    off_t missing = (off_t)(size - size % pages.ms_psize) - file.st_size;
    return missing > 0 ? posix_fallocate(descriptor, file.st_size, missing) : 0;
}

static uint64_t committed_size(const struct environment *environment)
{
    MDB_txn *committed;
    if (mdb_txn_begin(environment->lmdb, NULL, MDB_RDONLY, &committed) != 0)
        return 0;
    uint64_t size = space_in_use(environment, committed);
    mdb_txn_abort(committed);
    return size;
}

int space_claim(const struct txn *txn)
{
    const struct environment *environment = txn->environment;
    uint64_t needed = space_in_use(environment, txn->lmdb) + txn->extra_room;
    int failure = grow_file(environment->lmdb, needed + reserve_for(needed));
    /* A node cannot leave out what its peers apply, so a reserve would only make it stop sooner. */
    bool may_use_reserve = txn->replicated || (txn->reserve_users && txn->reserve_users >= txn->commands);
    return !failure || may_use_reserve || needed <= committed_size(environment) ? 0 : failure;
}

void txn_use_reserve(struct txn *txn)
{
    txn->reserve_users += txn->last_reserve_user != txn->commands + 1;
    txn->last_reserve_user = txn->commands + 1;
}
