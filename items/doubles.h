/* Some feeds list one entry twice, with a small difference that keeps the parser from dropping it. Paired one
 * to one, the double would become a second item. Pure, so any thread may call. */
#pragma once

#include "parser/document.h"

/* Takes the doubles out of the document. `polled_at` is 0 for a push. True if an entry was taken for a double
 * because it is dated at the time of the poll: if it keeps that date, the next poll must bring it again. */
bool doubles_remove(struct document *document, int64_t polled_at);
