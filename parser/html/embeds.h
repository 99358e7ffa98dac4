/* A page's players and lazily loaded pictures need frames or scripts, which safe HTML cannot have. This finds
 * the address that such an element would have loaded. Its results are views of the token, neither decoded nor
 * checked. */
#pragma once

#include "parser/html/tokenizer.h"

struct embed_sources {
    struct bytes src, srcset; /* the real ones; either may be empty */
    bool is_lazy;             /* they replace the element's own `src` and `srcset` */
};

/* For an element with the trait HTML_MEDIA. */
struct embed_sources embed_sources_of(const struct html_token *token);

/* The address is `prefix` followed by `reference`. */
struct embed_player {
    struct bytes prefix, reference;
};

/* For an element with the trait HTML_PLAYER. `reference` is empty if it names none, or is not meant to be
 * seen. */
struct embed_player embed_player_of(const struct html_token *token);
