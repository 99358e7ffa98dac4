#include "storage/verify.h"

#include "storage/audit.h"
#include "storage/due_queue.h"
#include "storage/internal.h"

#include <inttypes.h>

void verify_fault(struct verifier *verifier, const char *format, ...)
{
    /* After a failure every lookup finds nothing, which must not be reported as missing records. */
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

void verify_row(struct verifier *verifier, const struct tree *tree, struct bytes key, const char *what,
                uint64_t id)
{
    if (tree_get(verifier->txn, tree, key, NULL))
        verifier->expected[tree->number]++;
    else if (!verifier->unfinished[tree->number])
        verify_fault(verifier, "%s %" PRIu64 " is missing from the index %s", what, id, tree->name);
}

void verify_expect(struct verifier *verifier, const struct tree *tree, uint64_t rows)
{
    verifier->expected[tree->number] += rows;
}

static void verify_row_count(struct verifier *verifier, const struct tree *tree)
{
    uint64_t rows = tree_count(verifier->txn, tree);
    if (rows != verifier->expected[tree->number])
        verify_fault(verifier, "the index %s has %" PRIu64 " rows, but the records account for %" PRIu64,
                     tree->name, rows, verifier->expected[tree->number]);
}

void verify_no_strays(struct verifier *verifier, const struct tree *const *trees)
{
    for (; *trees; trees++)
        verify_row_count(verifier, *trees);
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
    struct verifier verifier = {.txn = store_read(store), .report = report, .context = context};
    audit_all(&verifier);
    for (void (*const *part)(struct verifier *) = store->environment.schema->verifiers; *part; part++)
        (*part)(&verifier);
    due_queue_verify(&verifier);

    struct error error;
    if (!txn_is_sound(verifier.txn, &error)) {
        report(context, error.detail);
        verifier.faults++;
    }
    txn_end(verifier.txn);
    return verifier.faults;
}
