#include "delivery/episode.h"

#include "delivery/xml_writer.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *address_of(struct arena *arena, struct stored_value object, const char *name)
{
    return article_address(arena, stored_member_text(arena, object, name));
}

/* Apple takes only whole numbers from 1. Podcasting 2.0 also takes 0, and an episode such as 4.5. */
static void add_number(struct buffer *out, struct stored_value podcast, const char *name,
                       const char *attribute, const char *label)
{
    struct stored_value number = stored_member(podcast, name);
    if (stored_number(number))
        buffer_format(out, "<itunes:%s>%" PRIu64 "</itunes:%s>\n", name, stored_number(number), name);
    if (!number.json.size)
        return;
    buffer_format(out, "<podcast:%s", name);
    if (*label)
        xml_add(out, " %s=\"%s\"", attribute, label);
    buffer_format(out, ">%.*s</podcast:%s>\n", BYTES_FORMAT(number.json), name);
}

static void add_chapters(struct buffer *out, struct arena *arena, struct stored_value list)
{
    if (!list.json.size)
        return;
    buffer_add_string(out, "<psc:chapters version=\"1.2\">\n");
    for (struct stored_value chapter; stored_next(&list, &chapter);) {
        double seconds = strtod(arena_string(arena, stored_member(chapter, "start_in_seconds").json), NULL);
        uint64_t start = (uint64_t)(seconds * 10000 + 5) / 10; /* in milliseconds, rounded */
        buffer_format(out, "<psc:chapter start=\"%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64 "\"",
                      start / 3600000, start / 60000 % 60, start / 1000 % 60, start % 1000);
        const char *url = address_of(arena, chapter, "url"), *image = address_of(arena, chapter, "image");
        xml_add(out, " title=\"%s\"", stored_member_text(arena, chapter, "title"));
        XML_ADD_IF(out, " href=\"%s\"", url);
        XML_ADD_IF(out, " image=\"%s\"", image);
        buffer_add_string(out, "/>\n");
    }
    buffer_add_string(out, "</psc:chapters>\n");
}

static void add_transcript(struct buffer *out, struct arena *arena, struct stored_value transcript)
{
    const char *url = address_of(arena, transcript, "url");
    const char *type = article_media_type(arena, stored_member_text(arena, transcript, "mime_type"));
    const char *language = article_language(arena, stored_member_text(arena, transcript, "language"));
    if (!*url)
        return;
    xml_add(out, "<podcast:transcript url=\"%s\" type=\"%s\"", url, *type ? type : "text/plain");
    XML_ADD_IF(out, " language=\"%s\"", language);
    const char *relation = stored_member_text(arena, transcript, "rel");
    XML_ADD_IF(out, " rel=\"%s\"", relation);
    buffer_add_string(out, "/>\n");
}

static void add_person(struct buffer *out, struct arena *arena, struct stored_value person)
{
    const char *role = stored_member_text(arena, person, "role"),
               *group = stored_member_text(arena, person, "group");
    const char *url = address_of(arena, person, "url"), *avatar = address_of(arena, person, "avatar");
    buffer_add_string(out, "<podcast:person");
    XML_ADD_IF(out, " role=\"%s\"", role);
    XML_ADD_IF(out, " group=\"%s\"", group);
    XML_ADD_IF(out, " href=\"%s\"", url);
    XML_ADD_IF(out, " img=\"%s\"", avatar);
    xml_add(out, ">%s</podcast:person>\n", stored_member_text(arena, person, "name"));
}

static void add_podcast(struct buffer *out, struct arena *arena, struct stored_value podcast)
{
    add_number(out, podcast, "season", "name", stored_member_text(arena, podcast, "season_name"));
    add_number(out, podcast, "episode", "display", stored_member_text(arena, podcast, "episode_display"));
    const char *type = stored_member_text(arena, podcast, "type");
    if (string_equal(type, "full") || string_equal(type, "trailer") || string_equal(type, "bonus"))
        xml_add(out, "<itunes:episodeType>%s</itunes:episodeType>\n", type);
    const char *explicit = arena_string(arena, stored_member(podcast, "explicit").json);
    XML_ADD_IF(out, "<itunes:explicit>%s</itunes:explicit>\n", explicit);
    const char *chapters = address_of(arena, podcast, "chapters_url");
    XML_ADD_IF(out, "<podcast:chapters url=\"%s\" type=\"application/json+chapters\"/>\n", chapters);
    add_chapters(out, arena, stored_member(podcast, "chapters"));
    for (struct stored_value list = stored_member(podcast, "transcripts"), each; stored_next(&list, &each);)
        add_transcript(out, arena, each);
    for (struct stored_value list = stored_member(podcast, "persons"), each; stored_next(&list, &each);)
        add_person(out, arena, each);
}

void episode_write(struct buffer *out, struct arena *arena, const struct article *article)
{
    XML_ADD_IF(out, "<media:thumbnail url=\"%s\"/>\n", article->image);
    /* An output mixes shows, so an episode without artwork of its own brings that of its show. */
    const char *artwork = *article->image ? article->image : article->source_icon;
    if (article->is_episode)
        XML_ADD_IF(out, "<itunes:image href=\"%s\"/>\n", artwork);
    if (article->enclosure_count && article->enclosures->seconds)
        buffer_format(out, "<itunes:duration>%" PRIu64 "</itunes:duration>\n", article->enclosures->seconds);
    if (article->podcast.json.size)
        add_podcast(out, arena, article->podcast);
}

const char *episode_cover(const struct article *articles, size_t count)
{
    for (const struct article *article = articles; article < articles + count; article++)
        if (article->is_episode && (*article->source_icon || *article->image))
            return *article->source_icon ? article->source_icon : article->image;
    return "";
}
