#include "base/memory.h"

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
