#include "parser/formats/vocabulary.h"

#include "base/memory.h"
#include "parser/text/scan.h"

#define FEED_OR_ENTRY (SCOPE_FEED | SCOPE_ENTRY)
#define ENTRY_OR_MEDIA (SCOPE_ENTRY | SCOPE_MEDIA)

static const struct {
    enum vocabulary vocabulary;
    const char *prefixes, *uris;
} namespaces[] = {
    {VOCABULARY_ATOM, "atom atom10 a10", "w3.org/2005/atom purl.org/atom/ns"},
    {VOCABULARY_CONTENT, "content", "purl.org/rss/1.0/modules/content"},
    {VOCABULARY_DUBLIN_CORE, "dc dcterms",
     "purl.org/dc/elements/1.1 purl.org/dc/elements/1.0 purl.org/dc/terms"},
    {VOCABULARY_MEDIA, "media", "search.yahoo.com/mrss video.search.yahoo.com/mrss rssboard.org/media-rss"},
    {VOCABULARY_ITUNES, "itunes", "itunes.com/dtds/podcast-1.0.dtd example.com/dtds/podcast-1.0.dtd"},
    {VOCABULARY_CORE, "rss",
     "purl.org/rss/1.0 purl.org/net/rss1.1 my.netscape.com/rdf/simple/0.9 "
     "channel.netscape.com/rdf/simple/0.9 "
     "backend.userland.com/rss backend.userland.com/rss2 blogs.law.harvard.edu/tech/rss"},
    {VOCABULARY_RDF, "rdf", "w3.org/1999/02/22-rdf-syntax-ns"},
    {VOCABULARY_TOMBSTONES, "at", "purl.org/atompub/tombstones/1.0"},
    {VOCABULARY_XHTML, "xhtml", "w3.org/1999/xhtml"},
    {VOCABULARY_YANDEX, "yandex", "news.yandex.ru"},
    {VOCABULARY_PODCAST, "podcast",
     "podcastindex.org/namespace/1.0 github.com/podcastindex-org/podcast-namespace/blob/main/docs/1.0.md"},
    {VOCABULARY_PODLOVE, "psc", "podlove.org/simple-chapters"},
    {VOCABULARY_GOOGLE_PLAY, "googleplay", "google.com/schemas/play-podcasts/1.0"},
    {VOCABULARY_FEEDBURNER, "feedburner pheedo",
     "rssnamespace.org/feedburner/ext/1.0 pheedo.com/namespace/pheedo"},
    {VOCABULARY_WEBFEEDS, "webfeeds", "webfeeds.org/rss/1.0"},
};

