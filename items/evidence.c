#include "items/evidence.h"

#include "base/clock.h"
#include "base/url/link.h"

uint64_t date_clue(int64_t published)
{
    return published == DATE_ABSENT ? 0 : (uint64_t)(published / SECOND);
}

struct evidence evidence_of(struct bytes own_id, struct bytes link, struct bytes enclosure,
                            const uint64_t fingerprints[FROZEN_FIELDS], int64_t published)
{
    uint64_t link_clue = link_hash(link), id = bytes_equal(own_id, link) ? 0 : link_hash(own_id);
    return (struct evidence){{
        [CLUE_ID] = id == link_clue ? 0 : id,
        [CLUE_LINK] = link_clue,
        [CLUE_TITLE] = fingerprints[ENTRY_TITLE],
        [CLUE_TEXT] = fingerprints[ENTRY_CONTENT_HTML],
        [CLUE_ENCLOSURE] = link_hash(enclosure),
        [CLUE_DATE] = date_clue(published),
    }};
}

uint64_t item_id_hash(const char *id)
{
    struct bytes text = bytes_of(id);
    size_t scheme = bytes_start_with(text, BYTES("https://"))  ? strlen("https://")
                    : bytes_start_with(text, BYTES("http://")) ? strlen("http://")
                                                               : 0;
    uint64_t hash = bytes_hash(bytes_skip(text, scheme), scheme ? 1 : 0);
    return hash ? hash : 1;
}

/* Many feeds give every entry one link, so without a date the title and text go into the key too. */
static uint64_t with_title_and_text(uint64_t hash, uint64_t title, uint64_t text)
{
    return bytes_hash(BYTES("title"), hash) ^
           bytes_hash(BYTES("content"), fingerprint_narrow(title) << 32 | fingerprint_narrow(text));
}

struct fallback_key evidence_key(const struct evidence *evidence)
{
    const uint64_t *clues = evidence->clues;
    if (!clues[CLUE_DATE])
        return (struct fallback_key){
            DATE_ABSENT, with_title_and_text(clues[CLUE_LINK], clues[CLUE_TITLE], clues[CLUE_TEXT]) | 1};
    uint64_t hash = clues[CLUE_LINK] ? clues[CLUE_LINK]
                    : clues[CLUE_ENCLOSURE]
                        ? clues[CLUE_ENCLOSURE]
                        : fingerprint_narrow(clues[clues[CLUE_TEXT] ? CLUE_TEXT : CLUE_TITLE]);
    return (struct fallback_key){(int64_t)clues[CLUE_DATE] * SECOND, hash ? hash : 1};
}

struct fallback_key format_1_key(const struct entry *entry)
{
    const struct frozen_reading *frozen = entry->frozen;
    const char *url = frozen ? frozen->url : entry->url;
    const uint64_t *fingerprints = frozen ? frozen->fingerprints : entry->fingerprints;
    int64_t published = frozen ? frozen->published : entry->published;

    uint64_t hash = item_id_hash(*url ? url : *entry->own_id ? entry->own_id : entry->id);
    if (!*url || published == DATE_ABSENT)
        hash = with_title_and_text(hash, fingerprints[ENTRY_TITLE], fingerprints[ENTRY_CONTENT_HTML]);
    return (struct fallback_key){published, hash};
}
