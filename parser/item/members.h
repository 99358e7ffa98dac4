/* Writes a draft as the members of a JSON Feed item, and takes each field's print. The id is left to
 * identity.h, which needs to see the whole document. */
#pragma once

#include "base/table.h"
#include "parser/document.h"
#include "parser/item/draft.h"

/* Its buffers are used again for each entry. A zeroed writer is ready. */
struct members_writer {
    struct buffer out;
    uint64_t fingerprints[ENTRY_FIELDS]; /* 0: absent */

    const struct draft *draft;
    struct entry *entry;
    size_t limit;
    struct buffer text, scratch;
    struct table listed;
};

/* Adds to `writer->out`, and sets the entry's dates, sizes, fingerprints and `content_is_summary`. Gives up
 * once `out` is larger than `limit`. */
void members_write(struct members_writer *writer, const struct draft *draft, struct entry *entry,
                   size_t limit);

void members_writer_free(struct members_writer *writer);