static const struct element_rule rules[] = {
    /* Structure */
    {"entry", VOCABULARY_CORE, SCOPE_TOP | SCOPE_FEED, .meaning = MEANS_ENTRY},
    {"item", VOCABULARY_CORE, SCOPE_TOP | SCOPE_FEED, .meaning = MEANS_ENTRY},
    {"feed", VOCABULARY_CORE, SCOPE_TOP, .meaning = MEANS_FEED},
    {"rss", VOCABULARY_CORE, SCOPE_TOP, .meaning = MEANS_FEED},
    {"RDF", VOCABULARY_CORE, SCOPE_TOP, .meaning = MEANS_FEED},
    {"RDF", VOCABULARY_RDF, SCOPE_TOP, .meaning = MEANS_FEED},
    {"channel", VOCABULARY_CORE, SCOPE_TOP | SCOPE_FEED, .meaning = MEANS_FEED},
    {"items", VOCABULARY_CORE, SCOPE_FEED, .meaning = MEANS_FEED},
    {"deleted-entry", VOCABULARY_TOMBSTONES, SCOPE_TOP | SCOPE_FEED, .meaning = MEANS_TOMBSTONE},
    {"source", VOCABULARY_CORE, SCOPE_ENTRY, .meaning = MEANS_SOURCE},

    /* Identity and links */
    {"id", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_ID},
    {"guid", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_GUID, RANK_BEST, .field = DRAFT_ID},
    {"link", VOCABULARY_CORE, FEED_OR_ENTRY, MEANS_LINK, RANK_BEST, .field = DRAFT_URL},
    {"player", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, MEANS_LINK, RANK_LAST_RESORT, .field = DRAFT_URL},
    {"origLink", VOCABULARY_FEEDBURNER, SCOPE_ENTRY, MEANS_ORIGINAL_LINK, RANK_OVERRIDE, .field = DRAFT_URL},
    {"comments", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_ADDRESS, RANK_BEST, .field = DRAFT_COMMENTS_URL},

    /* Titles */
    {"title", VOCABULARY_CORE, FEED_OR_ENTRY, MEANS_PROSE, RANK_BEST, DRAFT_TITLE, TEXT_EITHER},
    {"title", VOCABULARY_DUBLIN_CORE, FEED_OR_ENTRY, MEANS_PROSE, RANK_MIDDLE, DRAFT_TITLE, TEXT_EITHER},
    {"title", VOCABULARY_ITUNES, FEED_OR_ENTRY, MEANS_PROSE, RANK_LOW, DRAFT_TITLE, TEXT_EITHER},
    {"title", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, MEANS_PROSE, RANK_LAST_RESORT, DRAFT_TITLE, TEXT_EITHER},

    /* The full text */
    {"content", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_PROSE, RANK_HIGH, DRAFT_CONTENT_HTML, TEXT_HTML},
    {"encoded", VOCABULARY_CONTENT, SCOPE_ENTRY, MEANS_PROSE, RANK_BEST, DRAFT_CONTENT_HTML,
     TEXT_HTML_IF_TAGGED},
    {"body", VOCABULARY_XHTML, SCOPE_ENTRY, MEANS_PROSE, RANK_MIDDLE, DRAFT_CONTENT_HTML, TEXT_HTML},
    {"div", VOCABULARY_XHTML, SCOPE_ENTRY, MEANS_PROSE, RANK_LAST_RESORT, DRAFT_CONTENT_HTML, TEXT_HTML},
    {"body", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_PROSE, RANK_LOW, DRAFT_CONTENT_HTML, TEXT_HTML},
    {"fullitem", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_PROSE, RANK_LOW, DRAFT_CONTENT_HTML, TEXT_HTML},
    {"full-text", VOCABULARY_YANDEX, SCOPE_ENTRY, MEANS_PROSE, RANK_LOW, DRAFT_CONTENT_HTML,
     TEXT_HTML_IF_TAGGED},

    /* Summaries, and a feed's description */
    {"summary", VOCABULARY_CORE, FEED_OR_ENTRY, MEANS_PROSE, RANK_HIGH, DRAFT_SUMMARY, TEXT_HTML_IF_TAGGED},
    {"description", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_PROSE, RANK_BEST, DRAFT_SUMMARY, TEXT_HTML_IF_TAGGED},
    {"description", VOCABULARY_CORE, SCOPE_FEED, MEANS_PROSE, RANK_BEST, DRAFT_SUMMARY, TEXT_EITHER},
    {"subtitle", VOCABULARY_CORE, SCOPE_FEED, MEANS_PROSE, RANK_BEST, DRAFT_SUMMARY, TEXT_EITHER},
    {"tagline", VOCABULARY_CORE, SCOPE_FEED, MEANS_PROSE, RANK_BEST, DRAFT_SUMMARY, TEXT_EITHER},
    {"description", VOCABULARY_DUBLIN_CORE, FEED_OR_ENTRY, MEANS_PROSE, RANK_MIDDLE, DRAFT_SUMMARY,
     TEXT_HTML_IF_TAGGED},
    {"abstract", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_PROSE, RANK_MIDDLE, DRAFT_SUMMARY,
     TEXT_HTML_IF_TAGGED},
    {"summary", VOCABULARY_ITUNES, FEED_OR_ENTRY, MEANS_PROSE, RANK_MIDDLE, DRAFT_SUMMARY, TEXT_EITHER},
    {"description", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, MEANS_MEDIA_DESCRIPTION, RANK_LOW, DRAFT_SUMMARY,
     TEXT_EITHER},
    {"subtitle", VOCABULARY_ITUNES, FEED_OR_ENTRY, MEANS_PROSE, RANK_LAST_RESORT, DRAFT_SUMMARY, TEXT_EITHER},

    /* Dates */
    {"published", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_DATE_PUBLISHED},
    {"pubDate", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_DATE_PUBLISHED},
    {"issued", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_DATE_PUBLISHED},
    {"issued", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_DATE_PUBLISHED},
    {"date", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_MIDDLE, .field = DRAFT_DATE_PUBLISHED},
    {"created", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_LOW, .field = DRAFT_DATE_PUBLISHED},
    {"created", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_LOW, .field = DRAFT_DATE_PUBLISHED},
    {"date", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_LAST_RESORT, .field = DRAFT_DATE_PUBLISHED},
    {"updated", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_DATE_MODIFIED},
    {"modified", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_DATE_MODIFIED},
    {"modified", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_VALUE, RANK_MIDDLE, .field = DRAFT_DATE_MODIFIED},

    /* People */
    {"author", VOCABULARY_CORE, FEED_OR_ENTRY, MEANS_AUTHOR, .rank = RANK_HIGH},
    {"author", VOCABULARY_CORE, SCOPE_SOURCE, MEANS_AUTHOR, .rank = RANK_LOW},
    {"creator", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_AUTHOR, .rank = RANK_HIGH},
    {"author", VOCABULARY_DUBLIN_CORE, SCOPE_ENTRY, MEANS_AUTHOR, .rank = RANK_HIGH},
    {"author", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_AUTHOR, .rank = RANK_LOW},
    {"credit", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, MEANS_AUTHOR, .rank = RANK_LAST_RESORT},
    {"author", VOCABULARY_ITUNES, SCOPE_FEED, MEANS_AUTHOR, .rank = RANK_LOW},
    {"creator", VOCABULARY_DUBLIN_CORE, SCOPE_FEED, MEANS_AUTHOR, .rank = RANK_LOW},
    {"managingEditor", VOCABULARY_CORE, SCOPE_FEED, MEANS_AUTHOR, .rank = RANK_LAST_RESORT},
    {"name", VOCABULARY_CORE, SCOPE_AUTHOR, .meaning = MEANS_AUTHOR_NAME},
    {"uri", VOCABULARY_CORE, SCOPE_AUTHOR, .meaning = MEANS_AUTHOR_URL},
    {"url", VOCABULARY_CORE, SCOPE_AUTHOR, .meaning = MEANS_AUTHOR_URL},
    {"homepage", VOCABULARY_CORE, SCOPE_AUTHOR, .meaning = MEANS_AUTHOR_URL},
    {"email", VOCABULARY_CORE, SCOPE_AUTHOR, .meaning = MEANS_AUTHOR_EMAIL},

    /* Tags */
    {"category", VOCABULARY_CORE, FEED_OR_ENTRY, .meaning = MEANS_CATEGORY},
    {"subject", VOCABULARY_DUBLIN_CORE, FEED_OR_ENTRY, .meaning = MEANS_CATEGORY},
    {"category", VOCABULARY_ITUNES, SCOPE_FEED | SCOPE_CATEGORY, .meaning = MEANS_ITUNES_CATEGORY},
    {"keywords", VOCABULARY_ITUNES, SCOPE_ENTRY, .meaning = MEANS_KEYWORDS},
    {"keywords", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, .meaning = MEANS_KEYWORDS},

    /* Attachments and images */
    {"enclosure", VOCABULARY_CORE, SCOPE_ENTRY, .meaning = MEANS_ENCLOSURE},
    {"group", VOCABULARY_MEDIA, SCOPE_ENTRY, .meaning = MEANS_MEDIA},
    {"content", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, .meaning = MEANS_MEDIA},
    {"duration", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_DURATION},
    {"image", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_IMAGE, RANK_BEST, .field = DRAFT_IMAGE},
    {"thumbnail", VOCABULARY_MEDIA, ENTRY_OR_MEDIA, MEANS_IMAGE, RANK_HIGH, .field = DRAFT_IMAGE},
    {"image", VOCABULARY_CORE, SCOPE_ENTRY, MEANS_IMAGE, RANK_MIDDLE, .field = DRAFT_IMAGE},

    /* A feed's pictures, by their usual size: Apple asks for 1400 pixels, and RSS allows 144 */
    {"image", VOCABULARY_ITUNES, SCOPE_FEED, MEANS_ADDRESS, RANK_BEST, .field = DRAFT_IMAGE},
    {"image", VOCABULARY_GOOGLE_PLAY, SCOPE_FEED, MEANS_ADDRESS, RANK_HIGH, .field = DRAFT_IMAGE},
    {"thumbnail", VOCABULARY_MEDIA, SCOPE_FEED, MEANS_ADDRESS, RANK_HIGH, .field = DRAFT_IMAGE},
    {"logo", VOCABULARY_CORE, SCOPE_FEED, MEANS_ADDRESS, RANK_HIGH, .field = DRAFT_IMAGE},
    {"image", VOCABULARY_CORE, SCOPE_FEED, MEANS_LOGO, RANK_MIDDLE, .field = DRAFT_IMAGE},
    {"url", VOCABULARY_CORE, SCOPE_LOGO, MEANS_ADDRESS, RANK_MIDDLE, .field = DRAFT_IMAGE},
    {"icon", VOCABULARY_WEBFEEDS, SCOPE_FEED, MEANS_ADDRESS, RANK_LOW, .field = DRAFT_IMAGE},
    {"icon", VOCABULARY_CORE, SCOPE_FEED, MEANS_ADDRESS, RANK_LAST_RESORT, .field = DRAFT_IMAGE},

    /* Podcasts */
    {"episode", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_EPISODE},
    {"episode", VOCABULARY_PODCAST, SCOPE_ENTRY, MEANS_NUMBERING, RANK_BEST, .field = DRAFT_EPISODE},
    {"season", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_SEASON},
    {"season", VOCABULARY_PODCAST, SCOPE_ENTRY, MEANS_NUMBERING, RANK_BEST, .field = DRAFT_SEASON},
    {"episodeType", VOCABULARY_ITUNES, SCOPE_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_PODCAST_TYPE},
    {"type", VOCABULARY_ITUNES, SCOPE_FEED, MEANS_VALUE, RANK_BEST, .field = DRAFT_PODCAST_TYPE},
    {"explicit", VOCABULARY_ITUNES, FEED_OR_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_EXPLICIT},
    {"explicit", VOCABULARY_GOOGLE_PLAY, FEED_OR_ENTRY, MEANS_VALUE, RANK_LOW, .field = DRAFT_EXPLICIT},
    {"complete", VOCABULARY_ITUNES, SCOPE_FEED, MEANS_VALUE, RANK_BEST, .field = DRAFT_COMPLETE},
    {"guid", VOCABULARY_PODCAST, SCOPE_FEED, MEANS_VALUE, RANK_BEST, .field = DRAFT_PODCAST_GUID},
    {"chapters", VOCABULARY_PODCAST, SCOPE_ENTRY, MEANS_ADDRESS, RANK_BEST, .field = DRAFT_CHAPTERS_URL},
    {"chapters", VOCABULARY_PODLOVE, SCOPE_ENTRY, .meaning = MEANS_CHAPTERS},
    {"chapter", VOCABULARY_PODLOVE, SCOPE_CHAPTERS, MEANS_CHAPTER, .rank = RANK_BEST},
    {"transcript", VOCABULARY_PODCAST, SCOPE_ENTRY, MEANS_TRANSCRIPT, .rank = RANK_BEST},
    {"person", VOCABULARY_PODCAST, FEED_OR_ENTRY, MEANS_PERSON, .rank = RANK_BEST},
    {"funding", VOCABULARY_PODCAST, SCOPE_FEED, MEANS_FUNDING, .rank = RANK_BEST},

    /* The rest */
    {"language", VOCABULARY_CORE, FEED_OR_ENTRY, MEANS_VALUE, RANK_BEST, .field = DRAFT_LANGUAGE},
    {"language", VOCABULARY_DUBLIN_CORE, FEED_OR_ENTRY, MEANS_VALUE, RANK_HIGH, .field = DRAFT_LANGUAGE},
    {"new-feed-url", VOCABULARY_ITUNES, SCOPE_FEED, MEANS_VALUE, RANK_BEST, .field = DRAFT_MOVED_TO},
    {"ttl", VOCABULARY_CORE, SCOPE_FEED, MEANS_VALUE, RANK_BEST, .field = DRAFT_TTL},
};

