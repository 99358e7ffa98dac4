#include "parser/item/pictures.h"

#include "base/url/url.h"
#include "parser/text/scan.h"

enum {
    MOST_PIXELS = 100000,
    LARGEST_THUMBNAIL = 400,
};

static uint32_t pixels_of(struct bytes text)
{
    uint64_t pixels;
    bool is_size = bytes_to_number(scan_while(&text, ascii_is_digit), &pixels) && pixels <= MOST_PIXELS;
    return is_size ? (uint32_t)pixels : 0;
}

/* Services that scale pictures take the width in the query. */
static uint32_t width_in_query(struct bytes url)
{
    for (struct bytes query = url_split(url).query; query.size;) {
        struct bytes value = bytes_cut(&query, '&');
        if (scan_has_word(BYTES("w width"), bytes_cut(&value, '=')))
            return pixels_of(value);
    }
    return 0;
}

void pictures_add(struct entry_draft *draft, struct field_text url, struct bytes width, struct bytes height)
{
    struct draft_picture picture = {url, width.size ? pixels_of(width) : width_in_query(url.source),
                                    pixels_of(height)};
    if (!url.source.size || !(picture.width || picture.height) || draft->picture_count == DRAFT_MAX_LIST)
        return;
    picture.url.source = arena_bytes(draft->arena, url.source);
    draft->pictures = arena_extend(draft->arena, draft->pictures, draft->picture_count, sizeof picture);
    draft->pictures[draft->picture_count++] = picture;
}

static bool is_larger(const struct draft_picture *a, const struct draft_picture *b)
{
    return a->width && b->width ? a->width > b->width : b->height && a->height > b->height;
}

/* A gallery's next picture has another file and another shape. A thumbnail may be cropped to any shape. */
static bool is_another_picture(const struct draft_picture *first, const struct draft_picture *next)
{
    uint64_t a = (uint64_t)first->width * next->height, b = (uint64_t)next->width * first->height;
    return first->width > LARGEST_THUMBNAIL && a && b && (a > b ? a - b : b - a) > a / 20 &&
           !bytes_equal(url_split(first->url.source).path, url_split(next->url.source).path);
}

const struct field_text *pictures_larger(const struct entry_draft *draft)
{
    const struct draft_picture *image = NULL;
    for (size_t i = 0; i < draft->picture_count && !image; i++)
        if (bytes_equal(draft->pictures[i].url.source, draft->values[DRAFT_IMAGE].text.source))
            image = &draft->pictures[i];
    const struct draft_picture *largest = image;
    for (size_t i = 0; image && i < draft->picture_count; i++)
        if (is_larger(&draft->pictures[i], largest) && !is_another_picture(largest, &draft->pictures[i]))
            largest = &draft->pictures[i];
    return largest == image ? NULL : &largest->url;
}
