#include "items/revision.h"

#include "base/url/link.h"
#include "base/url/redirector.h"
#include "base/url/url.h"
#include "catalog/policy.h"
#include "items/body.h"
#include "items/candidates.h"
#include "items/change.h"
#include "items/event_log.h"
#include "items/item_repair.h"
#include "storage/tree.h"

/* Takes the next web address out of serialised fields, after adding what stands before it to `out`. */
static struct bytes take_address(struct buffer *out, struct bytes *rest)
{
    const char *start = bytes_find(*rest, BYTES("http"));
    size_t before = start ? (size_t)(start - rest->data) : rest->size, size = 0;
    buffer_add(out, bytes_take(*rest, before));
    *rest = bytes_skip(*rest, before);
    while (size < rest->size && !strchr("\"\\ <", rest->data[size]))
        size++;
    struct bytes address = bytes_take(*rest, size);
    *rest = bytes_skip(*rest, size);
    return address;
}

/* Hashes a field with its addresses reduced as links are for comparison, and perhaps without their queries.
 */
static uint64_t hash_with_plain_addresses(struct bytes text, bool without_queries)
{
    struct buffer out = {0}, address = {0}, target = {0};
    while (text.size) {
        struct bytes rest = take_address(&out, &text);
        address.size = target.size = 0;
        if (without_queries && redirector_add_target(&target, rest)) /* as parser 2 stored it */
            rest = buffer_bytes(&target);
        if (without_queries && url_is_web(rest))
            rest = bytes_cut(&rest, '?');
        for (const char *escape; (escape = bytes_find(rest, BYTES("&amp;")));) {
            buffer_add(&address, bytes_take(rest, (size_t)(escape - rest.data) + strlen("&")));
            rest = bytes_skip(rest, (size_t)(escape - rest.data) + strlen("&amp;"));
        }
        buffer_add(&address, rest);
        link_add_comparable(&out, buffer_bytes(&address));
    }
    uint64_t hash = bytes_hash(buffer_bytes(&out), 0);
    buffer_free(&out);
    buffer_free(&address);
    buffer_free(&target);
    return hash;
}

static bool differ_only_in_tracking(struct bytes stored, struct bytes entry)
{
    return hash_with_plain_addresses(stored, false) == hash_with_plain_addresses(entry, false);
}

static bool differ_only_in_queries(struct bytes stored, struct bytes entry)
{
    return hash_with_plain_addresses(stored, true) == hash_with_plain_addresses(entry, true);
}

/* In charsets such as Shift JIS a wrong decoding yields ASCII too, so text in them cannot be compared at all.
 */
static bool differ_only_in_decoding(struct bytes stored, struct bytes entry)
{
    size_t outside_ascii = 0;
    for (size_t i = 0; i < stored.size; i++)
        outside_ascii += (stored.data[i] & 0x80) != 0;
    return !bytes_equal(stored, entry) && entry.size &&
           (outside_ascii > stored.size / 4 || document_ascii_hash(stored) == document_ascii_hash(entry));
}

static uint64_t fields_that(const struct revision *revision, uint64_t fields,
                            bool (*test)(struct bytes stored, struct bytes entry))
{
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (fields & FIELD_BIT(field) &&
            !test(revision->stored.members[field], revision->entry.members[field]))
            fields &= ~FIELD_BIT(field);
    return fields;
}

static void load_entry(struct revision *revision, struct txn *txn, const struct prepared_entry *entry)
{
    if (!entry->body.size)
        item_fields_view(&revision->entry, entry->members, &entry->version);
    else if (!item_fields_unpack(&revision->entry, entry->body, &entry->version))
        txn_fail(txn, "an entry's body");
}

bool revision_is_churn(const struct revision *revision)
{
    uint64_t edited = revision->edited & ~fields_with_trait(FIELD_CHURNS);
    return revision->edit.kind == EDIT_REVISION && !revision->revives && !revision->repairs &&
           edited == fields_that(revision, edited, differ_only_in_queries);
}

