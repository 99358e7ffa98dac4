/* A bucket of what was wrong with a document, for the feed's history. A zeroed bucket is empty. */
#pragma once

#include "base/arena.h"

enum repair {
    REPAIR_ENCODING,
    REPAIR_BYTE,
    REPAIR_JUNK_BEFORE,
    REPAIR_JUNK_AFTER,
    REPAIR_AMPERSAND,
    REPAIR_ANGLE_BRACKET,
    REPAIR_HTML_ENTITY,
    REPAIR_EXTERNAL_ENTITY,
    REPAIR_CONTROL,
    REPAIR_PREFIX,
    REPAIR_ATTRIBUTE,
    REPAIR_UNCLOSED,
    REPAIR_STRAY_END,
    REPAIR_CDATA,
    REPAIR_JSON,
    REPAIR_UNREADABLE_ITEM,
    REPAIR_DUPLICATE,
    REPAIR_SHARED_ID,
    REPAIR_CUT_SHORT,
    REPAIR_KINDS,
};

struct repairs {
    size_t counts[REPAIR_KINDS];
};

/* "escaped 3 bare ampersands; cut short", or "" if nothing was wrong. */
const char *repairs_describe(struct arena *arena, const struct repairs *repairs);
