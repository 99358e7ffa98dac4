/* RSS, Atom and their extensions have many elements for the same field. One table says what each element
 * means and which wins. RSS and Atom share the table, since publishers mix them. */
#pragma once

#include "parser/item/draft.h"

enum vocabulary {
    VOCABULARY_UNKNOWN,
    VOCABULARY_CORE, /* RSS, or no namespace */
    VOCABULARY_ATOM,
    VOCABULARY_RDF,
    VOCABULARY_CONTENT,
    VOCABULARY_DUBLIN_CORE,
    VOCABULARY_MEDIA,
    VOCABULARY_ITUNES,
    VOCABULARY_TOMBSTONES,
    VOCABULARY_XHTML,
    VOCABULARY_YANDEX,
    VOCABULARY_PODCAST,
    VOCABULARY_PODLOVE,
    VOCABULARY_GOOGLE_PLAY,
    VOCABULARY_FEEDBURNER,
    VOCABULARY_WEBFEEDS,
};

/* Overlooks case, https for http, "www." and a final slash. */
enum vocabulary vocabulary_of_uri(struct bytes uri);

/* What a prefix that was never declared usually stands for. */
enum vocabulary vocabulary_of_prefix(struct bytes prefix);

/* Where an element stands. */
enum element_scope {
    SCOPE_NONE = 0, /* inside an element that is ignored */
    SCOPE_TOP = 1 << 0,
    SCOPE_FEED = 1 << 1,
    SCOPE_ENTRY = 1 << 2,
    SCOPE_MEDIA = 1 << 3,  /* media:group or media:content */
    SCOPE_SOURCE = 1 << 4, /* atom:source */
    SCOPE_AUTHOR = 1 << 5,
    SCOPE_LOGO = 1 << 6,     /* a feed's image */
    SCOPE_CATEGORY = 1 << 7, /* itunes:category */
    SCOPE_CHAPTERS = 1 << 8,
};

enum element_meaning {
    MEANS_FEED,
    MEANS_ENTRY,
    MEANS_TOMBSTONE,
    MEANS_SOURCE,
    MEANS_VALUE, /* the rule's field, as bare text */
    MEANS_PROSE, /* the rule's field, perhaps as markup */
    MEANS_GUID,
    MEANS_LINK,
    MEANS_ORIGINAL_LINK, /* where a redirector's link leads */
    MEANS_ADDRESS,       /* the rule's field, from an attribute or as text */
    MEANS_IMAGE,
    MEANS_LOGO,
    MEANS_AUTHOR,
    MEANS_AUTHOR_NAME,
    MEANS_AUTHOR_URL,
    MEANS_AUTHOR_EMAIL,
    MEANS_CATEGORY,
    MEANS_ITUNES_CATEGORY,
    MEANS_KEYWORDS,
    MEANS_ENCLOSURE,
    MEANS_MEDIA,
    MEANS_MEDIA_DESCRIPTION,
    MEANS_NUMBERING, /* an episode or a season, which may have a label */
    MEANS_CHAPTERS,
    MEANS_CHAPTER,
    MEANS_TRANSCRIPT,
    MEANS_PERSON,
    MEANS_FUNDING,
    MEANINGS,
};

struct element_rule {
    const char *name;
    enum vocabulary vocabulary; /* VOCABULARY_CORE covers Atom too */
    unsigned scopes;
    enum element_meaning meaning;
    enum draft_rank rank;
    enum draft_field field;
    enum text_format format; /* unless the element or Atom says otherwise */
};

/* NULL for an element that has no field. */
const struct element_rule *vocabulary_rule(enum vocabulary vocabulary, struct bytes name,
                                           enum element_scope scope);
