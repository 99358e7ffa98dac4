#include "items/identity.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"

#include <stdlib.h>

enum {
    /* These two bound the work for an entry whose values many items share. The newest items come first. */
    HOLDERS_COMPARED = 32,
    PAIRS_KEPT = 4,
    /* The fewest entries that show a change of the whole feed rather than a coincidence. */
    WHOLESALE_ENTRIES = 3,
};

/* Sets of clues. */
enum {
    ID = 1 << CLUE_ID,
    LINK = 1 << CLUE_LINK,
    TITLE = 1 << CLUE_TITLE,
    TEXT = 1 << CLUE_TEXT,
    ENCLOSURE = 1 << CLUE_ENCLOSURE,
    DATE = 1 << CLUE_DATE,
    /* For finding and counting, the ASCII hash is handled as one more clue. */
    CLUE_ASCII = CLUES,
    ASCII = 1 << CLUE_ASCII,
};

/* How an entry compares with a candidate. A clue that either lacks neither agrees nor differs. */
struct comparison {
    const struct identity_case *identity;
    const struct pairing *pairing;
    const struct candidate *candidate;
    unsigned has; /* the entry's clues, without an id that other entries share */
    unsigned agree, differ;
    unsigned distinctive; /* it agrees, and no other entry or candidate has it */
    bool id_was_reused;   /* several candidates have the entry's id */
    bool ids_are_steady;  /* see are_ids_steady() */
    bool has_time_of_day;
};

static struct comparison compare(const struct pairing *pairing, const struct candidate *candidate)
{
    const struct listing *listing = pairing->listing;
    const uint64_t *ours = candidate->evidence.clues,
                   *theirs = (candidate->read_by_parser_1 ? &listing->frozen : &listing->evidence)->clues;
    struct comparison c = {.pairing = pairing,
                           .candidate = candidate,
                           .has_time_of_day = (int64_t)theirs[CLUE_DATE] % (DAY / SECOND) != 0};
    for (unsigned clue = 0; clue < CLUES; clue++) {
        bool agrees = ours[clue] == theirs[clue] || ours[clue] == fingerprint_narrow(theirs[clue]) ||
                      fingerprint_narrow(ours[clue]) == theirs[clue] ||
                      ours[clue] == listing->evidence.clues[clue] ||
                      ours[clue] == listing->frozen.clues[clue];
        c.has |= theirs[clue] ? 1U << clue : 0;
        if (ours[clue] && theirs[clue])
            *(agrees ? &c.agree : &c.differ) |= 1U << clue;
    }
    /* A permalink may be the id of one version and the link of the other. */
    bool has_its_id = candidate == pairing->by_id && !candidate->bare_key.hash;
    if ((theirs[CLUE_ID] && (has_its_id || theirs[CLUE_ID] == ours[CLUE_LINK])) ||
        (ours[CLUE_ID] && ours[CLUE_ID] == theirs[CLUE_LINK])) {
        c.agree |= ID;
        c.differ &= ~(unsigned)ID;
    }
    c.agree |= listing->ascii_hash && listing->ascii_hash == candidate->ascii_hash ? ASCII : 0;
    return c;
}

static bool all(unsigned set, unsigned clues)
{
    return (set & clues) == clues;
}

/* The rules. The table after them gives their order, and the reason for each. */

static bool nothing_differs(const struct comparison *c)
{
    return (c->agree & ~(unsigned)DATE) && !c->differ;
}

static bool only_the_id_differs(const struct comparison *c)
{
    return c->differ == ID && all(c->agree, DATE | LINK) && (c->distinctive & TEXT);
}

/* Whether more items came after it than the polled document has room for, so that it had left the feed. */
static bool had_left(const struct comparison *c)
{
    const struct identity_case *identity = c->identity;
    return identity->polled && identity->candidate_count > identity->pairing_count &&
           c->candidate->sequence <
               identity->candidates[identity->candidate_count - identity->pairing_count]->sequence;
}

static bool id_agrees(const struct comparison *c)
{
    if (!(c->agree & ID) || !(c->has & ID || c->distinctive & ID))
        return false;
    if (!(c->differ & (LINK | DATE)) || !(c->differ & (TITLE | TEXT)))
        return true;
    /* It looks like another article under the same id, unless something else ties the two. A day does not,
     * nor, where the doubt is strong, does a value that other articles have too. */
    unsigned ties =
        c->id_was_reused || had_left(c) || all(c->differ, LINK | DATE) ? c->distinctive : c->agree;
    return ties & (LINK | TITLE | TEXT | ENCLOSURE | (c->has_time_of_day ? DATE : 0));
}

