#include "parser/formats/syndication.h"

#include "base/url/url.h"
#include "parser/item/media.h"
#include "parser/item/pictures.h"
#include "parser/text/scan.h"

#define IANA_RELATIONS "http://www.iana.org/assignments/relation/"

static struct field_text attribute_text(const struct syndication_frame *frame,
                                        const struct xml_element *element, struct bytes name)
{
    return (struct field_text){xml_attribute(element, name), TEXT_PLAIN, frame->base};
}

static bool in_entry(const struct syndication *reader)
{
    return reader->draft == &reader->builder->entry;
}

static void offer_language(struct syndication *reader, const struct syndication_frame *frame,
                           enum draft_rank rank)
{
    draft_offer(reader->draft, DRAFT_LANGUAGE, rank, (struct field_text){.source = frame->language});
}

static bool start_feed(struct syndication *reader, struct syndication_frame *frame,
                       const struct xml_element *element)
{
    frame->scope = SCOPE_FEED;
    reader->has_channel |= !bytes_equal_any_case(element->name, BYTES("RDF"));
    offer_language(reader, frame, RANK_LOW);
    return false;
}

static bool start_entry(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    frame->scope = SCOPE_ENTRY;
    offer_language(reader, frame, RANK_LOW);
    struct field_text about = attribute_text(frame, element, BYTES("about"));
    draft_offer(reader->draft, DRAFT_ID, RANK_MIDDLE, about);
    if (url_is_web(about.source))
        draft_offer(reader->draft, DRAFT_URL, RANK_LOW, about);
    return false;
}

static void end_entry(struct syndication *reader, const struct syndication_frame *frame,
                      struct field_text text)
{
    (void)frame, (void)text;
    /* Many of Atom's ids are their post's address. A guid has said itself whether it is one. */
    const struct draft_value *id = &reader->draft->values[DRAFT_ID];
    if (id->rank == RANK_HIGH && url_is_web(id->text.source))
        draft_offer_to(reader->draft, READING_CURRENT, DRAFT_URL, RANK_LAST_RESORT, id->text);
    if (reader->is_atom)
        builder_inherit_authors(reader->builder);
    builder_add_entry(reader->builder);
    reader->draft = &reader->builder->feed;
}

static bool start_tombstone(struct syndication *reader, struct syndication_frame *frame,
                            const struct xml_element *element)
{
    (void)frame;
    builder_add_tombstone(reader->builder, xml_attribute(element, BYTES("ref")),
                          xml_attribute(element, BYTES("when")));
    return false;
}

static bool start_source(struct syndication *reader, struct syndication_frame *frame,
                         const struct xml_element *element)
{
    (void)reader, (void)element;
    frame->scope = SCOPE_SOURCE;
    return false;
}

static bool start_value(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    (void)frame, (void)element;
    capture_value(&reader->capture);
    return true;
}

static void end_value(struct syndication *reader, const struct syndication_frame *frame,
                      struct field_text text)
{
    draft_offer_to(reader->draft, frame->reading, frame->rule->field, frame->rank, text);
}

static bool start_prose(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    const struct element_rule *rule = frame->rule;
    bool is_atom =
        frame->vocabulary == VOCABULARY_ATOM || (reader->is_atom && frame->vocabulary == VOCABULARY_CORE);
    capture_prose(&reader->capture, element, is_atom ? TEXT_PLAIN : rule->format);
    reader->capture.is_xhtml |= frame->vocabulary == VOCABULARY_XHTML;
    if (rule->field == DRAFT_CONTENT_HTML) {
        offer_language(reader, frame, RANK_MIDDLE);
        draft_offer(reader->draft, DRAFT_URL, RANK_LOW, attribute_text(frame, element, BYTES("src")));
    }
    return true;
}

static bool start_guid(struct syndication *reader, struct syndication_frame *frame,
                       const struct xml_element *element)
{
    reader->guid_may_be_link =
        !bytes_equal_any_case(xml_attribute(element, BYTES("isPermaLink")), BYTES("false"));
    return start_value(reader, frame, element);
}

