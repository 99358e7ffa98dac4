#include "parser/formats/syndication.h"

#include "base/url/url.h"
#include "parser/formats/formats.h"

enum {
    MAX_LANGUAGE = 64,
    LONGEST_KNOWN_URI = 100,
};

static size_t depth_of(const struct syndication *reader)
{
    return reader->frames.size / sizeof(struct syndication_frame) - 1;
}

static struct syndication_frame *frame_at(const struct syndication *reader, size_t depth)
{
    return (struct syndication_frame *)(void *)reader->frames.data + depth;
}

static struct syndication_frame *push_frame(struct syndication *reader, struct syndication_frame frame)
{
    buffer_add(&reader->frames, (struct bytes){(const char *)&frame, sizeof frame});
    return frame_at(reader, depth_of(reader));
}

static void begin(struct syndication *reader)
{
    reader->draft = &reader->builder->feed;
    reader->entry_bytes = NULL;
    reader->frames.size = reader->capture_depth = reader->entry_depth = reader->extension.depth = 0;
    memset(reader->namespaces, 0, sizeof reader->namespaces);
    reader->builder->is_feed_file = true;
    reader->has_channel = reader->author_is_open = false;
    push_frame(reader, (struct syndication_frame){.scope = SCOPE_TOP, .base = reader->builder->base});
}

static void on_restart(void *context)
{
    struct syndication *reader = context;
    builder_restart(reader->builder);
    begin(reader);
}

static enum vocabulary look_up_namespace(struct syndication *reader, const char *uri)
{
    struct cached_namespace *cached = &reader->namespaces[(uintptr_t)uri % NAMESPACE_CACHE_SIZE];
    if (cached->uri != uri)
        *cached = (struct cached_namespace){
            uri, vocabulary_of_uri((struct bytes){uri, strnlen(uri, LONGEST_KNOWN_URI)})};
    return cached->vocabulary;
}

static enum vocabulary vocabulary_of(struct syndication *reader, const struct syndication_frame *parent,
                                     const struct xml_element *element)
{
    if (!element->uri)
        return element->prefix ? vocabulary_of_prefix(bytes_of(element->prefix)) : VOCABULARY_CORE;
    if (element->uri == parent->uri) /* libxml2 keeps one copy of each */
        return parent->vocabulary;
    enum vocabulary known = look_up_namespace(reader, element->uri);
    /* Publishers put the root or channel in odd namespaces. Treat such a namespace as RSS's own. */
    bool is_root = parent->scope == SCOPE_TOP || bytes_equal_any_case(element->name, BYTES("channel"));
    return is_root && (!known || known == VOCABULARY_XHTML) ? VOCABULARY_CORE : known;
}

/* Each use of a base URL copies it, so all uses together count against the document's size limit. */
static bool may_repeat(struct syndication *reader, struct bytes base)
{
    reader->builder->used_by_bases += base.size;
    return reader->builder->used_by_bases <= reader->builder->limit;
}

static void inherit_xml_attributes(struct syndication *reader, struct syndication_frame *frame,
                                   const struct xml_element *element)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        struct xml_attribute attribute = xml_attribute_at(element, i);
        if (!attribute.prefix || !string_equal(attribute.prefix, "xml"))
            continue;
        if (bytes_equal(attribute.name, BYTES("lang")) && attribute.value.size <= MAX_LANGUAGE)
            frame->language = arena_bytes(reader->draft->arena, attribute.value);
        if (bytes_equal(attribute.name, BYTES("base")) && may_repeat(reader, frame->base)) {
            struct buffer base = {0};
            url_resolve(&base, frame->base, bytes_trim(attribute.value));
            if (base.size <= DRAFT_MAX_BASE && url_is_web(buffer_bytes(&base)))
                frame->base = arena_bytes(reader->draft->arena, buffer_bytes(&base));
            buffer_free(&base);
        }
    }
}

static void start_captured(struct syndication *reader, struct syndication_frame *frame,
                           const struct xml_element *element)
{
    inherit_xml_attributes(reader, frame, element);
    struct syndication_frame *field = frame_at(reader, reader->capture_depth);
    bool own_base = frame->base.data != field->base.data && may_repeat(reader, frame->base);
    capture_start(&reader->capture, element, own_base ? frame->base : BYTES(""));
    if (reader->capture.is_wrapped && reader->capture.depth == 1)
        field->base = frame->base;
}