static bool date_and_place_agree(const struct comparison *c)
{
    bool same_place =
        c->agree & LINK || (c->agree & ENCLOSURE && !(c->differ & LINK)) || !(c->has & (ID | LINK));
    if (!(c->agree & DATE) || !(c->agree & (TITLE | TEXT)) || !same_place)
        return false;
    if (all(c->differ, ID | TEXT))
        return c->distinctive & LINK && c->identity->several;
    /* One title, link and day are all that the day's bulletins have in common, too. */
    return !(c->differ & TEXT) || c->has_time_of_day || c->identity->several ||
           c->distinctive & (LINK | TITLE);
}

static bool link_agrees(const struct comparison *c)
{
    if (!(c->distinctive & LINK))
        return false;
    if (c->has & ID) /* an undated entry whose id changes */
        return c->identity->several && !(c->has & DATE) && c->differ == ID && c->agree & (TITLE | TEXT);
    /* A hub pushes an edit alone. If the link is also the id, the publisher says that it is a permalink. */
    bool pushed_edit = !c->identity->polled && c->pairing->listing->id_is_link && c->distinctive & TITLE &&
                       c->identity->candidate_count > 1;
    return c->identity->several || c->agree & TEXT || (c->agree & DATE && c->has_time_of_day) || pushed_edit;
}

static bool date_and_text_agree(const struct comparison *c)
{
    return c->agree & DATE && c->distinctive & TEXT && !(c->differ & (TITLE | LINK));
}

/* An entry that is alone in its document needs a date with a time of day. Without one, the same text under a
 * new link may be another article, such as one advert that is posted for several towns. */
static bool only_the_address_is_new(const struct comparison *c)
{
    return c->differ & LINK && c->agree & DATE && c->distinctive & TEXT &&
           c->pairing->listing->has_long_text && (c->has_time_of_day || c->identity->several);
}

/* Whether the feed shows that its entries have links or enclosures of their own. A feed of one status line
 * does not. */
static bool has_others(const struct comparison *c)
{
    return c->identity->several || (!(c->has & ID) && c->identity->candidate_count > 1);
}

static bool only_date_or_id_is_new(const struct comparison *c)
{
    /* Without an id, the place alone says which article it is, as in link_agrees(). */
    unsigned may_differ = ID | DATE | (c->has & ID || !c->identity->several ? 0 : TEXT);
    return c->distinctive & (LINK | ENCLOSURE) && c->agree & TITLE && !(c->differ & ~may_differ) &&
           has_others(c);
}

static bool story_develops(const struct comparison *c)
{
    const struct listing *listing = c->pairing->listing;
    int64_t gap = (int64_t)(listing->evidence.clues[CLUE_DATE] - c->candidate->evidence.clues[CLUE_DATE]);
    bool is_own_id =
        c->has & c->agree & ID && !c->id_was_reused && !listing->id_is_counter && c->ids_are_steady;
    return is_own_id && c->differ & DATE && gap > -DAY / SECOND && gap < DAY / SECOND;
}

static bool bare_key_agrees(const struct comparison *c)
{
    struct fallback_key ours = c->candidate->bare_key, theirs = c->pairing->listing->format_1_key;
    if (c->candidate == c->pairing->by_bare_key)
        return c->identity->several || c->has_time_of_day || !(c->has & DATE) ||
               c->candidate == c->pairing->by_id;
    bool reused = c->differ & DATE && (ours.hash != theirs.hash || !(c->has & ID || c->identity->several));
    return ours.hash && c->candidate == c->pairing->by_id && !reused;
}

static bool decoded_otherwise(const struct comparison *c)
{
    return c->pairing->listing->ascii_hash && c->candidate->read_by_parser_1 &&
           (c->distinctive & ASCII || (c->distinctive & DATE && c->has_time_of_day));
}

static bool changed_wholesale(const struct comparison *c)
{
    bool same_words =
        (c->distinctive & TEXT && !(c->differ & TITLE)) || (c->distinctive & TITLE && c->agree & DATE);
    bool next_issue = c->differ & DATE && c->differ & (ID | LINK) && !(c->distinctive & LINK);
    return same_words && !next_issue;
}

