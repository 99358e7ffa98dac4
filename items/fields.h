/* Items are stored as the JSON that the API serves, but search, chats and feeds need their values. This is
 * the one reader for that. It builds no tree, and relies on the form that base/json.h writes.
 *
 *     struct item_fields fields = {0};
 *     item_fields_load(&fields, txn, &item);
 *     const char *title = stored_text(arena, item_field(&fields, ENTRY_TITLE));
 *     struct stored_value list = item_field(&fields, ENTRY_AUTHORS), author;
 *     while (stored_next(&list, &author))
 *         puts(stored_text(arena, stored_member(author, "name")));
 *     item_fields_free(&fields);
 *
 * Values point into their `item_fields`, until that is loaded again or freed. One thread at a time. */
#pragma once

#include "items/item.h"
#include "storage/store.h"

/* A zeroed one has no fields, and can be loaded again and again. */
struct item_fields {
    struct buffer text;
    struct bytes members[ENTRY_FIELDS]; /* each is `"name":value,`, or empty */
};

/* A deleted item has only its id. False, with no fields, if the item is damaged. */
bool item_fields_load(struct item_fields *fields, struct txn *txn, const struct item *item);

/* The same for a body that is not stored yet. False if it is damaged. */
bool item_fields_unpack(struct item_fields *fields, struct bytes body, const struct version *version);

/* The same for serialised fields that stay where they are. */
void item_fields_view(struct item_fields *fields, struct bytes members, const struct version *version);

void item_fields_free(struct item_fields *fields);

/* The address of the first attachment, or nothing. */
struct bytes item_enclosure(const struct item_fields *fields);

/* A hash of the link, title, text and date without what is not ASCII. Never 0. */
uint64_t item_ascii_hash(const struct item_fields *fields);

/* One JSON value. An absent one is empty, and reads as "", 0 or an empty list. */
struct stored_value {
    struct bytes json;
};

struct stored_value item_field(const struct item_fields *fields, enum entry_field field);

/* Takes the next element off an array. */
bool stored_next(struct stored_value *list, struct stored_value *element);
struct stored_value stored_member(struct stored_value object, const char *name);

const char *stored_text(struct arena *arena, struct stored_value string);
const char *stored_member_text(struct arena *arena, struct stored_value object, const char *name);
/* The text with its JSON escapes still in it, which needs no copy. */
struct bytes stored_escaped_text(struct stored_value string);
uint64_t stored_number(struct stored_value number);
