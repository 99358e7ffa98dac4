/* Packs postings into blocks, small and yet quick to search. A block is a series of lists, each for one term:
 * how far the term is above the one before, the list's size, and then how far each sequence is above the one
 * before, all as varints. A long list goes on in the next block, so finding any posting takes one lookup.
 * Writers, readers and cursors belong to their transaction's thread. */
#pragma once

#include "search/index/bitmap.h"
#include "search/index/index_file.h"

/* A term's sequences. A zeroed one is empty and ready; the owner frees `values`. */
struct sequences {
    uint64_t *values;
    size_t count, capacity;
};

/* Room for `extra` more at the end. */
uint64_t *sequences_reserve(struct sequences *sequences, size_t extra);

static inline void sequences_add(struct sequences *sequences, uint64_t sequence)
{
    *sequences_reserve(sequences, 1) = sequence;
    sequences->count++;
}

/* Sorts them, and drops repeats and those up to `pruned`. */
void sequences_normalise(struct sequences *sequences, uint64_t pruned);

struct run_writer {
    struct index_txn *txn;
    struct run run;
    struct block block;
    char data[BLOCK_SIZE];
};

void run_begin(struct run_writer *writer, struct index_txn *txn, uint64_t level);

/* Terms come in rising order, and their sequences normalised. */
void run_add(struct run_writer *writer, uint64_t term, const struct sequences *sequences);

/* Puts the run at the end of the transaction's manifest, unless it is empty. */
void run_finish(struct run_writer *writer);

/* Reads a run, list by list. */
struct run_reader {
    struct index_txn *txn;
    struct block block;
    uint64_t term; /* of `list`; UINT64_MAX at the end */
    struct bytes list;
};

/* From the first term that is not below this one. */
struct run_reader run_read(struct index_txn *txn, uint64_t run, uint64_t term);

/* Adds the sequences of the reader's term, and moves to the next term. */
void run_take(struct run_reader *reader, struct sequences *sequences);

/* Adds the sequences of the reader's list to the bitmap, and moves to the next list. */
void run_mark(struct run_reader *reader, struct bitmap bitmap);

/* Passes over at most `most` lists that have no sequence in the bitmap. Returns how many. */
size_t run_skip(struct run_reader *reader, struct bitmap bitmap, size_t most);

/* Finds one term's postings in one run. Set `run` and `term`, and zero the rest. */
struct run_cursor {
    uint64_t run, term;
    struct bytes list;
    size_t at;
    uint64_t sequence; /* the sum of the list up to `at` */
};

/* The nearest sequence from this one on, in that direction, or 0. Calls keep to one direction. */
uint64_t run_seek(struct run_cursor *cursor, struct index_txn *txn, uint64_t sequence, bool forward);