static bool differ_only_in_tags(struct bytes stored, struct bytes entry)
{
    while (stored.size || entry.size) {
        if (!bytes_equal(bytes_cut(&stored, '<'), bytes_cut(&entry, '<')))
            return false;
        bytes_cut(&stored, '>');
        bytes_cut(&entry, '>');
    }
    return true;
}

bool revision_changes_words(const struct revision *revision)
{
    uint64_t html = revision->edit.take & FIELD_BIT(ENTRY_CONTENT_HTML);
    uint64_t plain =
        revision->edit.take & (FIELD_BIT(ENTRY_URL) | FIELD_BIT(ENTRY_TITLE) | FIELD_BIT(ENTRY_SUMMARY) |
                               FIELD_BIT(ENTRY_AUTHORS) | FIELD_BIT(ENTRY_TAGS));
    return fields_that(revision, plain, bytes_equal) != plain ||
           fields_that(revision, html, differ_only_in_tags) != html;
}

/* One poll follows another, whatever the publisher's clock says. But a poll may well be staler than a push,
 * or than what another feed has read. */
static bool is_later_anyway(const struct prepared_entry *entry, const struct item *stored)
{
    bool was_polled = !stored->is_foreign && !(stored->pushed_fields & FIELD_BIT(ENTRY_DATE_MODIFIED));
    return entry->order == ORDER_AFTER_ALL || (entry->order == ORDER_AFTER_POLLS && was_polled);
}

/* Whether the entry's text can replace the item's and leave its row as it is. A node of a cluster may make
 * only such a repair, since its peers, whose text is sound, change nothing. */
static bool restores_exactly(const struct item *stored, const struct version *entry)
{
    const struct version *ours = &stored->version;
    return !stored->is_foreign && ours->parser == entry->parser && ours->published == entry->published &&
           ours->modified == entry->modified && memcmp(ours->sizes, entry->sizes, sizeof ours->sizes) == 0;
}

/* Nothing of the stored text can be kept or compared, so fingerprints alone say whether this is an edit. */
static void plan_repair(struct revision *revision, const struct item *stored, const struct version *entry,
                        enum item_via via, int64_t now)
{
    bool stays_deleted = stored->deleted && !item_outlives_tombstone(entry, stored->version.modified, now);
    revision->edited = stays_deleted ? 0 : version_differences(&stored->version, entry);
    revision->revives = stored->deleted && !stays_deleted;
    revision->edit.kind = revision->edited || revision->revives ? EDIT_REVISION : EDIT_SILENT;
    revision->edit.take = stays_deleted ? FIELD_BIT(ENTRY_ID) : ALL_FIELDS;
    item_revise(&revision->item, entry, revision->edit, via, now);
}

/* A thin push shows too little to replace an imported version. */
static void plan_adoption(struct revision *revision, struct txn *txn, const struct item *stored,
                          const struct prepared_entry *entry, enum item_via via, int64_t now)
{
    if (via == VIA_PUSH && version_is_thin(&entry->version))
        return;
    load_entry(revision, txn, entry);
    revision->repairs = !item_fields_load(&revision->stored, txn, stored);
    revision->item = *stored;
    revision->edit = item_adopt(&revision->item, &entry->version, via, now);
    if (revision->repairs) {
        revision->edit.take = ALL_FIELDS;
        item_revise(&revision->item, &entry->version, revision->edit, via, now);
    }
}

