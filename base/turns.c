#include "base/turns.h"

void turns_init(struct turns *turns)
{
    *turns = (struct turns){0};
    TAILQ_INIT(&turns->line);
}

void turns_free(struct turns *turns)
{
    table_free(&turns->first_of_owner);
}

static void stand_in_line(struct turns *turns, struct turn *turn)
{
    TAILQ_INSERT_TAIL(&turns->line, turn, in_line);
    table_put(&turns->first_of_owner, turn->owner, turn);
}

void turns_add(struct turns *turns, struct turn *turn, uint64_t owner)
{
    struct turn *first = table_get(&turns->first_of_owner, owner);
    *turn = (struct turn){
        .owner = owner, .previous = first ? first->previous : turn, .next = first ? first : turn};
    turn->previous->next = turn;
    turn->next->previous = turn;
    if (!first)
        stand_in_line(turns, turn);
    turns->count++;
}

void turns_remove(struct turns *turns, struct turn *turn)
{
    turn->previous->next = turn->next;
    turn->next->previous = turn->previous;
    turns->count--;
    if (table_get(&turns->first_of_owner, turn->owner) != turn)
        return;
    TAILQ_REMOVE(&turns->line, turn, in_line);
    if (turn->next == turn)
        table_remove(&turns->first_of_owner, turn->owner);
    else
        stand_in_line(turns, turn->next);
}
