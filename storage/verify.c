#include "storage/verify.h"

#include "base/memory.h"
#include "storage/internal.h"

#include <inttypes.h>

void verify_fault(struct verifier *verifier, const char *format, ...)
{
    /* After a failure nothing is found, which is no news about any record. */
    if (verifier->txn->failure)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    verifier->report(verifier->context, buffer_string(&text));
    verifier->faults++;
    buffer_free(&text);
}

void verify_row(struct verifier *verifier, enum tree tree, struct bytes key, const char *what, uint64_t id)
{
    if (tree_get(verifier->txn, tree, key, NULL))
        verifier->expected[tree]++;
    else
        verify_fault(verifier, "%s %" PRIu64 " is missing from the index %s", what, id, tree_names[tree]);
}

void verify_no_strays(struct verifier *verifier, enum tree tree)
{
    uint64_t rows = tree_count(verifier->txn, tree);
    if (rows != verifier->expected[tree])
        verify_fault(verifier, "the index %s has %" PRIu64 " rows, but the records account for %" PRIu64,
                     tree_names[tree], rows, verifier->expected[tree]);
}

void verify_count(struct verifier *verifier, const char *what, uint64_t kept, uint64_t counted)
{
    if (kept != counted)
        verify_fault(verifier, "the count of %s is %" PRIu64 ", but there are %" PRIu64, what, kept, counted);
}

bool verify_next(struct scan *scan)
{
    arena_reset(&scan->txn->arena);
    return scan_next(scan);
}

size_t store_verify(struct store *store, void (*report)(void *context, const char *fault), void *context)
{
    /* The due_queue comes after all that has a slot on it. */
    static void (*const parts[])(struct verifier *) = {
        feeds_verify,     subscriptions_verify, leases_verify,   due_queue_verify,
        event_log_verify, tokens_verify,        webhooks_verify,
    };
    struct verifier verifier = {.txn = store_read(store), .report = report, .context = context};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i](&verifier);

    struct error error;
    if (!txn_is_sound(verifier.txn, &error)) {
        report(context, error.detail);
        verifier.faults++;
    }
    txn_end(verifier.txn);
    return verifier.faults;
}
