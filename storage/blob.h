/* LMDB gives a value of over half a page whole pages of its own, and so wastes 2 KB on the average article.
 * A blob is a value that is cut to fit instead: first as many whole pages as it fills, then the rest in small
 * rows, which share their pages. A tree of blobs holds nothing else. Any thread may read. */
#pragma once

#include "storage/tree.h"

struct extent {
    size_t rows, size;
};

/* Empty if it is absent, or if a row of it is damaged. It lasts until the transaction's next blob_get(). */
struct bytes blob_get(struct txn *txn, const struct tree *tree, uint64_t number);

struct extent blob_measure(struct txn *txn, const struct tree *tree, uint64_t number);

/* Whether a value of that size leaves no room in its last page. */
bool blob_row_fills_pages(size_t size);

/* Inside a command. A blob is never empty. blob_append() is for a number above all others in the tree. */
void blob_append(struct txn *txn, const struct tree *tree, uint64_t number, struct bytes blob);
void blob_replace(struct txn *txn, const struct tree *tree, uint64_t number, struct bytes blob);
void blob_delete(struct txn *txn, const struct tree *tree, uint64_t number);
