#include "items/identity.h"

#include "base/memory.h"

#include <setjmp.h>

#include <cmocka.h>

enum {
    MOST = 4,
    SOME_DAY = 20000 * 86400,
};

/* An entry or an item is five characters, for id, link, title, text and date; a dot is an absent one. A date
 * that is a digit has no time of day. `pairs` has, for each entry, the place of its item, or a dash. */
static const struct example {
    const char *name, *items, *entries, *pairs;
    bool pushed;
} examples[] = {
    {"unchanged", "aAtxd bBuye", "bBuye aAtxd", "10", false},
    {"an edit under its id", "aAtxd", "aAuye", "0", true},
    {"a reused id", "aAtxd", "aBuye", "-", true},
    {"a day does not save a reused id", "aAtx1", "aBuy1", "-", true},
    {"nor does a title that all have", "aAtxd bBtye", "aCtzf", "-", false},
    {"nor a link that all have, once it has left", "aAtxd bAuye", "aAvzf", "-", false},
    {"a new id", "aAtxd", "bAtxd", "0", true},
    {"one link and day", "aAtx1", "bAuy1", "-", true},
    {"one link, day and title", "aAtx1 bAty1", ".Atz1", "-", true},
    {"the item is listed still", "aAtxd", "bAtxd aAtxd", "-0", false},
    {"ids are positions", "aAtxd bAuye", "aAvzf bAtxd", "-0", false},
    {"no id, rewritten", ".Atxd .Buye", ".Avzf .Buye", "01", false},
    {"no id, rewritten, alone", ".Atxd", ".Avzf", "-", false},
    {"the permalink was the id", ".Atxd", "ABuxd", "0", true},
    {"no link, by poll", "a.txd", "b.txd", "0", false},
    {"no link, by push", "a.txd", "b.txd", "-", true},
    {"a new domain", "aAtxd bBuye cCvzf", "iItxd jJuye kKvzf lLwqg", "012-", false},
    {"two are a coincidence", "aAtxd bBuye", "iItxd jJuye", "--", false},
    {"a new date and id", "aAtxd bBuye", "iAtxf bBuye", "01", false},
    {"a new date, id and text", "aAtxd bBuye", "iAtzf bBuye", "-1", false},
    {"a story develops", "aAtxd bBuye", "aCvzf bBuye", "01", false},
    {"but not all at once", "aAtxd bBuye", "aCvzf bDwqg", "--", false},
    {"the next day's bulletins", "aAtx1 bBuy1 cCvz1", "iItx2 jJuy2 kKvz2", "---", false},
};

static uint64_t clue_of(char c)
{
    return c == '.' ? 0 : (uint64_t)c;
}

static size_t read_all(const char *text, struct evidence evidence[MOST])
{
    size_t count = 0;
    for (struct bytes rest = bytes_of(text); rest.size; count++) {
        const char *c = bytes_cut(&rest, ' ').data;
        uint64_t date = ascii_is_digit(c[4]) ? SOME_DAY + clue_of(c[4]) * 86400 : clue_of(c[4]);
        evidence[count] = (struct evidence){{[CLUE_ID] = clue_of(c[0]),
                                             [CLUE_LINK] = clue_of(c[1]),
                                             [CLUE_TITLE] = clue_of(c[2]),
                                             [CLUE_TEXT] = clue_of(c[3]),
                                             [CLUE_DATE] = date}};
    }
    return count;
}

static void check(const struct example *example)
{
    struct evidence items[MOST], entries[MOST];
    struct candidate candidates[MOST], *listed[MOST];
    struct listing listings[MOST];
    struct pairing pairings[MOST];
    struct identity_case identity = {pairings, read_all(example->entries, entries), listed,
                                     read_all(example->items, items), .polled = !example->pushed};
    identity.several = identity.pairing_count > 1;
    for (size_t i = 0; i < identity.candidate_count; i++) {
        candidates[i] = (struct candidate){i + 1, items[i].clues[CLUE_ID], .evidence = items[i]};
        listed[i] = &candidates[i];
    }
    for (size_t i = 0; i < identity.pairing_count; i++) {
        listings[i] =
            (struct listing){entries[i].clues[CLUE_ID], .evidence = entries[i], .frozen = entries[i]};
        pairings[i] = (struct pairing){.listing = &listings[i]};
        for (size_t j = 0; j < identity.candidate_count; j++)
            if (listings[i].id_hash && listings[i].id_hash == candidates[j].id_hash)
                pairings[i].by_id = &candidates[j];
    }

    struct arena arena = {0};
    if (identity_pair_unchanged(&identity))
        identity_pair_changed(&arena, &identity);
    arena_free(&arena);
    char pairs[MOST + 1] = "";
    for (size_t i = 0; i < identity.pairing_count; i++)
        pairs[i] = "-0123"[pairings[i].match ? pairings[i].match->sequence : 0];
    if (!string_equal(pairs, example->pairs))
        fail_msg("%s: %s", example->name, pairs);
}

static void each_entry_finds_its_item(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        check(&examples[i]);
}

static bool reads_differently(uint64_t ours, uint64_t theirs, enum clue clue)
{
    struct evidence a = {0}, b = {0};
    a.clues[clue] = ours;
    b.clues[clue] = theirs;
    return evidence_reads_differently(&a, &b);
}

static void a_fingerprint_of_parser_1_reads_like_the_whole_one(void **state)
{
    (void)state;
    for (enum clue clue = CLUE_TITLE; clue <= CLUE_TEXT; clue++) {
        assert_false(reads_differently(0x22222222, 0x1111111122222222, clue));
        assert_false(reads_differently(0x1111111122222222, 0x22222222, clue));
        assert_true(reads_differently(0x33333333, 0x1111111122222222, clue));
        assert_true(reads_differently(0, 0x1111111100000000, clue));
    }
    assert_false(reads_differently(1, 2, CLUE_LINK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_entry_finds_its_item),
                                       cmocka_unit_test(a_fingerprint_of_parser_1_reads_like_the_whole_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
