#include "search/text/expression.h"

#include "base/json.h"
#include "base/memory.h"
#include "search/match.h"
#include "search/text/skim.h"
#include "search/text/story.h"

#include <setjmp.h>

#include <cmocka.h>

struct example {
    const char *q, *text;
    bool matches;
};

static bool has_term(const struct words *words, struct term_range terms)
{
    for (size_t i = 0; i < words->count; i++)
        if ((words_term(words, i) >= terms.first && words_term(words, i) <= terms.last) ||
            words_pair_term(words, i) == terms.first)
            return true;
    return false;
}

/* What the index relies on: an item that has a phrase has all its terms. */
static void check_terms(const struct expression *expression, const struct words *words)
{
    for (size_t i = 0; i < expression->count; i++)
        check_terms(&expression->parts[i], words);
    if (expression->phrase && expression_matches(expression, words) != expression->negated)
        for (size_t i = 0; i < expression->phrase->term_count; i++)
            assert_true(has_term(words, expression->phrase->terms[i]));
}

static void check(const struct example *examples, size_t count, enum entry_field field)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        struct buffer members = {0};
        json_put_string(&members, field_table[field].name, example->text);
        buffer_add_char(&members, ',');
        struct item_fields fields = {0};
        fields.members[field] = buffer_bytes(&members);
        struct words words = {0};
        words_set_item(&words, &fields, "");

        struct arena arena = {0};
        struct expression expression;
        struct error error;
        assert_true(expression_parse(&arena, bytes_of(example->q), &expression, &error));
        if (expression_matches(&expression, &words) != example->matches)
            fail_msg("%s should %smatch %s", example->q, example->matches ? "" : "not ", example->text);
        check_terms(&expression, &words);
        assert_int_not_equal(skim_item(&expression, &fields, (struct phrase_facts){0}, &words),
                             example->matches ? SKIM_FAILS : SKIM_MATCHES);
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

