#include "parser/item/media.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "parser/text/scan.h"

#define LARGEST_EXACT (UINT64_C(1) << 53) /* in a client that reads JSON numbers as doubles */

struct bytes media_type_of(struct bytes url)
{
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".mp3", "audio/mpeg"},
        {".m4a", "audio/mp4"},
        {".aac", "audio/aac"},
        {".ogg", "audio/ogg"},
        {".oga", "audio/ogg"},
        {".opus", "audio/ogg"},
        {".flac", "audio/flac"},
        {".wav", "audio/wav"},
        {".mp4", "video/mp4"},
        {".m4v", "video/mp4"},
        {".mov", "video/quicktime"},
        {".webm", "video/webm"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".png", "image/png"},
        {".gif", "image/gif"},
        {".webp", "image/webp"},
        {".avif", "image/avif"},
        {".pdf", "application/pdf"},
        {".epub", "application/epub+zip"},
        {".torrent", "application/x-bittorrent"},
    };
    struct bytes path = url_split(url).path;
    const char *dot = memrchr(path.data, '.', path.size);
    for (size_t i = 0; dot && i < COUNT_OF(types); i++)
        if (bytes_equal_any_case(bytes_skip(path, (size_t)(dot - path.data)), bytes_of(types[i].ending)))
            return bytes_of(types[i].type);
    return BYTES("application/octet-stream");
}

int64_t media_size(struct bytes text)
{
    uint64_t size;
    return bytes_to_number(text, &size) && size <= LARGEST_EXACT ? (int64_t)size : 0;
}

int64_t media_milliseconds(struct bytes text)
{
    struct bytes rest = bytes_cut(&text, '.');
    if (!rest.size)
        return -1;
    uint64_t seconds = 0, part;
    for (size_t parts = 0; rest.size; parts++) {
        if (parts == 3 || !bytes_to_number(bytes_cut(&rest, ':'), &part) || part > INT32_MAX)
            return -1;
        seconds = seconds * 60 + part;
    }
    int64_t milliseconds = (int64_t)seconds * 1000;
    for (int64_t unit = 100; unit && ascii_is_digit(scan_peek(text)); unit /= 10)
        milliseconds += unit * (scan_count(&text, 1).data[0] - '0');
    return milliseconds;
}

int64_t media_seconds(struct bytes text)
{
    return media_milliseconds(text) / 1000;
}

/* The word alone is no sign: it may be a film's name, and Yandex serves all pictures from "avatars". */
bool media_is_avatar(struct bytes url)
{
    if (!bytes_find(url, BYTES("avatar")))
        return false;
    struct url_parts parts = url_split(url);
    struct bytes rest = parts.path;
    bool is_hashed = scan_past(&rest, BYTES("/avatar/")) && scan_while(&rest, ascii_is_hex_digit).size >= 16;
    return is_hashed || bytes_find(parts.host, BYTES("gravatar.")) ||
           bytes_find(parts.host, BYTES("libravatar.")) ||
           (bytes_start_with(parts.host, BYTES("avatars")) && bytes_find(parts.host, BYTES(".github"))) ||
           bytes_find(parts.path, BYTES("/avatars/")) || bytes_find(parts.path, BYTES("/user/avatar/")) ||
           bytes_find(parts.path, BYTES("/user_avatar/"));
}