/* A guid is a link by default, but many that are none do not say so. */
static void end_guid(struct syndication *reader, const struct syndication_frame *frame,
                     struct field_text text)
{
    end_value(reader, frame, text);
    if (reader->guid_may_be_link && (url_is_web(text.source) || scan_peek(text.source) == '/'))
        draft_offer(reader->draft, DRAFT_URL, RANK_LOW, text);
}

static bool is_image(const struct draft_attachment *attachment)
{
    struct bytes type = attachment->type.size ? attachment->type : media_type_of(attachment->url.source);
    return bytes_start_with_any_case(type, BYTES("image"));
}

static void add_enclosure(struct syndication *reader, struct field_text url,
                          const struct xml_element *element)
{
    struct draft_attachment attachment = {
        url,
        .type = xml_attribute(element, BYTES("type")),
        .title = xml_attribute(element, BYTES("title")),
        .size = xml_attribute(element, BYTES("length")),
    };
    draft_add_attachment(reader->draft, attachment);
    if (is_image(&attachment))
        draft_offer(reader->draft, DRAFT_IMAGE, RANK_LAST_RESORT, url);
}

static struct field_text first_url(const struct syndication_frame *frame, const struct xml_element *element)
{
    struct bytes names = BYTES("url href resource");
    struct field_text url = {.base = frame->base};
    while (!url.source.size && names.size)
        url.source = xml_attribute(element, scan_word(&names));
    return url;
}

static bool start_enclosure(struct syndication *reader, struct syndication_frame *frame,
                            const struct xml_element *element)
{
    add_enclosure(reader, first_url(frame, element), element);
    return false;
}

/* Atom's link has its URL in an attribute and RSS's in its text, but either turns up in the other. */
static bool start_link(struct syndication *reader, struct syndication_frame *frame,
                       const struct xml_element *element)
{
    struct field_text url = first_url(frame, element);
    struct bytes relations = xml_attribute(element, BYTES("rel")),
                 type = xml_attribute(element, BYTES("type"));
    scan_take(&relations, BYTES(IANA_RELATIONS));
    if (!in_entry(reader))
        builder_add_link(reader->builder, relations, url.base, url.source);
    else if (scan_has_word(relations, BYTES("enclosure")))
        add_enclosure(reader, url, element);
    if (type.size && !scan_contains(type, BYTES("html")) && frame->rank > RANK_MIDDLE)
        frame->rank = RANK_MIDDLE;
    if (scan_has_word(relations, BYTES("replies")))
        draft_offer(reader->draft, DRAFT_COMMENTS_URL, frame->rank, url);
    if (scan_has_word(relations, BYTES("related")))
        draft_offer(reader->draft, DRAFT_EXTERNAL_URL, frame->rank, url);
    if (relations.size && !scan_has_word(relations, BYTES("alternate")))
        return false;
    draft_offer(reader->draft, DRAFT_URL, frame->rank, url);
    return start_value(reader, frame, element);
}

static void end_original_link(struct syndication *reader, const struct syndication_frame *frame,
                              struct field_text text)
{
    if (url_is_web(text.source))
        draft_offer_to(reader->draft, READING_CURRENT, DRAFT_URL, frame->rank, text);
}

static bool start_address(struct syndication *reader, struct syndication_frame *frame,
                          const struct xml_element *element)
{
    draft_offer(reader->draft, frame->rule->field, frame->rank, first_url(frame, element));
    return start_value(reader, frame, element);
}

/* Some feeds have the number of comments where their address belongs. */
static void end_address(struct syndication *reader, const struct syndication_frame *frame,
                        struct field_text text)
{
    if (!bytes_to_number(text.source, &(uint64_t){0}))
        end_value(reader, frame, text);
}

static bool start_logo(struct syndication *reader, struct syndication_frame *frame,
                       const struct xml_element *element)
{
    frame->scope = SCOPE_LOGO;
    draft_offer(reader->draft, DRAFT_IMAGE, frame->rank, first_url(frame, element));
    return false;
}

/* WordPress.com and GitHub list the author's avatar as media. It is not the post's picture, and its title,
 * the author's name, is not the post's. */
