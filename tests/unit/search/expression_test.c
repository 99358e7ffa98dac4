#include "search/text/expression.h"

#include "base/json.h"
#include "base/memory.h"

#include <setjmp.h>

#include <cmocka.h>

struct example {
    const char *q, *text;
    bool matches;
};

static bool has_term(const struct words *words, uint64_t term)
{
    for (size_t i = 0; i < words->count; i++)
        if (words_term(words, i) == term || words_pair_term(words, i) == term)
            return true;
    return false;
}

/* What the index relies on: a clause that an item satisfies has a phrase of which the item has all terms. */
static bool index_would_find(const struct clause *clause, const struct words *words)
{
    bool found = clause->has_negation;
    for (size_t i = 0; i < clause->count; i++) {
        bool all = clause->phrases[i].term_count > 0;
        for (size_t j = 0; j < clause->phrases[i].term_count; j++)
            all &= has_term(words, clause->phrases[i].terms[j]);
        found |= all;
    }
    return found;
}

static void check(const struct example *examples, size_t count, enum entry_field field)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        struct buffer members = {0};
        json_put_string(&members, field == ENTRY_TITLE ? "title" : "content_html", example->text);
        buffer_add_char(&members, ',');
        struct item_fields fields = {0};
        fields.members[field] = buffer_bytes(&members);
        struct words words = {0};
        words_add_fields(&words, &fields);

        struct arena arena = {0};
        struct expression expression;
        struct error error;
        assert_true(expression_parse(&arena, bytes_of(example->q), &expression, &error));
        if (expression_matches(&expression, &words) != example->matches)
            fail_msg("%s should %smatch %s", example->q, example->matches ? "" : "not ", example->text);
        for (size_t i = 0; i < expression.count && example->matches; i++)
            assert_true(index_would_find(&expression.clauses[i], &words));
        arena_free(&arena);
        words_free(&words);
        buffer_free(&members);
    }
}

static void case_accents_and_forms_are_ignored(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"cafe", "CAFÉ", true},         {"café", "cafe\u0301", true},
        {"strasse", "Straße", true},    {"lodz", "Łódź", true},
        {"istanbul", "İstanbul", true}, {"viet", "Việt", true},
        {"οδος", "ΟΔΌΣ", true},         {"елка", "Ёлка", true},
        {"мои", "мой", false},          {"שלום", "שָׁלוֹם", true},
        {"كتب", "كَتَـبَ", true},          {"abc1", "ＡＢＣ１", true},
        {"office", "oﬃce", true},       {"hyphen", "hy\u00ADphen", true},
        {"java", "Java™", true},        {"कल", "काल", false},
        {"काल", "एक काल", true},        {"cat", "category", false},
        {"don't", "don’t", true},       {"🎉", "done🎉", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void unspaced_scripts_match_any_stretch(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"北京", "我在北京工作", true},
        {"京", "我在北京工作", true},
        {"北京工作", "我在北京工作", true},
        {"北京工作", "北京，工作，京工", false},
        {"京北", "我在北京工作", false},
        {"北京　工作", "工作在北京", true},
        {"iphone", "新しいiPhoneを", true},
        {"iphoneを", "新しいiPhoneを", true},
        {"かき", "かぎ", false},
        {"ガス", "ｶﾞｽ代", true},
        {"コーヒー", "缶コーヒーを", true},
        {"서울", "서울에서", true},
        {"서우", "서울에서", false},
        {"한", "\u1112\u1161\u11AB", true},
        {"ไทย", "ภาษาไทยง่าย", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void operators_combine(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"b a", "a b", true},       {"a c", "a b", false},       {"\"a b\"", "a, b", true},
        {"\"b a\"", "a b", false},  {"“b a”", "a b", false},     {"\"b a", "a b", false},
        {"c OR b", "a b", true},    {"c or b", "a b", false},    {"c a OR b", "a b", false},
        {"a -b", "a b", false},     {"a -\"b a\"", "a b", true}, {"-c", "a b", true},
        {"c OR -d", "a b", true},   {"a - b", "a b", true},      {"a-b", "a b", true},
        {"b-a", "a b", false},      {"a OR", "a b", true},       {"OR", "this or that", true},
        {"\"\" ( *", "a b", false}, {"\xFF a", "a b", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void markup_is_no_text(void **state)
{
    (void)state;
    static const struct example html[] = {
        {"one two", "<p>one</p><p>two</p>", true},
        {"word", "<b>w</b>ord", true},
        {"word", "w<br>ord", false},
        {"title", "<a title=\"x\">y</a>", false},
        {"lt", "a &lt; b", false},
        {"\"say hi now\"", "say \"hi\"\nnow\\", true},
    };
    check(html, COUNT_OF(html), ENTRY_CONTENT_HTML);
    static const struct example plain[] = {{"div amp", "<div> &amp;", true}, {"title", "a", false}};
    check(plain, COUNT_OF(plain), ENTRY_TITLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_accents_and_forms_are_ignored),
        cmocka_unit_test(unspaced_scripts_match_any_stretch),
        cmocka_unit_test(operators_combine),
        cmocka_unit_test(markup_is_no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
