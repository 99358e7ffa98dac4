/* Many bodies in flight at once could exhaust memory. A budget counts the bytes that they hold together,
 * and refuses more past its limit. Any thread may call. */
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

/* Takes `size` even past the limit. When all holders wait for room, one must be let through to free some. */
void budget_overdraw(struct budget *budget, size_t size);

void budget_return(struct budget *budget, size_t size);