static enum draft_reading reading_of_media(const struct syndication_frame *frame, struct bytes url)
{
    return frame->vocabulary == VOCABULARY_MEDIA && media_is_avatar(url) ? READING_FROZEN : frame->reading;
}

static void offer_picture(struct syndication *reader, const struct syndication_frame *frame,
                          enum draft_rank rank, struct field_text url, const struct xml_element *element)
{
    draft_offer_to(reader->draft, frame->reading, DRAFT_IMAGE, rank, url);
    if (frame->reading != READING_FROZEN)
        pictures_add(reader->draft, url, xml_attribute(element, BYTES("width")),
                     xml_attribute(element, BYTES("height")));
}

static bool start_image(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    struct field_text url = first_url(frame, element);
    frame->reading = reading_of_media(frame, url.source);
    offer_picture(reader, frame, frame->rank, url, element);
    return start_value(reader, frame, element);
}

static void end_image(struct syndication *reader, const struct syndication_frame *frame,
                      struct field_text text)
{
    text.source = scan_word(&text.source); /* an RSS image goes on with a title and a link */
    if (url_is_web(text.source))
        end_value(reader, frame, text);
}

static bool start_media(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    frame->scope = SCOPE_MEDIA;
    struct draft_attachment attachment = {
        attribute_text(frame, element, BYTES("url")),
        .type = xml_attribute(element, BYTES("type")),
        .size = xml_attribute(element, BYTES("fileSize")),
        .duration = xml_attribute(element, BYTES("duration")),
        .secondary = true,
    };
    frame->reading = reading_of_media(frame, attachment.url.source);
    attachment.is_avatar = frame->reading == READING_FROZEN;
    size_t count = reader->draft->attachment_count;
    draft_add_attachment(reader->draft, attachment);
    frame->attachment = reader->draft->attachment_count > count ? count + 1 : 0;
    if (is_image(&attachment) ||
        bytes_equal_any_case(xml_attribute(element, BYTES("medium")), BYTES("image")))
        offer_picture(reader, frame, RANK_LOW, attachment.url, element);
    return false;
}

static void end_media_description(struct syndication *reader, const struct syndication_frame *frame,
                                  struct field_text text)
{
    end_value(reader, frame, text);
    const struct syndication_frame *parent = frame - 1;
    if (!parent->attachment)
        return;
    text.source = arena_bytes(reader->draft->arena, text.source);
    reader->draft->attachments[parent->attachment - 1].description = text;
}

static bool start_numbering(struct syndication *reader, struct syndication_frame *frame,
                            const struct xml_element *element)
{
    bool is_season = frame->rule->field == DRAFT_SEASON;
    struct bytes label = xml_attribute(element, is_season ? BYTES("name") : BYTES("display"));
    draft_offer(reader->draft, is_season ? DRAFT_SEASON_NAME : DRAFT_EPISODE_DISPLAY, frame->rank,
                (struct field_text){label, .format = TEXT_WITH_REFERENCES});
    return start_value(reader, frame, element);
}

static bool start_author(struct syndication *reader, struct syndication_frame *frame,
                         const struct xml_element *element)
{
    /* Most of Media RSS's credits are a picture's photographer. */
    if (frame->vocabulary == VOCABULARY_MEDIA &&
        !bytes_equal_any_case(xml_attribute(element, BYTES("role")), BYTES("author")))
        frame->rank = RANK_NONE;
    frame->scope = SCOPE_AUTHOR;
    reader->author = (struct draft_author){0};
    reader->author_email = BYTES("");
    reader->author_text.size = 0;
    reader->author_is_open = true;
    return false;
}

static void end_author_part(struct syndication *reader, const struct syndication_frame *frame,
                            struct field_text text)
{
    text.source = arena_bytes(reader->draft->arena, text.source);
    if (frame->rule->meaning == MEANS_AUTHOR_NAME)
        reader->author.name = text.source;
    else if (frame->rule->meaning == MEANS_AUTHOR_URL)
        reader->author.url = text;
    else
        reader->author_email = text.source;
}