enum vocabulary vocabulary_of_uri(struct bytes uri)
{
    uri = bytes_trim(uri);
    scan_past(&uri, BYTES("://"));
    if (bytes_start_with_any_case(uri, BYTES("www.")))
        uri = bytes_skip(uri, strlen("www."));
    while (bytes_end_with(uri, BYTES("/")) || bytes_end_with(uri, BYTES("#")))
        uri.size--;
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (scan_has_word(bytes_of(namespaces[i].uris), uri))
            return namespaces[i].vocabulary;
    return VOCABULARY_UNKNOWN;
}

enum vocabulary vocabulary_of_prefix(struct bytes prefix)
{
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (scan_has_word(bytes_of(namespaces[i].prefixes), prefix))
            return namespaces[i].vocabulary;
    return VOCABULARY_UNKNOWN;
}

const struct element_rule *vocabulary_rule(enum vocabulary vocabulary, struct bytes name,
                                           enum element_scope scope)
{
    if (vocabulary == VOCABULARY_ATOM)
        vocabulary = VOCABULARY_CORE;
    char first = ascii_lower(scan_peek(name));
    for (const struct element_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->vocabulary == vocabulary && rule->scopes & scope && ascii_lower(rule->name[0]) == first &&
            bytes_equal_any_case(bytes_of(rule->name), name))
            return rule;
    return NULL;
}
