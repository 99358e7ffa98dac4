/* Media RSS lists a picture in several sizes, and often the smallest first. This finds the largest. */
#pragma once

#include "parser/item/draft.h"

/* Notes the size of a picture that is also offered as DRAFT_IMAGE. `width` and `height` may be empty. */
void pictures_add(struct entry_draft *draft, struct field_text url, struct bytes width, struct bytes height);

/* The largest size of the draft's image; NULL if that is the image itself, or its size is unknown. */
const struct field_text *pictures_larger(const struct entry_draft *draft);
