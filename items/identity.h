/* An article must give one `new` event and never overwrite another, whatever its publisher does to ids, links
 * and dates. These rules pair a document's entries with a feed's items, one to one. Where the evidence is
 * even they leave an entry unpaired, since a repeat does less harm than a loss. docs/identity.md explains
 * them by example. Pure, so any thread may call. */
#pragma once

#include "items/evidence.h"

/* A stored item, or a seen id, that an entry may stand for. */
struct candidate {
    uint64_t sequence;
    uint64_t id_hash;
    struct evidence evidence;
    bool read_by_parser_1;
    /* Set for what format 1 pruned or deleted, of which only this and the id are known. */
    struct fallback_key bare_key;
    uint64_t ascii_hash; /* see `struct listing` */
    bool is_foreign;     /* another feed has read it, so its id and link may be of another site */
    bool may_be_planted; /* a stranger may have published it ahead of the real article, to hide that */
    bool taken;          /* it has an entry, or must not get one */
};

enum {
    LONG_TEXT = 50,       /* characters: two articles are unlikely to share so many by chance */
    COUNTER_LIMIT = 1000, /* a smaller number in an id may be a place in the list, or come round again */
};

/* An entry of the document. */
struct listing {
    uint64_t id_hash;
    bool id_is_link, id_is_counter, has_long_text;
    struct evidence evidence;
    struct evidence frozen; /* as parser 1 read the entry */
    struct fallback_key format_1_key;
    /* Of its text without what is not ASCII. Set only if the document's charset is in doubt, when parser 1
     * may have decoded the entry otherwise. */
    uint64_t ascii_hash;
};

/* A listing, what the indexes found for it, and the result. */
struct pairing {
    const struct listing *listing;
    struct candidate *by_id;       /* the one that has its id, first or as an alias; or NULL */
    struct candidate *by_bare_key; /* the one whose `bare_key` is its `format_1_key`, if only one has that */
    struct candidate *match;       /* NULL: it is a new article */
};

struct identity_case {
    struct pairing *pairings;
    size_t pairing_count;
    struct candidate **candidates; /* those that are taken too */
    size_t candidate_count;
    bool polled;
    bool several;      /* the document has more than one entry */
    bool across_feeds; /* the entries are of one feed and the candidates of another, as in a merge */
};

void identity_add_candidate(struct arena *arena, struct identity_case *identity, struct candidate *candidate);

/* Pairs the entries that their id leads to an item from which nothing differs: nearly all, in most documents.
 * It does not read `candidates`. Returns how many are left. */
size_t identity_pair_unchanged(const struct identity_case *identity);

/* Pairs the rest, as far as the rules allow. */
void identity_pair_changed(struct arena *arena, const struct identity_case *identity);
