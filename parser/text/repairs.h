/* A user who wonders why a feed looks odd needs to know what was wrong with it. Each stage of parsing
 * counts its repairs here, and the counts become a phrase in the feed's history. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"

enum repair {
    REPAIR_RIVAL_LABELS,
    REPAIR_NO_LABEL,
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

struct charset {
    char name[40];      /* for iconv; "" for none */
    const char *origin; /* why it was chosen, as a clause: "which the Content-Type names" */
    size_t unit;        /* the bytes to skip after a fault */
};

struct repairs {
    size_t counts[REPAIR_KINDS];
    struct charset charset; /* that the body was read as */
    bool encoding_in_doubt; /* see `struct document` */
};

/* "escaped 3 bare ampersands; cut short", or "" if nothing was wrong. */
const char *repairs_describe(struct arena *arena, const struct repairs *repairs);
