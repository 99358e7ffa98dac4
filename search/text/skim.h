/* Splitting an article into words costs several times as much as serving it, and most items that a search
 * looks at do match. So this looks for each phrase as it was typed, and splits only the few words around it.
 * That can prove a phrase present, but not absent: accents and tags spell a word in many ways. Pure. */
#pragma once

#include "search/text/expression.h"

enum skim_result {
    SKIM_FAILS,
    SKIM_UNSURE, /* ask expression_matches(), which agrees with the other two */
    SKIM_MATCHES,
};

/* With NULL `fields`, it goes by the facts alone. `scratch` is overwritten. */
enum skim_result skim_item(const struct expression *expression, const struct item_fields *fields,
                           struct phrase_facts facts, struct words *scratch);
