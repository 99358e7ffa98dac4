#include "parser/text/repairs.h"

#include "base/buffer.h"

static const struct {
    const char *verb, *one, *many; /* without a noun, the count is not shown */
} phrases[REPAIR_KINDS] = {
    [REPAIR_RIVAL_LABELS] = {"chose between two stated encodings", NULL, NULL},
    [REPAIR_NO_LABEL] = {"assumed windows-1252, since no known encoding is stated", NULL, NULL},
    [REPAIR_BYTE] = {"replaced", "invalid byte", "invalid bytes"},
    [REPAIR_JUNK_BEFORE] = {"skipped junk before the document", NULL, NULL},
    [REPAIR_JUNK_AFTER] = {"skipped junk after the document", NULL, NULL},
    [REPAIR_AMPERSAND] = {"escaped", "bare ampersand", "bare ampersands"},
    [REPAIR_ANGLE_BRACKET] = {"escaped", "bare angle bracket", "bare angle brackets"},
    [REPAIR_HTML_ENTITY] = {"decoded", "HTML entity", "HTML entities"},
    [REPAIR_EXTERNAL_ENTITY] = {"left out", "external entity", "external entities"},
    [REPAIR_CONTROL] = {"dropped", "control character", "control characters"},
    [REPAIR_PREFIX] = {"assumed the usual namespace for", "undeclared prefix", "undeclared prefixes"},
    [REPAIR_ATTRIBUTE] = {"mended", "malformed attribute", "malformed attributes"},
    [REPAIR_UNCLOSED] = {"closed", "unclosed element", "unclosed elements"},
    [REPAIR_STRAY_END] = {"dropped", "stray end tag", "stray end tags"},
    [REPAIR_CDATA] = {"mended", "CDATA section", "CDATA sections"},
    [REPAIR_JSON] = {"mended", "malformed JSON value", "malformed JSON values"},
    [REPAIR_UNREADABLE_ITEM] = {"skipped", "unreadable item", "unreadable items"},
    [REPAIR_DUPLICATE] = {"dropped", "repeated entry", "repeated entries"},
    [REPAIR_SHARED_ID] = {"told apart", "entry with a shared id", "entries with a shared id"},
    [REPAIR_CUT_SHORT] = {"cut short", NULL, NULL},
};

const char *repairs_describe(struct arena *arena, const struct repairs *repairs)
{
    struct buffer text = {0};
    for (size_t kind = 0; kind < REPAIR_KINDS; kind++) {
        size_t count = repairs->counts[kind];
        if (!count)
            continue;
        buffer_format(&text, "%s%s", text.size ? "; " : "", phrases[kind].verb);
        if (phrases[kind].one)
            buffer_format(&text, " %zu %s", count, count == 1 ? phrases[kind].one : phrases[kind].many);
        if (kind == REPAIR_RIVAL_LABELS || kind == REPAIR_BYTE)
            buffer_format(&text, " (read as %s, %s)", repairs->charset.name, repairs->charset.origin);
    }
    const char *result = text.size ? arena_string(arena, buffer_bytes(&text)) : "";
    buffer_free(&text);
    return result;
}
