#include "parser/xml/entities.h"

#include "base/table.h"
#include "base/utf8.h"
#include "parser/html/characters.h"
#include "parser/text/scan.h"

enum {
    MAX_DEPTH = 16,
    MAX_ENTITIES = 10000,
    ALLOWANCE = 1024 * 1024, /* entities may add this much, and as much again as the document's size */
};

struct xml_entity {
    struct bytes value;
    bool external;
};

struct expansion {
    struct buffer *out;
    struct arena arena;
    struct table entities;
    size_t room;
    bool in_tag;
    struct repairs *repairs;
};

/* Character references are replaced where an entity is declared, so "&#60;b>" makes an element. */
static struct bytes replacement_text(struct arena *arena, struct bytes literal)
{
    struct buffer text = {0};
    while (buffer_add(&text, scan_until(&literal, '&')), scan_take(&literal, BYTES("&"))) {
        uint32_t code_point = '&';
        html_take_number(&literal, &code_point);
        utf8_encode(&text, code_point);
    }
    struct bytes result = arena_bytes(arena, buffer_bytes(&text));
    buffer_free(&text);
    return result;
}

static void declare_entities(struct expansion *expansion, struct bytes rest)
{
    while (rest.size && expansion->entities.count < MAX_ENTITIES) {
        if (!scan_take(&rest, BYTES("<!ENTITY"))) {
            xml_take_doctype_piece(&rest);
            continue;
        }
        scan_space(&rest);
        struct bytes name = xml_take_name(&rest); /* none for a parameter entity */
        uint64_t key = bytes_hash(name, 0);
        if (!name.size || table_get(&expansion->entities, key) ||
            scan_has_word(BYTES("lt gt amp quot apos"), name))
            continue;
        scan_space(&rest);
        struct bytes literal = xml_take_doctype_piece(&rest);
        struct xml_entity *entity = ARENA_NEW(&expansion->arena, struct xml_entity, 1);
        entity->external = literal.size < 2;
        if (!entity->external)
            entity->value =
                replacement_text(&expansion->arena, bytes_skip(bytes_take(literal, literal.size - 1), 1));
        table_put(&expansion->entities, key, entity);
    }
}

static const struct xml_entity *take_reference(const struct expansion *expansion, struct bytes *rest)
{
    struct bytes after = bytes_skip(*rest, 1), name = xml_take_name(&after);
    const struct xml_entity *entity =
        scan_take(&after, BYTES(";")) ? table_get(&expansion->entities, bytes_hash(name, 0)) : NULL;
    if (entity)
        *rest = after;
    return entity;
}

/* Takes one byte, or a whole section in which references mean nothing. */
static struct bytes take_literal(struct bytes *rest)
{
    struct bytes start = *rest;
    struct bytes end = scan_take(rest, BYTES("<![CDATA[")) ? BYTES("]]>")
                       : scan_take(rest, BYTES("<!--"))    ? BYTES("-->")
                                                           : BYTES("");
    if (!end.size)
        scan_count(rest, 1);
    else if (!scan_past(rest, end))
        scan_count(rest, rest->size);
    return scan_taken(start, *rest);
}

static bool expand(struct expansion *expansion, struct bytes rest, size_t depth)
{
    bool in_value = depth && expansion->in_tag; /* where a quote must not end the attribute */
    while (rest.size) {
        char c = rest.data[0];
        const struct xml_entity *entity = c == '&' ? take_reference(expansion, &rest) : NULL;
        if (entity) {
            expansion->repairs->counts[REPAIR_EXTERNAL_ENTITY] += entity->external;
            if (depth == MAX_DEPTH || entity->value.size >= expansion->room)
                return false;
            expansion->room -= entity->value.size;
            if (!expand(expansion, entity->value, depth + 1))
                return false;
        } else if (in_value && (c == '"' || c == '\'')) {
            buffer_format(expansion->out, "&#%d;", scan_count(&rest, 1).data[0]);
        } else {
            struct bytes literal = take_literal(&rest);
            buffer_add(expansion->out, literal);
            if (!in_value && literal.size == 1 && (c == '<' || c == '>'))
                expansion->in_tag = c == '<';
        }
    }
    return true;
}

bool xml_expand_entities(struct buffer *storage, const struct xml_prolog *prolog, struct bytes *text,
                         struct repairs *repairs, struct error *error)
{
    size_t limit = ALLOWANCE + prolog->from_root.size;
    struct expansion expansion = {storage, .room = limit, .repairs = repairs};
    declare_entities(&expansion, prolog->subset);
    bool expanded = !expansion.entities.count || expand(&expansion, prolog->from_root, 0);
    *text = expansion.entities.count ? buffer_bytes(storage) : prolog->from_root;
    table_free(&expansion.entities);
    arena_free(&expansion.arena);
    return expanded ||
           error_set(error, ERROR_TOO_LARGE,
                     "the XML's entities expand past the limit of %zu bytes or %d levels", limit, MAX_DEPTH);
}
