#include "storage/pages.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What follows is LMDB's data format 1, as on a 64-bit machine. */
enum {
    PAGE_BRANCH = 1,
    PAGE_LEAF = 2,
    PAGE_OVERFLOW = 4,
    NODE_OVERFLOWS = 1,
    FREE_TREE = 0,
    NAMES_TREE = 1,
    GREATEST_DEPTH = 32,
};

struct page {
    uint64_t number;
    uint16_t unused, flags, offsets_end, nodes_start;
    uint16_t offsets[];
};

/* Its key follows. In a leaf so does its value, or the number of the page where that starts. */
struct node {
    uint32_t child;
    uint16_t flags; /* in a branch, the high bits of `child` */
    uint16_t key_size;
};

struct tree_head {
    uint32_t unused;
    uint16_t flags, depth;
    uint64_t counts[4], root;
};

/* The file starts with two, which commits write in turn. */
struct meta_page {
    uint64_t header[2], magic_and_version, address, map_size;
    struct tree_head trees[2];
    uint64_t last_page, commit;
};

struct file {
    int descriptor;
    size_t page_size;
};

static struct file file_of(MDB_txn *snapshot)
{
    int descriptor;
    MDB_stat stat;
    mdb_env_get_fd(mdb_txn_env(snapshot), &descriptor);
    mdb_env_stat(mdb_txn_env(snapshot), &stat);
    return (struct file){descriptor, stat.ms_psize};
}

static bool read_page(struct file file, uint64_t number, void *out, size_t size)
{
    return pread(file.descriptor, out, size, (off_t)(number * file.page_size)) == (ssize_t)size;
}

static bool read_node(struct file file, const struct page *page, size_t index, struct node *node)
{
    if (page->offsets[index] + sizeof *node > file.page_size)
        return false;
    memcpy(node, (const char *)page + page->offsets[index], sizeof *node);
    return true;
}

/* A node that makes no sense is one damaged row, which its seal shows. */
static bool overflow_is_sound(struct file file, const struct page *leaf, size_t index)
{
    struct node node;
    uint64_t number;
    if (!read_node(file, leaf, index, &node) || node.flags != NODE_OVERFLOWS)
        return true;
    size_t value = leaf->offsets[index] + sizeof node + node.key_size;
    if (value + sizeof number > file.page_size)
        return true;
    memcpy(&number, (const char *)leaf + value, sizeof number);
    struct page first;
    return read_page(file, number, &first, sizeof first) && first.number == number &&
           first.flags == PAGE_OVERFLOW;
}

static size_t node_count(const struct page *page)
{
    return (page->offsets_end - sizeof *page) / sizeof *page->offsets;
}

/* The next write puts a node at one end of the free space, and its offset at the other. */
static bool free_space_is_sound(struct file file, const struct page *page)
{
    if (page->offsets_end < sizeof *page || page->offsets_end % sizeof *page->offsets ||
        page->offsets_end > LESSER(page->nodes_start, file.page_size))
        return false;
    size_t lowest = file.page_size;
    for (size_t i = 0; i < node_count(page); i++)
        lowest = LESSER(lowest, page->offsets[i]);
    return page->nodes_start == lowest;
}

static bool subtree_is_sound(struct file file, uint64_t number, unsigned depth)
{
    struct page *page = memory_resize(NULL, file.page_size);
    bool is_sound = read_page(file, number, page, file.page_size) && page->number == number &&
                    page->flags == (depth > 1 ? PAGE_BRANCH : PAGE_LEAF) && free_space_is_sound(file, page);
    for (size_t i = 0; is_sound && i < node_count(page); i++) {
        struct node node;
        if (depth > 1)
            is_sound = read_node(file, page, i, &node) &&
                       subtree_is_sound(file, (uint64_t)node.flags << 32 | node.child, depth - 1);
        else
            is_sound = overflow_is_sound(file, page, i);
    }
    free(page);
    return is_sound;
}

static bool tree_is_sound(struct file file, struct tree_head head)
{
    return head.root == UINT64_MAX ||
           (head.depth && head.depth <= GREATEST_DEPTH && subtree_is_sound(file, head.root, head.depth));
}

bool pages_are_sound(MDB_txn *snapshot, const char *tree)
{
    struct tree_head head;
    MDB_val name = {strlen(tree), (void *)tree}, value;
    if (mdb_get(snapshot, NAMES_TREE, &name, &value) != 0 || value.mv_size != sizeof head)
        return false;
    memcpy(&head, value.mv_data, sizeof head);
    return !head.flags && tree_is_sound(file_of(snapshot), head);
}

/* A server may be committing while a check reads them. */
static bool read_meta_pages(struct file file, struct meta_page metas[2])
{
    struct meta_page again[2];
    do {
        for (size_t i = 0; i < 4; i++)
            if (!read_page(file, i % 2, &(i < 2 ? metas : again)[i % 2], sizeof *metas))
                return false;
    } while (memcmp(metas, again, sizeof again) != 0);
    return true;
}

bool pages_of_lmdb_are_sound(MDB_txn *snapshot)
{
    struct file file = file_of(snapshot);
    struct meta_page metas[2];
    if (!read_meta_pages(file, metas))
        return false;
    uint64_t even = metas[0].commit, odd = metas[1].commit;
    /* The last commit is not older than the snapshot, which therefore keeps its pages from being reused. */
    const struct tree_head *trees = metas[odd > even].trees;
    return even % 2 == 0 && (odd == even + 1 || odd + 1 == even || (!even && !odd)) &&
           tree_is_sound(file, trees[FREE_TREE]) && tree_is_sound(file, trees[NAMES_TREE]);
}
