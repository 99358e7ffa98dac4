/* The first row's key is the blob's number, and each further row adds its index. Reading joins rows of any
 * size, so store format 1's single rows are blobs too, and these sizes may change. */
#include "storage/blob.h"

#include "base/memory.h"
#include "storage/place.h"
#include "storage/seal.h"

enum {
    PAGE = 4096,
    CACHE_LINE = 64,
    PAGE_HEADER = 16,
    ROW_HEADER = 10 + 2 * sizeof(uint64_t) + SEAL_SIZE, /* 10 for LMDB's node and its place in the page */
    SMALL_ROW = (PAGE - PAGE_HEADER) / 4 - ROW_HEADER,
};

#define ROW_KEY(number, index) ((index) ? KEY(number, index) : KEY(number))

typedef void row_writer(struct txn *txn, const struct tree *tree, struct bytes key, struct bytes value);

static size_t next_row_size(size_t left)
{
    size_t whole_pages = (left + PAGE_HEADER + SEAL_SIZE) / PAGE;
    return whole_pages ? whole_pages * PAGE - PAGE_HEADER - SEAL_SIZE : LESSER(left, SMALL_ROW);
}

bool blob_row_fills_pages(size_t size)
{
    return (size + PAGE_HEADER) % PAGE == 0;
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

/* Readers mostly want the next blob next. It can come from memory while they unpack this one. */
static void prefetch_page(const char *inside)
{
    const char *page = inside - (uintptr_t)inside % PAGE;
    for (size_t offset = 0; offset < PAGE; offset += CACHE_LINE)
        __builtin_prefetch(page + offset);
}

/* Adds the rows' values to `out`, which is emptied if one is damaged. With NULL they are only measured. */
static struct extent join(struct txn *txn, const struct tree *tree, uint64_t number, struct buffer *out)
{
    struct extent extent = {0};
    bool is_sound = true;
    struct place spare, *place = place_open(txn, tree, &spare);
    for (bool on = place_seek(place, KEY(number)); on && key_number(place->row.key, 0) == number;
         on = place_next(place)) {
        struct bytes value = place_value(place);
        /* The copy comes first, since it brings the row into the CPU's cache faster than the checksum would.
         */
        if (out)
            buffer_add(out, value);
        is_sound = is_sound && out && key_number(place->row.key, 1) == extent.rows && place_check(place);
        extent.rows = key_number(place->row.key, 1) + 1;
        extent.size += value.size;
    }
    if (out && place->is_on_row)
        prefetch_page(place->row.key.data);
    place_close(place);
    if (out && !is_sound)
        out->size = 0;
    return extent;
}

struct bytes blob_get(struct txn *txn, const struct tree *tree, uint64_t number)
{
    txn->joined.size = 0;
    join(txn, tree, number, &txn->joined);
    return buffer_bytes(&txn->joined);
}

struct extent blob_measure(struct txn *txn, const struct tree *tree, uint64_t number)
{
    return join(txn, tree, number, NULL);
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
