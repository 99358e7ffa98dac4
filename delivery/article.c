#include "delivery/article.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "parser/date.h"
#include "parser/item/media.h"
#include "parser/text/scan.h"

#include <inttypes.h>

#define URI_PUNCTUATION "-._~!$&'()*+,;=:"

/* Adds nothing for a part that is absent. An escape stays as it is, and any other % is escaped. */
static void add_uri_part(struct buffer *out, const char *before, struct bytes part, const char *punctuation)
{
    if (!part.data)
        return;
    buffer_add_string(out, before);
    for (; part.size; part = bytes_skip(part, 1)) {
        if (part.size >= 3 && part.data[0] == '%' && ascii_hex_value(part.data[1]) >= 0 &&
            ascii_hex_value(part.data[2]) >= 0)
            buffer_add_char(out, '%');
        else
            url_add_encoded(out, bytes_take(part, 1), punctuation);
    }
}

static bool add_authority(struct buffer *out, struct arena *arena, const struct url_parts *parts)
{
    const char *host;
    uint64_t port = 0;
    if (!url_canonical_host(arena, parts->host, &host, &(struct error){0}) ||
        (parts->port.size && (!bytes_to_number(parts->port, &port) || port > UINT16_MAX)))
        return false;
    buffer_add_string(out, "//");
    add_uri_part(out, "", parts->userinfo, URI_PUNCTUATION);
    buffer_add_string(out, parts->userinfo.data ? "@" : "");
    buffer_format(out, strchr(host, ':') ? "[%s]" : "%s", host);
    add_uri_part(out, ":", parts->port, "");
    return true;
}

const char *article_address(struct arena *arena, const char *text)
{
    struct url_parts parts = url_split(bytes_of(text));
    if (!parts.scheme.size)
        return "";
    bool needs_host = parts.host.data || bytes_start_with_any_case(parts.scheme, BYTES("http"));
    struct buffer out = {0};
    buffer_format(&out, "%.*s:", BYTES_FORMAT(parts.scheme));
    bool valid = !needs_host || (parts.host.size && add_authority(&out, arena, &parts));
    add_uri_part(&out, "", parts.path, URI_PUNCTUATION "@/");
    add_uri_part(&out, "?", parts.query, URI_PUNCTUATION "@/?");
    add_uri_part(&out, "#", parts.fragment, URI_PUNCTUATION "@/?");
    const char *address = valid ? arena_string(arena, buffer_bytes(&out)) : "";
    buffer_free(&out);
    return address;
}

static bool is_name_character(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c) || (c && strchr("!#$&-^_.+", c));
}

