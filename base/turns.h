/* A queue in which owners take turns. Each owner's entries keep their order, and only its first stands in
 * line. So however many one owner has, another's waits for at most one of them. Entries live inside the
 * caller's structs. One thread at a time. */
#pragma once

#include "base/table.h"

#include <sys/queue.h>

struct turn {
    uint64_t owner;
    struct turn *previous, *next; /* a ring of its owner's entries */
    TAILQ_ENTRY(turn) in_line;
};

struct turns {
    TAILQ_HEAD(, turn) line;
    struct table first_of_owner;
    size_t count;
};

void turns_init(struct turns *turns);
void turns_free(struct turns *turns);

void turns_add(struct turns *turns, struct turn *turn, uint64_t owner);

/* If the entry stood in line, its owner's next one goes to the back. */
void turns_remove(struct turns *turns, struct turn *turn);

/* The line from its front, with one entry of each owner, and then NULL. */
static inline struct turn *turns_first(const struct turns *turns)
{
    return TAILQ_FIRST(&turns->line);
}

static inline struct turn *turns_next(const struct turn *turn)
{
    return TAILQ_NEXT(turn, in_line);
}
