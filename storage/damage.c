#include "storage/damage.h"

#include "base/clock.h"
#include "storage/internal.h"

#include <inttypes.h>
#include <stdio.h>

/* A number above this is a hash, or part of a text. */
#define LARGEST_ID (UINT64_C(1) << 48)

struct record_name damage_name(const struct txn *txn, const struct tree *tree, struct bytes key)
{
    const struct schema *schema = txn->environment->schema;
    struct record_name name;
    uint64_t number = key_number(key, 0);
    int length = (int)strlen(tree->name);
    if (tree == &meta_tree && key.size < 16)
        snprintf(name.text, sizeof name.text, "the record %.*s", BYTES_FORMAT(key));
    else if (key.size < sizeof number || number > LARGEST_ID)
        snprintf(name.text, sizeof name.text, "a record of %s", tree->name);
    else if (key.size == sizeof number && tree != schema->blob_tree && tree->name[length - 1] == 's')
        snprintf(name.text, sizeof name.text, "%.*s %" PRIu64, length - 1, tree->name, number);
    else
        snprintf(name.text, sizeof name.text, "record %" PRIu64 " of %s", number, tree->name);
    return name;
}

static struct damaged_record record_of(const struct txn *txn, const struct tree *tree, struct bytes key)
{
    if (tree == txn->environment->schema->blob_tree)
        key = bytes_take(key, sizeof(uint64_t));
    return (struct damaged_record){tree, key_number(key, 0), .key_hash = bytes_hash(key, 0)};
}

/* The list's count if it is not there. Call it with the lock held. */
static size_t index_of(const struct damage_list *list, struct damaged_record record)
{
    size_t index = 0, count = list->count;
    while (index < count &&
           (list->records[index].tree != record.tree || list->records[index].key_hash != record.key_hash))
        index++;
    return index;
}

void damage_note(struct txn *txn, const struct tree *tree, struct bytes key)
{
    struct damage_list *list = &txn->environment->damage;
    struct damaged_record record = record_of(txn, tree, key);
    record.noted_at = clock_now();
    pthread_mutex_lock(&list->lock);
    bool is_new = index_of(list, record) == list->count;
    if (is_new) {
        list->records[list->count < MOST_DAMAGED ? list->count++ : list->total % MOST_DAMAGED] = record;
        list->total++;
    }
    pthread_mutex_unlock(&list->lock);
    if (is_new && list->log)
        log_error(list->log, "damaged record; run `tidings check`",
                  LOG_TEXT("record", damage_name(txn, tree, key).text));
}

void damage_fail(struct txn *txn, const struct tree *tree, struct bytes key)
{
    damage_note(txn, tree, key);
    if (!txn->failure)
        txn_fail(txn, arena_string(&txn->lasting, bytes_of(damage_name(txn, tree, key).text)));
}

bool damage_is_known(struct txn *txn, const struct tree *tree, struct bytes key)
{
    struct damage_list *list = &txn->environment->damage;
    if (!list->count)
        return false;
    pthread_mutex_lock(&list->lock);
    bool is_known = index_of(list, record_of(txn, tree, key)) < list->count;
    pthread_mutex_unlock(&list->lock);
    return is_known;
}

bool damage_exists(const struct txn *txn)
{
    return txn->environment->damage.count != 0;
}

void damage_forget(struct txn *txn, const struct tree *tree, struct bytes key)
{
    struct damage_list *list = &txn->environment->damage;
    if (!list->count)
        return;
    pthread_mutex_lock(&list->lock);
    size_t index = index_of(list, record_of(txn, tree, key));
    if (index < list->count)
        list->records[index] = list->records[--list->count];
    pthread_mutex_unlock(&list->lock);
}

bool damage_next(struct txn *txn, size_t *position, struct damaged_record *record)
{
    struct damage_list *list = &txn->environment->damage;
    if (!list->count)
        return false;
    pthread_mutex_lock(&list->lock);
    bool found = *position < list->count;
    if (found)
        *record = list->records[(*position)++];
    pthread_mutex_unlock(&list->lock);
    return found;
}