/* Whether to keep an element that has no field of its own. */
static bool is_extension(const struct syndication *reader, const struct syndication_frame *frame,
                         enum element_scope scope)
{
    if (reader->extension.depth || scope == SCOPE_TOP)
        return false;
    if (frame->rule) /* a source, or the credit of anyone but the author */
        return frame->rule->meaning == MEANS_SOURCE || (frame->rule->meaning == MEANS_AUTHOR && !frame->rank);
    return frame->vocabulary != VOCABULARY_CORE && frame->vocabulary != VOCABULARY_RDF &&
           (frame->vocabulary != VOCABULARY_ATOM || !reader->is_atom);
}

static void start_known(struct syndication *reader, struct syndication_frame *frame,
                        const struct xml_element *element)
{
    /* In an RSS feed, an Atom element ranks below RSS's own. */
    bool is_atom_in_rss = !reader->is_atom && frame->vocabulary == VOCABULARY_ATOM;
    frame->rank = frame->rule->rank - (is_atom_in_rss && frame->rule->rank == RANK_BEST);
    if (frame->rule->meaning == MEANS_ENTRY)
        reader->draft = &reader->builder->entry;
    inherit_xml_attributes(reader, frame, element);
    if (element_actions(frame->rule->meaning)->start(reader, frame, element))
        reader->capture_depth = depth_of(reader);
}

/* Returns whether the entry is known, and so has been emptied and skipped. */
static bool skip_entry(struct syndication *reader, const struct syndication_frame *parent,
                       const struct xml_element *element, const struct entry_bytes *bytes)
{
    struct builder *builder = reader->builder;
    if (!reader->entry_depth) {
        reader->entry_depth = depth_of(reader);
        uint64_t hash = bytes_hash(parent->base, bytes_hash(parent->language, element->outer_namespaces));
        uint64_t facts[] = {reader->entry_depth, reader->is_atom, parent->vocabulary,
                            parent->base.data == builder->base.data, bytes_hash(bytes_of(parent->uri), hash)};
        skipping_set_context(builder, bytes_hash((struct bytes){(const char *)facts, sizeof facts}, 0));
    } else if (reader->entry_depth != depth_of(reader)) {
        builder->skipping.context = 0;
    }
    if (bytes->known) {
        skipping_skip(builder, bytes);
    } else {
        reader->entry_bytes = bytes;
        reader->entry_mark = skipping_begin_entry(builder);
    }
    return bytes->known;
}

/* Returns whether the element was skipped. `bytes` is as from abridgement_next_element(). */
static bool start_element(struct syndication *reader, const struct xml_element *element,
                          const struct entry_bytes *bytes)
{
    struct syndication_frame parent = *frame_at(reader, depth_of(reader));
    struct syndication_frame *frame =
        push_frame(reader, (struct syndication_frame){
                               .base = parent.base, .language = parent.language, .reading = parent.reading});
    if (reader->extension.depth)
        extension_start(&reader->extension, element);
    if (reader->capture_depth) {
        start_captured(reader, frame, element);
        return false;
    }
    if (parent.scope == SCOPE_NONE)
        return false;
    frame->uri = element->uri;
    frame->vocabulary = vocabulary_of(reader, &parent, element);
    frame->rule = vocabulary_rule(frame->vocabulary, element->name, parent.scope);
    if (frame->rule && parent.scope == SCOPE_TOP)
        reader->is_atom =
            bytes_equal_any_case(element->name, BYTES("feed")) || frame->rule->meaning != MEANS_FEED;
    bool is_entry = frame->rule && frame->rule->meaning == MEANS_ENTRY;
    if (is_entry && bytes && skip_entry(reader, &parent, element, bytes)) {
        frame->rule = NULL;
        return true;
    }
    /* A field of the feed between its entries may change what the later ones inherit. */
    if (frame->rule && parent.scope == SCOPE_FEED && !is_entry && frame->rule->meaning != MEANS_TOMBSTONE)
        reader->builder->skipping.context = 0;
    if (frame->rule)
        start_known(reader, frame, element);
    if (is_extension(reader, frame, parent.scope))
        extension_start(&reader->extension, element);
    return false;
}

