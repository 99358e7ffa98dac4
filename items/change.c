#include "items/change.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "items/look.h"
#include "storage/tree.h"

#include <stdlib.h>

enum {
    TEMPLATE_WORDS = 40, /* the most that a template adds to a field, or removes from it */
    /* Text from this code point on has no spaces, so each character counts as a word. */
    FIRST_IDEOGRAPH = 0x2E80,
    FIRST_PUNCTUATION = 0x2000,
    LAST_PUNCTUATION = 0x206F,
};

/* How much more often each word occurs after an edit than before it. */
struct tally {
    struct arena *arena;
    struct count {
        uint64_t word;
        int64_t gain;
    } * counts;
    size_t size;
};

static void tally_add(struct tally *tally, uint64_t word, int64_t gain)
{
    tally->counts = arena_extend(tally->arena, tally->counts, tally->size, sizeof *tally->counts);
    tally->counts[tally->size++] = (struct count){word, gain};
}

static bool is_part_of_word(uint32_t c)
{
    return c < 0x80 ? ascii_is_letter((char)c) || ascii_is_digit((char)c)
                    : c >= 0xC0 && (c < FIRST_PUNCTUATION || c > LAST_PUNCTUATION);
}

static void tally_add_words(struct tally *tally, struct bytes text, int64_t gain)
{
    while (text.size) {
        size_t size = 0, next;
        uint32_t c = 0;
        while ((next = utf8_decode(bytes_skip(text, size), &c)) && is_part_of_word(c) && c < FIRST_IDEOGRAPH)
            size += next;
        if (!size && c >= FIRST_IDEOGRAPH)
            size = next;
        if (size)
            tally_add(tally, bytes_hash(bytes_take(text, size), 0), gain);
        text = bytes_skip(text, size ? size : GREATER(next, 1));
    }
}

static int by_word(const void *left, const void *right)
{
    const struct count *a = left, *b = right;
    return (a->word > b->word) - (a->word < b->word);
}

/* Leaves one count for each word that has gained or lost, in order. */
static void tally_settle(struct tally *tally)
{
    if (!tally->size)
        return;
    qsort(tally->counts, tally->size, sizeof *tally->counts, by_word);
    size_t kept = 0;
    for (size_t i = 0; i < tally->size;) {
        struct count sum = {tally->counts[i].word, 0};
        while (i < tally->size && tally->counts[i].word == sum.word)
            sum.gain += tally->counts[i++].gain;
        if (sum.gain)
            tally->counts[kept++] = sum;
    }
    tally->size = kept;
}

/* The words that were added, with `sign` 1, or removed, with -1. */
static int64_t tally_total(const struct tally *tally, int64_t sign)
{
    int64_t total = 0;
    for (size_t i = 0; i < tally->size; i++)
        total += GREATER(sign * tally->counts[i].gain, 0);
    return total;
}

/* A hash of which words were added and which were removed, however often. */
static uint64_t tally_hash(const struct tally *tally, uint64_t hash)
{
    for (size_t i = 0; i < tally->size; i++)
        hash = bytes_hash(KEY(tally->counts[i].word, tally->counts[i].gain > 0), hash);
    return hash;
}

/* A footer such as "The post TITLE appeared first on SITE" is the same in every entry but for the title. */
static void tally_discount_title(struct tally *tally, const struct tally *title)
{
    for (int64_t sign = -1; sign <= 1 && tally->size; sign += 2) {
        bool has_title = true;
        for (size_t i = 0; i < title->size && has_title; i++) {
            const struct count *found =
                bsearch(&title->counts[i], tally->counts, tally->size, sizeof *found, by_word);
            has_title = found && sign * found->gain >= title->counts[i].gain;
        }
        for (size_t i = 0; i < title->size && has_title; i++)
            tally_add(tally, title->counts[i].word, -sign * title->counts[i].gain);
        tally_settle(tally);
    }
}

/* What an edit does to all its fields together. */
struct difference {
    struct tally words;
    struct tally links;      /* whole addresses */
    struct tally link_words; /* the words in those addresses */
};

static void add_links(struct difference *difference, const struct look *look, int64_t gain)
{
    tally_add_words(&difference->link_words, buffer_bytes(&look->links), gain);
    for (struct bytes rest = buffer_bytes(&look->links); rest.size;)
        tally_add(&difference->links, bytes_hash(bytes_cut(&rest, '\n'), 0), gain);
}

