/* RSS and Atom are read as a stream of XML events, so the reader must remember where it is. This is that
 * state, shared by syndication.c, which follows the nesting, and actions.c and podcast.c, which handle
 * each known element. */
#pragma once

#include "parser/formats/abridge.h"
#include "parser/formats/capture.h"
#include "parser/formats/extensions.h"
#include "parser/formats/podcast.h"
#include "parser/formats/vocabulary.h"
#include "parser/item/builder.h"

/* An open element. */
struct syndication_frame {
    const struct element_rule *rule; /* NULL if it is ignored or part of a capture */
    enum element_scope scope;        /* of its children */
    enum draft_rank rank;
    enum draft_reading reading; /* that it and its children are offered to */
    size_t attachment;          /* of a media:content: its number in the draft, from 1; else 0 */
    const char *uri;
    enum vocabulary vocabulary;
    struct bytes base, language; /* in force inside it */
};

enum {
    NAMESPACE_CACHE_SIZE = 31,
};

struct syndication {
    struct builder *builder;
    struct entry_draft *draft; /* the entry's if one is open, else the feed's */
    bool is_atom;
    bool has_channel;

    struct abridgement abridgement;
    size_t entry_depth;                    /* of the first entry that was found by its tags, or 0 */
    const struct entry_bytes *entry_bytes; /* of the open entry, if it was found so */
    struct skipping_mark entry_mark;

    struct buffer frames; /* an array; the first stands for the document */
    struct capture capture;
    size_t capture_depth; /* of the element being captured, or 0 */
    struct extension_recorder extension;
    struct cached_namespace {
        const char *uri;
        enum vocabulary vocabulary;
    } namespaces[NAMESPACE_CACHE_SIZE]; /* by the address of the URI */

    bool author_is_open;
    struct draft_author author;
    struct bytes author_email;
    struct buffer author_text; /* RSS has no elements inside an author */
    bool guid_may_be_link;
    struct podcast_recorder podcast;
};

struct element_actions {
    /* Returns whether the element's content is wanted, in which case it has begun the capture. */
    bool (*start)(struct syndication *reader, struct syndication_frame *frame,
                  const struct xml_element *element);
    /* May be NULL. `text` is empty unless it was captured. */
    void (*end)(struct syndication *reader, const struct syndication_frame *frame, struct field_text text);
};

const struct element_actions *element_actions(enum element_meaning meaning);

bool podcast_start_record(struct syndication *reader, struct syndication_frame *frame,
                          const struct xml_element *element);
void podcast_end_record(struct syndication *reader, const struct syndication_frame *frame,
                        struct field_text text);
