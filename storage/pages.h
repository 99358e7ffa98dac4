/* LMDB's own pages have no checksums, and it believes their headers. A stray flag changes no read, but it can
 * make the next commit skip the page, and a wrong number makes it free another. LMDB's interface shows none
 * of this, so these functions read its file. For the files of storage/. */
#pragma once

#include <lmdb.h>
#include <stdbool.h>

/* In both, `snapshot` is a read-only transaction. */

/* Whether each page of the named tree has the header that its contents and its place call for. */
bool pages_are_sound(MDB_txn *snapshot, const char *tree);

/* The same for LMDB's two trees, of names and of free pages, and whether its last two commits are
 * consecutive. It believes the higher number, so a flipped bit in either could undo the last commit. */
bool pages_of_lmdb_are_sound(MDB_txn *snapshot);