static void keyboards_and_digits_of_any_script_agree(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"\u0643\u062A\u0627\u0628", "\u06A9\u062A\u0627\u0628", true},
        {"\u06A9\u062A\u0627*", "\u0643\u062A\u0627\u0628\u064A", true},
        {"\u0639\u0644\u06CC", "\u0639\u0644\u064A", true},
        {"\u0645\u0648\u0633\u06CC", "\u0645\u0648\u0633\u0649", true},
        {"\u062E\u0627\u0646\u0647", "\u062E\u0627\u0646\u06C0", true},
        {"\u0643\u0644", "\uFB90\uFEDE", true},
        {"\u06A9\u0644", "\u06AF\u0644", false},
        {"1403", "\u06F1\u06F4\u06F0\u06F3", true},
        {"\u0661\u0669", "19", true},
        {"\u0661\u0669", "\u06F1\u06F9", true},
        {"18", "\u06F1\u06F9", false},
        {"2567", "ปี๒๕๖๗", true},
        {"20", "२०", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void signs_belong_to_names(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"c++", "New in C++.", true},
        {"c++", "Vitamin C", false},
        {"c++", "C#", false},
        {"c#", "C#, F#", true},
        {"c#", "Vitamin C", false},
        {"f#", "F♯ minor", true},
        {"c", "C++ and C#", false},
        {"c", "C/C++", true},
        {"c*", "C++", true},
        {"c++", "C++20", true},
        {"c++20", "C++ 20", true},
        {"c#", "C#9", true},
        {"c++", "Ｃ＋＋入門", true},
        {"-c++", "Vitamin C", true},
        {"c++*", "C++Now", true},
        {"disney+", "Disney+ grows", true},
        {"disney+", "Disney grows", false},
        {"\"disney grows\"", "Disney+ grows", true},
        {"notepad++", "Notepad+", false},
        {"notepad", "Notepad++", true},
        {"5", "5+ ways", true},
        {"a+b", "a b", true},
        {"x", "x+1", true},
        {"issue#5", "issue 5", true},
        {"#rust", "Rust", true},
        {".net", "ASP.NET", true},
        {".net", "On .NET", true},
        {".net", "Up. Net income", false},
        {"net", ".NET", true},
        {"node.js", "Node JS", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void a_space_may_follow_a_fields_colon(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"title: a", "a b", true},       {"author: a", "author a", false}, {"-title:  a", "a b", false},
        {"title: \"a b\"", "a b", true}, {"title: (c OR b)", "a b", true}, {"title: ", "title", true},
        {"tag: OR c", "tag", true},      {"(a tag: ) b", "a b tag", true}, {"tag: -a", "tag", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void ruby_readings_stand_apart(void **state)
{
    (void)state;
    const char *ruby = "<p>この<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt lang=\"ja\">じ</rt></ruby>を"
                       "<ruby>読<rt><b>よ</b></rt></ruby>む</p>";
    const struct example examples[] = {
        {"この漢字を読む", ruby, true}, {"かんじ", ruby, true},  {"漢かん", ruby, false},
        {"じよ", ruby, false},          {"むかん", ruby, false}, {"rt", ruby, false},
        {"b", "<ruby>a<rt>b", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_CONTENT_HTML);
}

static void titles_of_one_story_have_one_hash(void **state)
{
    (void)state;
    static const struct example pairs[] = {
        {"Storm closes the café, again", "STORM closes the cafe again! - The Daily Post", true},
        {"Storm closes the harbour again | Post", "Storm closes the harbour again — Herald", true},
        {"Storm closes the harbour - Post", "Storm closes the harbour - Post", false},
        {"Storm closes the harbour again", "Storm closes the harbour again today", false},
        {"Storm closes the harbour again", "Again storm closes the harbour", false},
        {"Live - storm closes the harbour again", "Live: storm closes the harbour again", true},
        {"How we built our house - part 1 - Post", "How we built our house - part 2 - Post", false},
        {"What is new in C++", "What is new in C#", false},
        {"台風で東京の港が再び閉鎖｜新聞", "台風で、東京の港が再び閉鎖", true},
        {"今日の天気", "今日の天気", false},
        {"", "", false},
    };
    for (const struct example *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        uint64_t hash = story_hash(bytes_of(pair->q));
        if ((hash && hash == story_hash(bytes_of(pair->text))) != pair->matches)
            fail_msg("%s should %sbe the story of %s", pair->q, pair->matches ? "" : "not ", pair->text);
    }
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

static void brackets_and_keywords_nest(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"a AND b", "a b", true},    {"a AND c", "a b", false},
        {"a and b", "a b", false},   {"a NOT b", "a b", false},
        {"a NOT c", "a b", true},    {"NOT NOT a", "a b", true},
        {"NOT -a", "a b", true},     {"c OR NOT d", "a b", true},
        {"(c a) OR b", "a b", true}, {"c (a OR b)", "a b", false},
        {"-(a c)", "a b", true},     {"NOT(a OR c)", "a b", false},
        {"-(-(a))", "a b", true},    {"((c OR (a b)) -d", "a b", true},
        {"a) b", "a b", true},       {"a ()", "a b", true},
        {"a OR () c", "a b", true},  {"a (NOT) AND", "a b", true},
        {"a NOT", "a b", true},      {"NOT", "not", true},
        {"AND", "a b", false},       {"\"a AND b\"", "a and b", true},
        {"-()", "a b", false},       {"title:(c OR b)", "a b", true},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void a_star_makes_a_prefix(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"vaccin*", "Vaccines", true},
        {"vaccin*", "vaccin", true},
        {"vaccin*", "vacci nation", false},
        {"v*", "a vaccine", true},
        {"vac*", "vaccination", true},
        {"vaccinati*", "vaccinated", false},
        {"vaccinati*", "vaccination", true},
        {"cin*", "vaccine", false},
        {"cafe*", "CAFÉS", true},
        {"прив*", "Привет", true},
        {"мой*", "моими", false},
        {"stras*", "Straße", true},
        {"\"solar ecl*\"", "solar eclipse", true},
        {"\"solar ecl\"*", "eclipse solar", false},
        {"e-ma*", "e-mail", true},
        {"北京*", "我在北京工作", true},
        {"-vac*", "vaccine", false},
    };
    check(examples, COUNT_OF(examples), ENTRY_TITLE);
}

static void sites_and_languages_take_in_those_below_them(void **state)
{
    (void)state;
    static const struct example links[] = {
        {"site:example.org", "https://a.b.Example.org:8080/x", true},
        {"site:example.org", "https://badexample.org/", false},
        {"site:example.org", "https://example.org.test/example.org", false},
        {"site:example.org", "https://example.org@a.test/", false},
        {"site:a.example.org", "https://example.org/", false},
        {"site:https://example.org/", "http://example.org./x", true},
        {"SITE:*.example.org", "http://www.example.org", true},
        {"site:bücher.test", "http://xn--bcher-kva.test/", true},
        {"site:example.org/shorts", "https://www.example.org/shorts/1", true},
        {"site:example.org/shorts", "https://example.org/watch?v=/shorts", false},
        {"site:example.org/shorts", "https://a.test/shorts/1", false},
        {"site:example.org/shorts", "https://example.org", false},
        {"-site:example.org/shorts", "https://example.org/watch", true},
        {"site: https://example.org/R/c/*", "http://example.org:81/r/C/1", true},
        {"site:example.org/r/c/", "http://example.org/r/cpp", false},
        {"site:example.org/bücher", "http://example.org/b%C3%BCcher/1", true},
        {"site:example.org/?cat=2", "http://example.org?cat=2&p=1", true},
        {"site:example.org/?cat=2", "http://example.org/?cat=3", false},
        {"site:(a.test/x OR example.org/y)", "http://example.org/x", false},
        {"org", "https://example.org/", false},
    };
    check(links, COUNT_OF(links), ENTRY_URL);
    static const struct example languages[] = {
        {"lang:pt", "pt-BR", true}, {"lang:pt-br", "pt_BR", true}, {"lang:pt-BR", "pt", false},
        {"lang:fi", "fil", false},  {"pt", "pt", false},
    };
    check(languages, COUNT_OF(languages), ENTRY_LANGUAGE);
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

static void add_any(struct buffer *out, const char *const *pieces, size_t count, uint64_t *state)
{
    *state = words_mix(*state, *state >> 29) + 1;
    buffer_add_string(out, pieces[(*state >> 33) % count]);
}

static void skimming_agrees_with_reading_it_all(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "cat",    "Cat",  "cat",   "dog", "s",    "é",   "\u00AD",
        "京",     "都",   "+",     ".",   " ",    " ",   " ",
        " ",      "\n",   "&amp;", "<b>", "</b>", "<p>", "<a title=\"a cat dog b\">",
        "<ruby>", "<rt>", "</rt>"};
    static const char *const queries[] = {
        "cat",  "-cat", "cat*", "\"cat dog\"", "cat -dog",  "cat OR dog", "cat+",
        ".cat", "京都", "amp",  "caté",        "title:cat", "-(cat dog)", "n"};
    uint64_t random = 1;
    size_t results[SKIM_MATCHES + 1] = {0};
    for (size_t round = 0; round < 20000; round++) {
        struct buffer text = {0}, members = {0}, q = {0};
        for (size_t i = 0; i <= round % 23; i++)
            add_any(&text, pieces, COUNT_OF(pieces), &random);
        add_any(&q, queries, COUNT_OF(queries), &random);
        enum entry_field field = round % 4 ? ENTRY_CONTENT_HTML : ENTRY_TITLE;
        json_put_bytes(&members, field_table[field].name, buffer_bytes(&text));
        buffer_add_char(&members, ',');
        struct item_fields fields = {0};
        fields.members[field] = buffer_bytes(&members);

        struct arena arena = {0};
        struct expression expression;
        struct error error;
        struct words words = {0};
        assert_true(expression_parse(&arena, buffer_bytes(&q), &expression, &error));
        enum skim_result result = skim_item(&expression, &fields, (struct phrase_facts){0}, &words);
        words_set_item(&words, &fields, "");
        if (result == (expression_matches(&expression, &words) ? SKIM_FAILS : SKIM_MATCHES))
            fail_msg("skimming is wrong about %s in %s", buffer_string(&q), buffer_string(&text));
        results[result]++;
        arena_free(&arena);
        words_free(&words);
        buffer_free(&text);
        buffer_free(&members);
        buffer_free(&q);
    }
    assert_true(results[SKIM_MATCHES] > 1000 && results[SKIM_FAILS] > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_accents_and_forms_are_ignored),
        cmocka_unit_test(keyboards_and_digits_of_any_script_agree),
        cmocka_unit_test(signs_belong_to_names),
        cmocka_unit_test(a_space_may_follow_a_fields_colon),
        cmocka_unit_test(ruby_readings_stand_apart),
        cmocka_unit_test(titles_of_one_story_have_one_hash),
        cmocka_unit_test(unspaced_scripts_match_any_stretch),
        cmocka_unit_test(operators_combine),
        cmocka_unit_test(brackets_and_keywords_nest),
        cmocka_unit_test(a_star_makes_a_prefix),
        cmocka_unit_test(sites_and_languages_take_in_those_below_them),
        cmocka_unit_test(markup_is_no_text),
        cmocka_unit_test(skimming_agrees_with_reading_it_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
