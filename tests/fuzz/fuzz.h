/* What the libFuzzer targets share. Besides the sanitizers' findings, each target checks what its parser
 * promises. scripts/fuzz builds and runs them. */
#pragma once

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n", promise);
        abort();
    }
}

static inline struct bytes fuzz_input(const uint8_t *data, size_t size)
{
    return (struct bytes){(const char *)data, size};
}

static inline bool is_utf8(struct bytes text)
{
    return utf8_valid_prefix(text) == text.size;
}
