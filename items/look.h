/* Two versions of a field often differ in nothing that a reader would notice: markup, white space, a picture.
 * A field's look is what is left without those, namely its visible words and its link targets. Pure, so any
 * thread may call. */
#pragma once

#include "items/fields.h"

/* A zeroed one is ready. */
struct look {
    struct buffer words; /* plain text */
    struct buffer links; /* each as link_add_comparable() gives it, and then a line end */
};

/* Sets the looks of two versions of a field. Paragraphs with which both begin or end are left out. */
void look_at_both(struct look *before, struct look *after, enum entry_field field, struct stored_value old,
                  struct stored_value new);

/* White space makes no difference. */
bool look_equal(const struct look *a, const struct look *b);

void look_free(struct look *look);

/* Whether an item's content shows at least so many characters. */
bool look_is_as_long_as(struct stored_value content, size_t characters);
