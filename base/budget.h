/* A bound on the bytes that bodies in flight hold together. Any thread may call. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct budget {
    size_t limit;
    atomic_size_t used;
};

/* False, and nothing taken, if `size` does not fit. */
bool budget_take(struct budget *budget, size_t size);

/* Takes `size` even past the limit: for the one holder that must finish so that the others can. */
void budget_overdraw(struct budget *budget, size_t size);

void budget_return(struct budget *budget, size_t size);
