/* An item is serialised once, when it is read, so that serving it is a copy. This writes a draft's fields
 * as members of a JSON Feed item, and computes each field's fingerprint. entry_id.h adds the id, since
 * that depends on the whole document. */
#pragma once

#include "base/table.h"
#include "parser/document.h"
#include "parser/item/draft.h"

/* Its buffers are used again for each entry. A zeroed writer is ready. */
struct field_writer {
    struct buffer out;
    /* Set it to get the fingerprints that parser 1 gave. `out` is then of no use. */
    bool is_frozen;
    /* Whether parser 1 would have found other fields present than the last fields_write() did, or another
     * address for the first attachment. */
    bool differs_from_frozen;
    /* The last entry's fingerprints without any fingerprint_detail(). Ids are derived from these. */
    uint64_t bare_fingerprints[ENTRY_FIELDS];
    const char *frozen_enclosure; /* as `enclosure` in `struct frozen_reading`; in the draft's arena */

    const struct entry_draft *draft;
    struct entry *entry;
    size_t limit;
    uint64_t details; /* of the field being written */
    struct buffer text, scratch, decoded;
    struct table listed;
};

/* Adds to `writer->out`, and sets the entry's dates, sizes, fingerprints and `content_is_summary`. Gives up
 * once `out` is larger than `limit`. */
void fields_write(struct field_writer *writer, const struct entry_draft *draft, struct entry *entry,
                  size_t limit);

/* The JSON value of one list or object, for a feed's own draft; empty if it has none. It replaces
 * `writer->out`. */
struct bytes fields_write_value(struct field_writer *writer, const struct entry_draft *draft,
                                enum entry_field field, size_t limit);

void field_writer_free(struct field_writer *writer);