void revision_plan(struct revision *revision, struct txn *txn, const struct item *stored,
                   const struct prepared_entry *entry, enum item_via via, int64_t now)
{
    const struct item_policy *policy = &txn_policy(txn)->item;
    const struct version *version = &entry->version;
    struct item *item = &revision->item;
    struct item_edit *edit = &revision->edit;
    uint64_t differences = version_differences(&stored->version, version);
    *edit = (struct item_edit){0};
    revision->repairs = false;
    if (stored->origin != ORIGIN_FEED && !stored->deleted) {
        plan_adoption(revision, txn, stored, entry, via, now);
        return;
    }
    bool is_unchanged = !differences && !stored->deleted && stored->version.parser >= version->parser &&
                        !item_awaits_poll(stored);
    bool is_suspect = prepared_entry_has_text(entry) && item_repair_is_wanted(txn, stored->sequence);
    if (is_unchanged && !is_suspect)
        return;

    load_entry(revision, txn, entry);
    *item = *stored;
    if (is_unchanged && txn_is_replicated(txn)) {
        revision->repairs = restores_exactly(stored, version);
        *edit = (struct item_edit){revision->repairs ? EDIT_SILENT : EDIT_NONE, .take = ALL_FIELDS};
        return;
    }
    revision->repairs = !item_fields_load(&revision->stored, txn, stored);
    if (revision->repairs && prepared_entry_has_text(entry))
        plan_repair(revision, stored, version, via, now);
    if (revision->repairs || is_unchanged)
        return;
    item->version.evidence = candidate_evidence(txn, stored);
    /* Parser 1 guessed at a doubtful charset, where later ones follow the label. Its text stays. */
    bool guessed = entry->listing.ascii_hash && stored->version.parser == 1;
    uint64_t kept = guessed ? fields_that(revision, ALL_FIELDS, differ_only_in_decoding) : 0;
    uint64_t unchanged = kept | fields_that(revision, differences, differ_only_in_tracking);
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (unchanged & FIELD_BIT(field))
            item->version.fingerprints[field] = version->fingerprints[field];

    struct arrivals arrivals = {event_log_changed_at(txn, stored), now, is_later_anyway(entry, stored)};
    *edit = item_judge(policy, item, version, via, arrivals);
    revision->edited = edit->take & differences & ~unchanged;
    revision->revives = stored->deleted;
    if (entry->churn_is_silent && revision_is_churn(revision))
        edit->kind = EDIT_SILENT;
    if (edit->kind != EDIT_NONE)
        item_revise(item, version, *edit, via, now);
    uint64_t unwanted = edit->kind == EDIT_SILENT ? unchanged : kept;
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        if (unwanted & FIELD_BIT(field))
            item->version.sizes[field] = stored->version.sizes[field];
    edit->take &= ~unwanted;
}

static struct versions versions_of(const struct revision *revision)
{
    return (struct versions){&revision->stored, &revision->entry, revision->edit.take, revision->edited};
}

uint64_t revision_signature(const struct revision *revision)
{
    struct versions versions = versions_of(revision);
    return revision->edit.kind == EDIT_REVISION ? change_signature(&versions) : 0;
}

struct item_change revision_change(const struct revision *revision, const struct item *stored,
                                   uint64_t template)
{
    if (revision->revives || revision->repairs)
        return change_of_everything(&revision->item);
    struct versions versions = versions_of(revision);
    struct item_change change = change_of(&versions, template);
    int64_t modified = revision->item.version.modified;
    change.is_backdated = modified != DATE_ABSENT && modified < stored->version.modified;
    return change;
}

struct bytes revision_body(const struct revision *revision, struct arena *arena)
{
    uint64_t take = revision->edit.take;
    if (revision->edit.kind == EDIT_SILENT && !revision->repairs &&
        fields_that(revision, take, bytes_equal) == take)
        return (struct bytes){0};
    struct buffer members = {0};
    for (size_t field = 0; field < ENTRY_FIELDS; field++)
        buffer_add(&members,
                   (take & FIELD_BIT(field) ? &revision->entry : &revision->stored)->members[field]);
    struct bytes body = body_pack(arena, buffer_bytes(&members));
    buffer_free(&members);
    return body;
}

void revision_free(struct revision *revision)
{
    item_fields_free(&revision->stored);
    item_fields_free(&revision->entry);
}