enum limit {
    /* A push lists too little of the feed to show that a value is distinctive, or that an entry has left. */
    POLLS = 1 << 0,
    /* Another feed's items have never been in this document, and its ids and dates are no guide to these. */
    ONE_FEED = 1 << 1,
    /* It must hold for most of the document, unless the feed is known to have moved. */
    WHOLESALE = 1 << 2,
};

/* Pairs are made in this order, one to one. So an item that is still listed goes to its own entry first, and
 * the later rules find only items that have left the document. docs/identity.md has an example of each. */
static const struct rule {
    bool (*holds)(const struct comparison *c);
    unsigned limits;
} rules[] = {
    /* Most entries are as they were. */
    {nothing_differs, 0},
    /* Ids are made up on each fetch, or are places in the list. So this comes before the id is trusted. */
    {only_the_id_differs, 0},
    /* An id is meant to name one article, but publishers reuse them. */
    {id_agrees, 0},
    /* Store format 1 kept no clues of the items that it pruned or deleted, so its own rule finds those. */
    {bare_key_agrees, 0},
    /* Two articles seldom share a date, an address and words. */
    {date_and_place_agree, 0},
    /* Where there is no id, the link serves as one. */
    {link_agrees, 0},
    /* Some feeds have no links, and no steady ids. */
    {date_and_text_agree, POLLS},
    /* A slug is corrected, or follows a new headline. */
    {only_the_address_is_new, POLLS | ONE_FEED},
    /* A post is dated anew and its id holds the date, or a release is built again. */
    {only_date_or_id_is_new, POLLS | ONE_FEED},
    /* A newsroom rewrites all of a story within hours, and keeps only its id. */
    {story_develops, ONE_FEED},
    /* Parser 1 guessed at doubtful charsets, so all the words that it stored may differ. */
    {decoded_otherwise, 0},
    /* A new domain or new software changes every id and link at once. */
    {changed_wholesale, POLLS | WHOLESALE},
};

static bool applies(const struct rule *rule, const struct comparison *c)
{
    return !(rule->limits & POLLS && !c->identity->polled) &&
           !(rule->limits & ONE_FEED && c->identity->across_feeds) && rule->holds(c);
}

/* What must hold besides a rule, where the two come from different feeds. Many sites have an id such as "1"
 * or a first post called "Hello world", and a stranger can guess the id, link and date of a coming article.
 */
static bool is_credible(const struct comparison *c)
{
    return !c->identity->across_feeds ||
           (!all(c->differ, LINK | DATE) && (!c->candidate->may_be_planted || c->agree & (TITLE | TEXT)));
}

void identity_add_candidate(struct arena *arena, struct identity_case *identity, struct candidate *candidate)
{
    identity->candidates =
        arena_extend(arena, identity->candidates, identity->candidate_count, sizeof(struct candidate *));
    identity->candidates[identity->candidate_count++] = candidate;
}

static void pair(struct pairing *pairing, struct candidate *candidate)
{
    pairing->match = candidate;
    candidate->taken = true;
}

size_t identity_pair_unchanged(const struct identity_case *identity)
{
    size_t left = identity->pairing_count;
    /* If both of an item's ids are listed, it belongs to the first. */
    for (int by_alias = 0; by_alias <= 1; by_alias++)
        for (size_t i = 0; i < identity->pairing_count; i++) {
            struct pairing *pairing = &identity->pairings[i];
            struct candidate *found = pairing->by_id;
            if (!found || found->taken || (found->id_hash != pairing->listing->id_hash) != by_alias)
                continue;
            struct comparison comparison = compare(pairing, found);
            comparison.identity = identity;
            bool has_no_clue = !((comparison.has & ~(unsigned)DATE) | comparison.differ);
            if ((has_no_clue || nothing_differs(&comparison)) && is_credible(&comparison)) {
                pair(pairing, found);
                left--;
            }
        }
    return left;
}

/* Finding the pairs that are worth comparing. */

/* Who has one value of one clue. */
struct holders {
    size_t entries, candidates;
    struct holder {
        struct candidate *candidate;
        struct holder *next;
    } * untaken; /* newest first */
};

struct pair {
    struct pairing *pairing;
    struct candidate *candidate;
    size_t rule;
    int agreements;
};

struct matcher {
    struct arena *arena;
    const struct identity_case *identity;
    struct table holders; /* of the values that unpaired entries have */
    struct pair *pairs;
    size_t pair_count;
    bool ids_are_steady; /* the feed shows that it gives each article an id of its own */
};