/* False if it is too large for a template. */
static bool add_field(struct difference *difference, const struct look *before, const struct look *after,
                      const struct tally *title)
{
    struct tally words = {.arena = difference->words.arena};
    tally_add_words(&words, buffer_bytes(&before->words), -1);
    tally_add_words(&words, buffer_bytes(&after->words), 1);
    tally_settle(&words);
    if (title)
        tally_discount_title(&words, title);
    for (size_t i = 0; i < words.size; i++)
        tally_add(&difference->words, words.counts[i].word, words.counts[i].gain);
    add_links(difference, before, -1);
    add_links(difference, after, 1);
    return tally_total(&words, 1) <= TEMPLATE_WORDS && tally_total(&words, -1) <= TEMPLATE_WORDS;
}

/* A footer's links often lead to each entry's own page, so beside words only their number counts. Where no
 * word changes, the links must change alike, as they do under a new domain. */
static uint64_t difference_hash(struct difference *difference)
{
    tally_settle(&difference->words);
    if (!difference->words.size) {
        tally_settle(&difference->link_words);
        return tally_hash(&difference->link_words, 0) | 1;
    }
    tally_settle(&difference->links);
    uint64_t added = (uint64_t)tally_total(&difference->links, 1),
             removed = (uint64_t)tally_total(&difference->links, -1);
    return tally_hash(&difference->words, bytes_hash(KEY(added, removed), 0)) | 1;
}

/* Whether a reader would notice the edit of that field. If so, the two looks are set. */
static bool field_shows_edit(const struct versions *versions, enum entry_field field, struct look looks[2])
{
    if (!(versions->edited & FIELD_BIT(field)))
        return false;
    look_at_both(&looks[0], &looks[1], field, item_field(versions->before, field),
                 item_field(versions->after, field));
    return !look_equal(&looks[0], &looks[1]);
}

uint64_t change_signature(const struct versions *versions)
{
    struct arena arena = {0};
    struct tally title = {.arena = &arena};
    struct difference difference = {title, title, title};
    tally_add_words(&title, bytes_of(stored_text(&arena, item_field(versions->after, ENTRY_TITLE))), 1);
    tally_settle(&title);

    struct look looks[2] = {0};
    bool shows = false, is_small = true;
    for (enum entry_field field = 0; field < ENTRY_FIELDS && is_small; field++)
        if (field_shows_edit(versions, field, looks)) {
            shows = true;
            is_small = add_field(&difference, &looks[0], &looks[1],
                                 versions->edited & FIELD_BIT(ENTRY_TITLE) ? NULL : &title);
        }
    uint64_t signature = shows && is_small ? difference_hash(&difference) : 0;
    look_free(&looks[0]);
    look_free(&looks[1]);
    arena_free(&arena);
    return signature;
}

struct item_change change_of(const struct versions *versions, uint64_t template)
{
    struct item_change change = {.is_minor = true};
    struct look looks[2] = {0};
    for (enum entry_field field = 0; field < ENTRY_FIELDS; field++)
        if (versions->taken & FIELD_BIT(field) &&
            !bytes_equal(versions->before->members[field], versions->after->members[field])) {
            change.fields |= FIELD_BIT(field);
            change.is_minor = change.is_minor && !field_shows_edit(versions, field, looks);
        }
    look_free(&looks[0]);
    look_free(&looks[1]);
    if (!change.is_minor && template && change_signature(versions) == template) {
        change.is_minor = true;
        change.template = template;
    }
    return change;
}

struct item_change change_between_copies(struct txn *txn, const struct item *before, const struct item *after,
                                         uint64_t template)
{
    if (before->deleted)
        return change_of_everything(after);
    struct item_fields old = {0}, new = {0};
    uint64_t taken = ALL_FIELDS & ~FIELD_BIT(ENTRY_ID);
    struct versions versions = {&old, &new, taken, taken & ~fields_with_trait(FIELD_NO_EDIT)};
    bool are_intact = item_fields_load(&old, txn, before) && item_fields_load(&new, txn, after);
    struct item_change change = are_intact ? change_of(&versions, template) : change_of_everything(after);
    item_fields_free(&old);
    item_fields_free(&new);
    return change;
}