static void end_author(struct syndication *reader, const struct syndication_frame *frame,
                       struct field_text text)
{
    (void)text;
    if (!reader->author.name.size)
        reader->author.name = bytes_trim(buffer_bytes(&reader->author_text));
    if (!reader->author.name.size)
        reader->author.name = reader->author_email;
    draft_offer_author(reader->draft, frame->rank, reader->author);
    reader->author_is_open = false;
}

static bool start_category(struct syndication *reader, struct syndication_frame *frame,
                           const struct xml_element *element)
{
    struct bytes term = xml_attribute(element, BYTES("term"));
    if (bytes_end_with(xml_attribute(element, BYTES("scheme")), BYTES("#kind")))
        return false; /* Blogger's note that this is a post */
    if (!term.size || url_is_web(term)) {
        struct bytes label = xml_attribute(element, BYTES("label"));
        term = label.size ? label : term;
    }
    draft_add_tag(reader->draft, term);
    return !term.size && start_value(reader, frame, element);
}

static void end_category(struct syndication *reader, const struct syndication_frame *frame,
                         struct field_text text)
{
    (void)frame;
    draft_add_tag(reader->draft, text.source);
}

static bool start_itunes_category(struct syndication *reader, struct syndication_frame *frame,
                                  const struct xml_element *element)
{
    frame->scope = SCOPE_CATEGORY;
    draft_add_tag(reader->draft, xml_attribute(element, BYTES("text")));
    return false;
}

static bool start_chapters(struct syndication *reader, struct syndication_frame *frame,
                           const struct xml_element *element)
{
    (void)reader, (void)element;
    frame->scope = SCOPE_CHAPTERS;
    return false;
}

static void end_keywords(struct syndication *reader, const struct syndication_frame *frame,
                         struct field_text text)
{
    (void)frame;
    while (text.source.size)
        draft_add_tag(reader->draft, bytes_cut(&text.source, ','));
}

const struct element_actions *element_actions(enum element_meaning meaning)
{
    static const struct element_actions actions[MEANINGS] = {
        [MEANS_FEED] = {start_feed, NULL},
        [MEANS_ENTRY] = {start_entry, end_entry},
        [MEANS_TOMBSTONE] = {start_tombstone, NULL},
        [MEANS_SOURCE] = {start_source, NULL},
        [MEANS_VALUE] = {start_value, end_value},
        [MEANS_PROSE] = {start_prose, end_value},
        [MEANS_GUID] = {start_guid, end_guid},
        [MEANS_LINK] = {start_link, end_value},
        [MEANS_ORIGINAL_LINK] = {start_value, end_original_link},
        [MEANS_ADDRESS] = {start_address, end_address},
        [MEANS_LOGO] = {start_logo, NULL},
        [MEANS_IMAGE] = {start_image, end_image},
        [MEANS_AUTHOR] = {start_author, end_author},
        [MEANS_AUTHOR_NAME] = {start_value, end_author_part},
        [MEANS_AUTHOR_URL] = {start_value, end_author_part},
        [MEANS_AUTHOR_EMAIL] = {start_value, end_author_part},
        [MEANS_CATEGORY] = {start_category, end_category},
        [MEANS_ITUNES_CATEGORY] = {start_itunes_category, NULL},
        [MEANS_KEYWORDS] = {start_value, end_keywords},
        [MEANS_ENCLOSURE] = {start_enclosure, NULL},
        [MEANS_MEDIA] = {start_media, NULL},
        [MEANS_MEDIA_DESCRIPTION] = {start_prose, end_media_description},
        [MEANS_NUMBERING] = {start_numbering, end_value},
        [MEANS_CHAPTERS] = {start_chapters, NULL},
        [MEANS_CHAPTER] = {podcast_start_record, podcast_end_record},
        [MEANS_TRANSCRIPT] = {podcast_start_record, podcast_end_record},
        [MEANS_PERSON] = {podcast_start_record, podcast_end_record},
        [MEANS_FUNDING] = {podcast_start_record, podcast_end_record},
    };
    return &actions[meaning];
}