static struct holders *holders_of(struct matcher *matcher, unsigned clue, uint64_t value, bool make)
{
    uint64_t key = (clue == CLUE_TITLE || clue == CLUE_TEXT ? fingerprint_narrow(value) : value) +
                   ((uint64_t)clue << 60);
    struct holders *holders = value ? table_get(&matcher->holders, key) : NULL;
    if (value && !holders && make)
        table_put(&matcher->holders, key, holders = ARENA_NEW(matcher->arena, struct holders, 1));
    return holders;
}

static uint64_t value_of(const struct evidence *evidence, uint64_t ascii_hash, unsigned clue)
{
    return clue == CLUE_ASCII ? ascii_hash : evidence->clues[clue];
}

/* Where to look for an entry's item: under each clue as either parser read it, and with id and link
 * exchanged. */
struct lookups {
    struct holders *own[CLUES + 1], *frozen[CLUES + 1], *crossed[2];
};

static struct lookups lookups_of(struct matcher *matcher, const struct listing *listing, bool make)
{
    struct lookups lookups = {
        .crossed = {holders_of(matcher, CLUE_LINK, listing->evidence.clues[CLUE_ID], make),
                    holders_of(matcher, CLUE_ID, listing->evidence.clues[CLUE_LINK], make)}};
    for (unsigned clue = 0; clue <= CLUE_ASCII; clue++) {
        uint64_t own = value_of(&listing->evidence, listing->ascii_hash, clue),
                 frozen = value_of(&listing->frozen, listing->ascii_hash, clue);
        lookups.own[clue] = holders_of(matcher, clue, own, make);
        lookups.frozen[clue] = frozen == own ? NULL : holders_of(matcher, clue, frozen, make);
    }
    return lookups;
}

static void count_holders(struct matcher *matcher)
{
    const struct identity_case *identity = matcher->identity;
    for (size_t i = 0; i < identity->pairing_count; i++)
        if (!identity->pairings[i].match)
            lookups_of(matcher, identity->pairings[i].listing, true);
    for (size_t i = 0; i < identity->pairing_count; i++) {
        struct lookups lookups = lookups_of(matcher, identity->pairings[i].listing, false);
        for (unsigned clue = 0; clue <= CLUE_ASCII; clue++) {
            if (lookups.own[clue])
                lookups.own[clue]->entries++;
            if (lookups.frozen[clue])
                lookups.frozen[clue]->entries++;
        }
    }
    for (size_t i = 0; i < identity->candidate_count; i++)
        for (unsigned clue = 0; clue <= CLUE_ASCII; clue++) {
            struct candidate *candidate = identity->candidates[i];
            struct holders *holders =
                holders_of(matcher, clue, value_of(&candidate->evidence, candidate->ascii_hash, clue), false);
            if (holders)
                holders->candidates++;
            if (holders && !candidate->taken) {
                struct holder *holder = ARENA_NEW(matcher->arena, struct holder, 1);
                *holder = (struct holder){candidate, holders->untaken};
                holders->untaken = holder;
            }
        }
}

static void weigh(struct comparison *c, const struct lookups *lookups)
{
    for (unsigned clue = 0; clue <= CLUE_ASCII; clue++) {
        /* Parser 2 read most clues as parser 1 did, such as a link that is still wrapped. */
        bool is_frozen =
            c->candidate->read_by_parser_1 ||
            (clue < CLUES && c->candidate->evidence.clues[clue] == c->pairing->listing->frozen.clues[clue]);
        const struct holders *holders =
            is_frozen && lookups->frozen[clue] ? lookups->frozen[clue] : lookups->own[clue];
        if (clue == CLUE_ID && !holders)
            holders = lookups->own[CLUE_LINK];
        if (holders && holders->entries == 1 && holders->candidates <= 1)
            c->distinctive |= c->agree & 1U << clue;
    }
    const struct holders *id = lookups->own[CLUE_ID];
    c->id_was_reused = id && id->candidates > 1;
    if (id && id->entries > 1) {
        c->has &= ~(unsigned)ID;
        c->agree &= ~(unsigned)ID;
    }
}

static int best_first(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    if (a->rule != b->rule)
        return a->rule < b->rule ? -1 : 1;
    if (a->agreements != b->agreements)
        return b->agreements - a->agreements;
    if (a->candidate != b->candidate)
        return a->candidate->sequence > b->candidate->sequence ? -1 : 1;
    return (a->pairing < b->pairing) - (a->pairing > b->pairing);
}

/* The best pairs of one entry so far. */
struct shortlist {
    struct pairing *pairing;
    struct lookups lookups;
    struct pair pairs[PAIRS_KEPT + 1];
    size_t count;
};

