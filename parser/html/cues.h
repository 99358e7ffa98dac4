/* A feed has no style sheet, but a tag's own style and some well-known classes still say how it was meant to
 * look. This reads them. Pure, so any thread may call. */
#pragma once

#include "parser/html/tokenizer.h"

enum cue {
    CUE_HIDDEN = 1 << 0,
    CUE_STRUCK = 1 << 1,
    CUE_LINE_NUMBERS = 1 << 2,
    CUE_GUTTER = 1 << 3, /* line numbers in a listing or a table, but anything elsewhere */
};

/* A set of them, for a start tag. */
unsigned cues_of(const struct html_token *token);