static bool is_quotable(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static bool take_parameter(struct bytes *rest)
{
    *rest = bytes_trim(*rest);
    if (!scan_take(rest, BYTES(";")))
        return false;
    *rest = bytes_trim(*rest);
    if (!scan_while(rest, is_name_character).size || !scan_take(rest, BYTES("=")))
        return false;
    if (!scan_take(rest, BYTES("\"")))
        return scan_while(rest, is_name_character).size;
    scan_while(rest, is_quotable);
    return scan_take(rest, BYTES("\""));
}

const char *article_media_type(struct arena *arena, const char *text)
{
    struct bytes whole = bytes_trim(bytes_of(text)), rest = whole;
    struct bytes kind = scan_while(&rest, ascii_is_letter);
    if (!kind.size ||
        !scan_has_word(BYTES("application audio font image message model multipart text video"), kind) ||
        !scan_take(&rest, BYTES("/")) || !scan_while(&rest, is_name_character).size)
        return "";
    size_t size = whole.size - rest.size;
    while (take_parameter(&rest))
        size = whole.size - rest.size;
    return arena_string(arena, bytes_take(whole, size));
}

const char *article_language(struct arena *arena, const char *text)
{
    char *tag = (char *)arena_string(arena, bytes_of(text));
    size_t run = 0; /* of letters and digits: a subtag has 1 to 8 */
    for (char *c = tag; *c; c++) {
        *c = *c == '_' ? '-' : *c;
        if (*c == '-' && run)
            run = 0;
        else if (!(ascii_is_letter(*c) || (ascii_is_digit(*c) && c != tag)) || ++run > 8)
            return "";
    }
    return run ? tag : "";
}

struct bytes article_origins(struct stored_value item)
{
    struct bytes id = stored_escaped_text(stored_member(item, "id"));
    if (!bytes_start_with(id, BYTES(ENTRY_ID_PREFIX)))
        return BYTES("");
    id = bytes_skip(id, strlen(ENTRY_ID_PREFIX));
    size_t start = 0;
    while (start < id.size && id.data[start] != ':')
        start++;
    size_t end = start;
    while (end < id.size && (id.data[end] == ':' || ascii_hex_value(id.data[end]) >= 0))
        end++;
    return bytes_skip(bytes_take(id, end), start);
}

int64_t article_date(struct stored_value item, const char *name, int64_t otherwise)
{
    int64_t date;
    return date_parse(stored_escaped_text(stored_member(item, name)), &date) ? date : otherwise;
}

/* Whether the page is that address, or lies in its folder where that has a token. */
static bool reveals(const char *page, const char *address)
{
    struct bytes rest = bytes_of(page), whole = bytes_of(address), path = url_split(whole).path;
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    if (slash && url_path_has_token(bytes_take(path, (size_t)(slash - path.data))))
        return bytes_start_with(rest, bytes_take(whole, (size_t)(slash - whole.data)));
    return bytes_equal(bytes_cut(&rest, '#'), whole);
}

/* Some feeds give their own address, which may be a secret, as that of their home page or picture. */
static const char *source_address(const struct syndicated_feed *feed, uint64_t id, enum feed_field field)
{
    const char *address = feed_metadata_get(feed->txn, id).fields[field];
    struct feed source;
    bool safe = !string_is_empty(address) && feeds_get(feed->txn, id, &source) &&
                !reveals(address, source.url) && !reveals(address, source.poll.permanent_url) &&
                !reveals(address, source.poll.temporary_url);
    return safe ? article_address(feed->arena, address) : "";
}

/* In the order in which they are offered. */
enum enclosure_kind {
    ENCLOSURE_PLAYABLE,
    ENCLOSURE_OTHER,
    ENCLOSURE_PICTURE,
};

static enum enclosure_kind kind_of(const struct enclosure *file)
{
    struct bytes type = bytes_of(file->type);
    if (bytes_start_with_any_case(type, BYTES("audio/")) || bytes_start_with_any_case(type, BYTES("video/")))
        return ENCLOSURE_PLAYABLE;
    return bytes_start_with_any_case(type, BYTES("image/")) ? ENCLOSURE_PICTURE : ENCLOSURE_OTHER;
}

static struct enclosure read_enclosure(struct arena *arena, struct stored_value attachment)
{
    struct enclosure file = {
        .url = article_address(arena, stored_member_text(arena, attachment, "url")),
        .type = article_media_type(arena, stored_member_text(arena, attachment, "mime_type")),
        .title = stored_member_text(arena, attachment, "title"),
        .size = stored_number(stored_member(attachment, "size_in_bytes")),
        .seconds = stored_number(stored_member(attachment, "duration_in_seconds")),
    };
    if (*file.url && (!*file.type || string_equal(file.type, "application/octet-stream")))
        file.type = arena_string(arena, media_type_of(bytes_of(file.url)));
    return file;
}

static void read_enclosures(struct arena *arena, struct stored_value list, struct article *article)
{
    uint64_t stray_seconds = 0; /* an entry's duration is stored with its first attachment, even a cover */
    for (struct stored_value attachment; stored_next(&list, &attachment);) {
        struct enclosure file = read_enclosure(arena, attachment);
        if (!*file.url || kind_of(&file) != ENCLOSURE_PLAYABLE)
            stray_seconds = stray_seconds ? stray_seconds : file.seconds;
        if (!*file.url)
            continue;
        if (kind_of(&file) == ENCLOSURE_PICTURE)
            file.seconds = 0;
        size_t place = article->enclosure_count++;
        article->enclosures = arena_extend(arena, article->enclosures, place, sizeof file);
        for (; place && kind_of(&article->enclosures[place - 1]) > kind_of(&file); place--)
            article->enclosures[place] = article->enclosures[place - 1];
        article->enclosures[place] = file;
    }
    article->is_episode = article->enclosure_count && kind_of(article->enclosures) == ENCLOSURE_PLAYABLE;
    if (article->is_episode && !article->enclosures->seconds)
        article->enclosures->seconds = stray_seconds;
}

struct article article_read(const struct syndicated_feed *feed, size_t index)
{
    const struct syndicated_item *item = &feed->items[index];
    struct arena *arena = feed->arena;
    struct stored_value json = item->json;
    struct article article = {
        .id = arena_format(arena, ENTRY_ID_PREFIX "%.*s:%016" PRIx64 "%.*s", BYTES_FORMAT(item->key),
                           feed->origin, BYTES_FORMAT(article_origins(json))),
        .title = stored_member_text(arena, json, "title"),
        .summary = stored_member_text(arena, json, "summary"),
        .content_html = stored_member_text(arena, json, "content_html"),
        .language = article_language(arena, stored_member_text(arena, json, "language")),
        .url = article_address(arena, stored_member_text(arena, json, "url")),
        .external_url = article_address(arena, stored_member_text(arena, json, "external_url")),
        .comments_url = article_address(arena, stored_member_text(arena, json, "comments_url")),
        .image = article_address(arena, stored_member_text(arena, json, "image")),
        .source_title = stored_member_text(arena, json, "feed_title"),
        .source_page = source_address(feed, item->source, FEED_HOME_PAGE_URL),
        .source_icon = source_address(feed, item->source, FEED_ICON),
        .published = article_date(json, "date_published", article_date(json, "received_at", 0)),
        .authors = stored_member(json, "authors"),
        .tags = stored_member(json, "tags"),
        .podcast = stored_member(json, "podcast"),
    };
    article.updated = GREATER(article.published, article_date(json, "date_modified", article.published));
    read_enclosures(arena, stored_member(json, "attachments"), &article);
    return article;
}
