#include "delivery/owned.h"

#include "catalog/subscription_index.h"
#include "catalog/tokens.h"
#include "delivery/trees.h"

/* False if it is on no such list. A tenant chooses the names, so their hash must not be open to collisions.
 */
static bool key_on(struct txn *txn, enum owned_list list, const struct owned *owned, struct key *key)
{
    const char *text = list == OWNED_BY_NAME ? owned->name : owned->subscriber;
    if (list != OWNED_BY_TOKEN && string_is_empty(text))
        return false;
    uint64_t owner = list == OWNED_BY_TOKEN  ? owned->token
                     : list == OWNED_BY_NAME ? tokens_owner_of_names(txn, owned->token)
                                             : 0;
    key->size = 0;
    key_add(key, KEY(owned->kind * OWNED_LISTS + list, owner,
                     list == OWNED_BY_TOKEN ? 0 : subscriber_hash(text), owned->id));
    return true;
}

uint64_t owned_next(struct txn *txn, enum owned_list list, const struct owned *like)
{
    struct owned next = *like;
    next.id++;
    struct key key;
    struct row row;
    return key_on(txn, list, &next, &key) &&
                   tree_seek(txn, &owned_tree, key_bytes(&key), key.size - sizeof next.id, &row)
               ? key_number(row.key, 3)
               : 0;
}

void owned_mark(struct txn *txn, struct owned owned, bool present)
{
    struct key key;
    for (enum owned_list list = 0; list < OWNED_LISTS; list++)
        if (key_on(txn, list, &owned, &key))
            tree_mark(txn, &owned_tree, key_bytes(&key), present);
}

void owned_verify(struct verifier *verifier, struct owned owned)
{
    struct key key;
    for (enum owned_list list = 0; list < OWNED_LISTS; list++)
        if (key_on(verifier->txn, list, &owned, &key))
            verify_row(verifier, &owned_tree, key_bytes(&key),
                       owned.kind == OWNED_OUTPUT ? "output" : "webhook", owned.id);
}