static void on_start(void *context, const struct xml_element *element)
{
    struct syndication *reader = context;
    const struct entry_bytes *bytes = abridgement_next_element(&reader->abridgement);
    if (!start_element(reader, element, bytes) && bytes && bytes->known)
        reader->builder->skipping.has_failed = true; /* here, those bytes are no entry */
}

static void on_end(void *context, struct bytes name)
{
    struct syndication *reader = context;
    const struct syndication_frame *frame = frame_at(reader, depth_of(reader));
    struct field_text text = {BYTES(""), .base = frame->base};
    if (reader->extension.depth)
        extension_end(&reader->extension, reader->draft);
    if (depth_of(reader) == reader->capture_depth) {
        text = capture_result(&reader->capture, frame->base);
        reader->capture_depth = 0;
    }
    if (reader->capture_depth)
        capture_end(&reader->capture, name);
    else if (frame->rule && element_actions(frame->rule->meaning)->end)
        element_actions(frame->rule->meaning)->end(reader, frame, text);
    if (!reader->capture_depth)
        buffer_clear(&reader->capture.source);
    if (reader->entry_bytes && frame->rule && frame->rule->meaning == MEANS_ENTRY) {
        skipping_end_entry(reader->builder, reader->entry_mark, reader->entry_bytes);
        reader->entry_bytes = NULL;
    }
    reader->frames.size -= sizeof *frame;
}

static void on_text(void *context, struct bytes text)
{
    struct syndication *reader = context;
    if (reader->extension.depth)
        extension_text(&reader->extension, text);
    if (reader->capture_depth)
        capture_text(&reader->capture, text);
    else if (reader->author_is_open)
        buffer_add(&reader->author_text, text);
}

static struct bytes on_abridge(void *context, struct bytes text)
{
    struct syndication *reader = context;
    return reader->builder->skipping.known ? abridge(&reader->abridgement, reader->builder, text) : text;
}

static enum format_outcome outcome_of(const struct syndication *reader, struct error *error)
{
    const struct builder *builder = reader->builder;
    const struct draft_value *feed = builder->feed.values;
    bool has_entries = builder_has_entries(builder) || builder->document->tombstone_count;
    if (builder->used_by_bases > builder->limit) {
        error_set(error, ERROR_TOO_LARGE, "the XML's base URLs expand past the limit of %zu bytes",
                  builder->limit);
        return FORMAT_FAILED;
    }
    if (!has_entries && builder->repairs.counts[REPAIR_CUT_SHORT] && !feed[DRAFT_TITLE].rank &&
        !feed[DRAFT_URL].rank && !feed[DRAFT_SUMMARY].rank) {
        error_set(error, ERROR_NOT_A_FEED, "the feed is cut short before anything that could be read");
        return FORMAT_FAILED;
    }
    return has_entries || reader->has_channel ? FORMAT_READ : FORMAT_OTHER; /* RDF has other uses */
}

enum format_outcome syndication_read(struct builder *builder, struct bytes text, bool inside_page,
                                     struct error *error)
{
    static const struct xml_handler handler = {on_start, on_end, on_text, on_restart, on_abridge};
    struct xml_roots roots = {"rss feed RDF", "entry deleted-entry channel", inside_page};
    struct xml_prolog prolog;
    if (!xml_find_root(text, &roots, &prolog))
        return FORMAT_OTHER;

    struct syndication reader = {.builder = builder};
    on_restart(&reader);
    struct repairs before = builder->repairs;
    enum format_outcome outcome = FORMAT_FAILED;
    if (xml_parse(&prolog, builder->max_nesting, &handler, &reader, &builder->repairs, error))
        outcome = outcome_of(&reader, error);
    else if (error->code == ERROR_INVALID)
        error->code = ERROR_NOT_A_FEED;
    if (outcome == FORMAT_OTHER) {
        builder_restart(builder);
        builder->repairs = before;
    }
    abridgement_free(&reader.abridgement);
    buffer_free(&reader.frames);
    buffer_free(&reader.author_text);
    podcast_recorder_free(&reader.podcast);
    capture_free(&reader.capture);
    extension_recorder_free(&reader.extension);
    return outcome;
}
