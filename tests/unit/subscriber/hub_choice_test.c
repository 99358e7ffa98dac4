#include "base/memory.h"
#include "subscriber/hub_choice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GOOGLE "https://pubsubhubbub.appspot.com/"
#define CHANNEL "https://www.youtube.com/feeds/videos.xml?channel_id=UC_x-5"
#define CHANNEL_TOPIC "https://www.youtube.com/xml/feeds/videos.xml?channel_id=UC_x-5"

/* `expected` is the hubs and then the topic, or "" if there is no hub. */
static void assert_chooses(const char *rule, struct feed feed, const char *expected)
{
    struct arena arena = {0};
    struct lease_policy policy = {.hub_rules = &rule, .hub_rule_count = rule != NULL};
    struct error error;
    assert_true(!rule || hub_rule_check(rule, &error));

    feed.kind = DOCUMENT_FEED;
    struct hub_choices choices = hub_choose(&arena, &policy, &feed);
    const char *chosen = choices.count ? choices.topic : "";
    for (size_t i = choices.count; i--;)
        chosen = arena_format(&arena, "%s %s", choices.hubs[i], chosen);
    assert_string_equal(chosen, expected);
    arena_free(&arena);
}

static void youtube_channels_use_googles_hub(void **state)
{
    (void)state;
    static const char *const channels[] = {
        CHANNEL,
        CHANNEL_TOPIC,
        "http://youtube.com/feeds/videos.xml?channel_id=UC_x-5",
        "https://m.youtube.com/feeds/videos.xml?hl=en&channel_id=UC_x-5&x=1",
    };
    static const char *const others[] = {
        "https://www.youtube.com/feeds/videos.xml?playlist_id=PL1",
        "https://www.youtube.com/feeds/videos.xml?channel_id=",
        "https://www.youtube.com/feeds/videos.xml?old_channel_id=UC1",
        "https://www.youtube.com/feeds/videos.xml/more?channel_id=UC1",
        "https://notyoutube.com/feeds/videos.xml?channel_id=UC1",
        "https://youtube.com.example/feeds/videos.xml?channel_id=UC1",
        "https://example.com/youtube.com/feeds/videos.xml?channel_id=UC1",
    };
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        assert_chooses(NULL, (struct feed){.url = channels[i]}, GOOGLE " " CHANNEL_TOPIC);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_chooses(NULL, (struct feed){.url = others[i]}, "");
}

static void settings_extend_and_override_the_rules(void **state)
{
    (void)state;
    struct feed channel = {.url = CHANNEL}, blog = {.url = "http://blog.example:8080/users/ann.rss"};
    assert_chooses("youtube.com/feeds/videos.xml none", channel, "");
    assert_chooses("youtube.com/feeds/videos.xml https://hub.example", channel,
                   "https://hub.example/ " CHANNEL);
    assert_chooses(
        "blog.example/users/{user}.rss  https://hub.example/{user}  https://blog.example/{user}.atom", blog,
        "https://hub.example/ann https://blog.example/ann.atom");
    assert_chooses("blog.example:8081/users/{file} https://hub.example/", blog, "");
    assert_chooses("blog.example/{file} https://hub.example/", blog, "");
}

static void https_hubs_come_first_and_unusable_ones_not_at_all(void **state)
{
    (void)state;
    const char *hubs[] = {"http://a.example/", "ftp://b.example/", "HTTPS://C.example", "https://c.example/",
                          "https://"};
    struct feed feed = {.url = "http://example.com/", .push = {.hubs = hubs, .hub_count = COUNT_OF(hubs)}};
    assert_chooses(NULL, feed, "https://c.example/ http://a.example/ http://example.com/");
    feed.push.topic = "http://example.com/self";
    assert_chooses(NULL, feed, "https://c.example/ http://a.example/ http://example.com/self");
}

static void an_override_beats_all_but_privacy(void **state)
{
    (void)state;
    struct feed feed = {.url = CHANNEL, .push.hub_override = "http://mine.example/"};
    assert_chooses(NULL, feed, "http://mine.example/ " CHANNEL_TOPIC);
    feed.push.topic_override = "http://topic.example/";
    assert_chooses(NULL, feed, "http://mine.example/ http://topic.example/");
    feed.private = true;
    assert_chooses(NULL, feed, "");
}

static void a_wrong_rule_is_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"example.com/feed", "PATTERN HUB TOPIC"},
        {"example.com/feed none http://topic.example/", "PATTERN none"},
        {"example.com/feed http://a.example/ http://b.example/ more", "PATTERN HUB TOPIC"},
        {"https://example.com/feed http://hub.example/", "no scheme"},
        {"{user}.example.com/feed http://hub.example/", "plain host name"},
        {"example.com/{open http://hub.example/", "closed and not empty"},
        {"example.com/?a={x}{y} http://hub.example/", "may hold one"},
        {"example.com/feed hub.example", "the hub \"hub.example\" is no http"},
        {"example.com/{a} http://hub.example/ http://example.com/{b}", "that the pattern does not have"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {0};
        if (hub_rule_check(cases[i][0], &error) || !strstr(error.detail, cases[i][1]))
            fail_msg("%s gave \"%s\"", cases[i][0], error.detail);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(youtube_channels_use_googles_hub),
        cmocka_unit_test(settings_extend_and_override_the_rules),
        cmocka_unit_test(https_hubs_come_first_and_unusable_ones_not_at_all),
        cmocka_unit_test(an_override_beats_all_but_privacy),
        cmocka_unit_test(a_wrong_rule_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