static void consider(const struct matcher *matcher, struct shortlist *list, struct candidate *candidate)
{
    if (!candidate || candidate->taken)
        return;
    for (size_t i = 0; i < list->count; i++)
        if (list->pairs[i].candidate == candidate)
            return;
    struct comparison comparison = compare(list->pairing, candidate);
    comparison.identity = matcher->identity;
    comparison.ids_are_steady = matcher->ids_are_steady;
    weigh(&comparison, &list->lookups);
    size_t rule = 0;
    while (rule < COUNT_OF(rules) && !applies(&rules[rule], &comparison))
        rule++;
    if (rule == COUNT_OF(rules) || !is_credible(&comparison))
        return;
    list->pairs[list->count++] =
        (struct pair){list->pairing, candidate, rule, __builtin_popcount(comparison.agree)};
    qsort(list->pairs, list->count, sizeof *list->pairs, best_first);
    list->count = LESSER(list->count, PAIRS_KEPT);
}

static void consider_holders(const struct matcher *matcher, struct shortlist *list,
                             const struct holders *holders)
{
    const struct holder *holder = holders ? holders->untaken : NULL;
    for (size_t i = 0; holder && i < HOLDERS_COMPARED; i++, holder = holder->next)
        consider(matcher, list, holder->candidate);
}

static void propose_pairs(struct matcher *matcher, struct pairing *pairing)
{
    struct shortlist list = {pairing, .lookups = lookups_of(matcher, pairing->listing, false)};
    consider(matcher, &list, pairing->by_id);
    consider(matcher, &list, pairing->by_bare_key);
    for (unsigned clue = 0; clue <= CLUE_ASCII; clue++) {
        consider_holders(matcher, &list, list.lookups.own[clue]);
        consider_holders(matcher, &list, list.lookups.frozen[clue]);
    }
    for (size_t i = 0; i < COUNT_OF(list.lookups.crossed); i++)
        consider_holders(matcher, &list, list.lookups.crossed[i]);
    for (size_t i = 0; i < list.count; i++) {
        matcher->pairs =
            arena_extend(matcher->arena, matcher->pairs, matcher->pair_count, sizeof(struct pair));
        matcher->pairs[matcher->pair_count++] = list.pairs[i];
    }
}

static int oldest_first(const void *left, const void *right)
{
    const struct candidate *a = *(struct candidate *const *)left, *b = *(struct candidate *const *)right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

/* Not if most ids have come with other dates, as when they start again or another site's feed is served. A
 * hub pushes an edit alone, so there it is enough that the feed has other items. */
static bool are_ids_steady(const struct identity_case *identity)
{
    size_t moved = 0;
    for (size_t i = 0; i < identity->pairing_count; i++) {
        const struct pairing *pairing = &identity->pairings[i];
        moved += pairing->by_id && !pairing->match && !(compare(pairing, pairing->by_id).agree & DATE);
    }
    return identity->polled || identity->several ? 2 * moved <= identity->pairing_count
                                                 : identity->candidate_count > 1;
}

void identity_pair_changed(struct arena *arena, const struct identity_case *identity)
{
    qsort(identity->candidates, identity->candidate_count, sizeof(struct candidate *), oldest_first);
    struct matcher matcher = {arena, identity, .holders.arena = arena,
                              .ids_are_steady = are_ids_steady(identity)};
    count_holders(&matcher);
    for (size_t i = 0; i < identity->pairing_count; i++)
        if (!identity->pairings[i].match)
            propose_pairs(&matcher, &identity->pairings[i]);
    if (!matcher.pair_count)
        return;

    qsort(matcher.pairs, matcher.pair_count, sizeof *matcher.pairs, best_first);
    struct pair *end = matcher.pairs + matcher.pair_count;
    size_t wholesale = 0;
    for (struct pair *next = matcher.pairs; next < end; next++) {
        if (next->pairing->match || next->candidate->taken) {
            next->pairing = NULL;
            continue;
        }
        pair(next->pairing, next->candidate);
        wholesale += (rules[next->rule].limits & WHOLESALE) != 0;
    }
    if (wholesale >= WHOLESALE_ENTRIES && 2 * wholesale > identity->pairing_count)
        return;
    for (struct pair *next = matcher.pairs; next < end; next++)
        if (next->pairing && rules[next->rule].limits & WHOLESALE && !next->candidate->is_foreign)
            next->pairing->match = NULL;
}
