/* The first row's key is the blob's number, and each further row adds its index. Reading joins rows of any
 * size, so store format 1's single rows are blobs too, and these sizes may change. */
#include "storage/blob.h"

#include "base/memory.h"
#include "storage/internal.h"

enum {
    PAGE = 4096,
    PAGE_HEADER = 16,
    ROW_HEADER = 10 + 2 * sizeof(uint64_t), /* LMDB's node and its place in the page, and the key */
    SMALL_ROW = (PAGE - PAGE_HEADER) / 4 - ROW_HEADER,
};

#define ROW_KEY(number, index) ((index) ? KEY(number, index) : KEY(number))

typedef void row_writer(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value);

static size_t next_row_size(size_t left)
{
    size_t whole_pages = (left + PAGE_HEADER) / PAGE;
    return whole_pages ? whole_pages * PAGE - PAGE_HEADER : LESSER(left, SMALL_ROW);
}

static void write_rows(struct txn *txn, const struct tree *tree, uint64_t number, struct bytes blob,
                       row_writer *write)
{
    for (uint64_t index = 0; blob.size; index++) {
        size_t size = next_row_size(blob.size);
        write(txn, tree, ROW_KEY(number, index), bytes_take(blob, size));
        blob = bytes_skip(blob, size);
    }
}

struct bytes blob_get(struct txn *txn, const struct tree *tree, uint64_t number)
{
    txn->joined.size = 0;
    tree_join(txn, tree, KEY(number), &txn->joined);
    return buffer_bytes(&txn->joined);
}

struct extent blob_measure(struct txn *txn, const struct tree *tree, uint64_t number)
{
    return tree_join(txn, tree, KEY(number), NULL);
}

void blob_append(struct txn *txn, const struct tree *tree, uint64_t number, struct bytes blob)
{
    write_rows(txn, tree, number, blob, tree_append);
}

void blob_replace(struct txn *txn, const struct tree *tree, uint64_t number, struct bytes blob)
{
    blob_delete(txn, tree, number);
    write_rows(txn, tree, number, blob, tree_put);
}

void blob_delete(struct txn *txn, const struct tree *tree, uint64_t number)
{
    for (uint64_t index = blob_measure(txn, tree, number).rows; index-- > 0;)
        tree_delete(txn, tree, ROW_KEY(number, index));
}
