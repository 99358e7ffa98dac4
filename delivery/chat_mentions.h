/* Discord and Matrix notify only those whom a message lists apart from its text. These list the mentions that
 * the owner `wrote`, in a template or in the JSON of a body, so that no others count. Any thread may call. */
#pragma once

#include "base/buffer.h"

/* Each adds its member to the object that is open. */
void mentions_put_discord(struct buffer *out, const char *wrote);
void mentions_put_matrix(struct buffer *out, const char *wrote);

bool mentions_any_for_discord(const char *wrote);
