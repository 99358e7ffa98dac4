#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_require(void *block)
{
    if (!block) {
        fputs("tidings: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *memory_zeroed(size_t size)
{
    return memory_require(calloc(1, size ? size : 1));
}

void *memory_resize(void *block, size_t size)
{
    return memory_require(realloc(block, size ? size : 1));
}

char *memory_string(const char *string)
{
    return memory_require(strdup(string));
}

/* By default glibc raises its mmap and trim thresholds to the largest block freed, and then keeps that
 * memory. Up to the size of a large feed it is worth keeping: fresh pages cost more than filling them. */
void memory_setup(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

void memory_give_back(void)
{
    malloc_trim(0);
}
