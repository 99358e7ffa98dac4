#include "base/budget.h"

bool budget_take(struct budget *budget, size_t size)
{
    size_t used = atomic_load(&budget->used);
    do {
        if (size > budget->limit || used > budget->limit - size)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
    return true;
}

void budget_overdraw(struct budget *budget, size_t size)
{
    atomic_fetch_add(&budget->used, size);
}

void budget_return(struct budget *budget, size_t size)
{
    atomic_fetch_sub(&budget->used, size);
}
