#include "parser/formats/abridge.h"

#include "parser/text/scan.h"
#include "parser/xml/syntax.h"

enum {
    DEEPEST_ENTRY = 2, /* inside rss and channel */
};

struct found_entry {
    size_t element; /* how many come before it in the abridged text */
    struct entry_bytes bytes;
};

static bool is_named_like_entry(struct bytes tag)
{
    tag = bytes_skip(tag, strlen("<"));
    return scan_has_word(BYTES("item entry"), xml_local_name(xml_take_name(&tag)));
}

/* Takes the rest of an element, counting those inside it. False if it has no end. */
static bool take_element(struct bytes *rest, struct bytes *end_tag, size_t *inside)
{
    for (size_t depth = 1; depth;) {
        enum xml_tag kind = xml_next_tag(rest, end_tag);
        if (kind == XML_TAG_NONE)
            return false;
        *inside += kind != XML_TAG_END;
        depth += kind == XML_TAG_START;
        depth -= kind == XML_TAG_END;
    }
    return true;
}

struct bytes abridge(struct abridgement *abridgement, struct builder *builder, struct bytes text)
{
    arena_free(&abridgement->arena);
    abridgement->arena = arena_beside(builder->arena);
    abridgement->entries.size = abridgement->next = abridgement->elements = 0;
    struct bytes rest = text, uncopied = text, tag, end_tag;
    size_t depth = 0, elements = 0, found = 0;
    char *copy = NULL, *end = NULL;
    for (enum xml_tag kind; found < KNOWN_ENTRIES && (kind = xml_next_tag(&rest, &tag)) != XML_TAG_NONE;) {
        elements += kind != XML_TAG_END;
        if (kind != XML_TAG_START || !depth || depth > DEEPEST_ENTRY || !is_named_like_entry(tag)) {
            depth += kind == XML_TAG_START;
            depth -= kind == XML_TAG_END;
            continue;
        }
        struct bytes content = rest;
        size_t inside = 0;
        if (!take_element(&rest, &end_tag, &inside))
            break;
        struct found_entry entry = {elements - 1, skipping_look_up(builder, scan_taken(tag, rest))};
        buffer_add(&abridgement->entries, (struct bytes){(const char *)&entry, sizeof entry});
        found++;
        if (entry.bytes.known) {
            builder->skipping.has_skipped = true;
            if (!copy)
                copy = end = arena_allocate(&abridgement->arena, text.size);
            end = mempcpy(end, uncopied.data, scan_taken(uncopied, content).size);
            uncopied = end_tag;
        } else {
            elements += inside;
        }
    }
    if (!copy)
        return text;
    memcpy(end, uncopied.data, uncopied.size);
    return (struct bytes){copy, (size_t)(end - copy) + uncopied.size};
}

const struct entry_bytes *abridgement_next_element(struct abridgement *abridgement)
{
    const struct found_entry *entries = (const void *)abridgement->entries.data;
    size_t element = abridgement->elements++;
    if (abridgement->next == abridgement->entries.size / sizeof *entries ||
        entries[abridgement->next].element != element)
        return NULL;
    return &entries[abridgement->next++].bytes;
}

void abridgement_free(struct abridgement *abridgement)
{
    arena_free(&abridgement->arena);
    buffer_free(&abridgement->entries);
}
