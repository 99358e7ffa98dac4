#include "search/index/run.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    VARINT_MORE = 0x80,
    LONGEST_VARINT = 10,
    LONGEST_LIST_HEADER = LONGEST_VARINT + 2,
    BLOCKS_PER_CHECKPOINT = 1024,
};

uint64_t *sequences_reserve(struct sequences *sequences, size_t extra)
{
    if (!sequences->values || sequences->capacity - sequences->count < extra) {
        sequences->capacity = GREATER(2 * sequences->capacity, sequences->count + extra + 1);
        sequences->values = memory_resize(sequences->values, sequences->capacity * sizeof(uint64_t));
    }
    return sequences->values + sequences->count;
}

static int compare_numbers(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* All but the few that edits added come in order, so only those are sorted, and then merged back in. */
static void sort(struct sequences *sequences)
{
    uint64_t *values = sequences->values;
    struct sequences unordered = {0};
    size_t kept = 0;
    for (size_t i = 0; i < sequences->count; i++) {
        if (!kept || values[i] >= values[kept - 1]) {
            values[kept++] = values[i];
        } else {
            sequences_add(&unordered, values[i]);
        }
    }
    if (!unordered.count)
        return;
    qsort(unordered.values, unordered.count, sizeof *values, compare_numbers);
    for (size_t to = sequences->count; unordered.count;)
        values[--to] = kept && values[kept - 1] > unordered.values[unordered.count - 1]
                           ? values[--kept]
                           : unordered.values[--unordered.count];
    free(unordered.values);
}

void sequences_normalise(struct sequences *sequences, uint64_t pruned)
{
    sort(sequences);
    size_t kept = 0;
    uint64_t last = pruned;
    for (size_t i = 0; i < sequences->count; i++)
        if (sequences->values[i] > last)
            last = sequences->values[kept++] = sequences->values[i];
    sequences->count = kept;
}

static inline size_t put_varint(char *out, uint64_t number)
{
    size_t size = 0;
    for (; number >= VARINT_MORE; number >>= 7)
        out[size++] = (char)(number | VARINT_MORE);
    out[size] = (char)number;
    return size + 1;
}

static inline uint64_t get_varint(struct bytes data, size_t *at)
{
    uint64_t number = 0;
    for (unsigned shift = 0; *at < data.size; shift += 7) {
        unsigned char byte = (unsigned char)data.data[(*at)++];
        number |= (uint64_t)(byte & ~VARINT_MORE) << shift % 64;
        if (byte < VARINT_MORE)
            break;
    }
    return number;
}

void run_begin(struct run_writer *writer, struct index_txn *txn, uint64_t level)
{
    writer->txn = txn;
    writer->run = (struct run){.id = ++txn->manifest.last_run, .level = level, .least = UINT64_MAX};
    writer->block = (struct block){.run = writer->run.id, .data = {writer->data, 0}};
}

static void end_block(struct run_writer *writer)
{
    index_txn_put(writer->txn, &writer->block);
    writer->block.data.size = writer->block.last_term = 0;
    writer->run.size += BLOCK_SIZE;
    if (writer->run.size / BLOCK_SIZE % BLOCKS_PER_CHECKPOINT == 0)
        index_txn_checkpoint(writer->txn);
}

/* Returns how many of the sequences the block had room for: at least one. */
static size_t add_list(struct run_writer *writer, uint64_t term, const uint64_t *sequences, size_t count)
{
    struct block *block = &writer->block;
    if (block->data.size + LONGEST_LIST_HEADER + LONGEST_VARINT > BLOCK_SIZE)
        end_block(writer);

    char list[BLOCK_SIZE];
    size_t size = 0, taken = 0, room = BLOCK_SIZE - block->data.size - LONGEST_LIST_HEADER;
    for (uint64_t previous = 0; taken < count && size + LONGEST_VARINT <= room; previous = sequences[taken++])
        size += put_varint(list + size, sequences[taken] - previous);

    char *out = writer->data + block->data.size;
    out += put_varint(out, term - block->last_term);
    out += put_varint(out, size);
    memcpy(out, list, size);
    block->data.size = (size_t)(out - writer->data) + size;
    block->last_term = term;
    block->last_sequence = sequences[taken - 1];
    if (taken < count)
        end_block(writer);
    return taken;
}

void run_add(struct run_writer *writer, uint64_t term, const struct sequences *sequences)
{
    if (!sequences->count)
        return;
    writer->run.least = LESSER(writer->run.least, sequences->values[0]);
    writer->run.greatest = GREATER(writer->run.greatest, sequences->values[sequences->count - 1]);
    for (size_t done = 0; done < sequences->count;)
        done += add_list(writer, term, sequences->values + done, sequences->count - done);
}

void run_finish(struct run_writer *writer)
{
    if (writer->block.data.size)
        end_block(writer);
    if (!writer->run.size)
        return;
    struct manifest *manifest = &writer->txn->manifest;
    struct run *runs = ARENA_NEW(&writer->txn->arena, struct run, manifest->run_count + 1);
    for (size_t i = 0; i < manifest->run_count; i++)
        runs[i] = manifest->runs[i];
    runs[manifest->run_count++] = writer->run;
    manifest->runs = runs;
}

/* Moves `rest` past its first list. `term` comes in as the one before, or 0 at the start of a block. */
static inline struct bytes next_list(struct bytes *rest, uint64_t *term)
{
    size_t at = 0;
    *term += get_varint(*rest, &at);
    size_t size = get_varint(*rest, &at);
    struct bytes list = bytes_take(bytes_skip(*rest, at), size);
    *rest = bytes_skip(*rest, at + list.size);
    return list;
}

static void read_next_list(struct run_reader *reader)
{
    if (!reader->block.data.size) {
        reader->block.last_sequence++;
        reader->term = index_txn_get(reader->txn, SEEK_AT_OR_ABOVE, &reader->block) ? 0 : UINT64_MAX;
    }
    if (reader->term != UINT64_MAX)
        reader->list = next_list(&reader->block.data, &reader->term);
}

struct run_reader run_read(struct index_txn *txn, uint64_t run, uint64_t term)
{
    struct run_reader reader = {.txn = txn, .block = {.run = run, .last_term = term}};
    do
        read_next_list(&reader);
    while (reader.term < term);
    return reader;
}

void run_take(struct run_reader *reader, struct sequences *sequences)
{
    for (uint64_t term = reader->term; reader->term == term; read_next_list(reader)) {
        uint64_t *out = sequences_reserve(sequences, reader->list.size), sequence = 0;
        for (size_t at = 0; at < reader->list.size;)
            *out++ = sequence += get_varint(reader->list, &at);
        sequences->count = (size_t)(out - sequences->values);
    }
}

void run_mark(struct run_reader *reader, struct bitmap bitmap)
{
    struct bytes list = reader->list;
    for (size_t at = 0, sequence = 0; at < list.size;)
        bitmap_add(bitmap, sequence += get_varint(list, &at));
    read_next_list(reader);
}

size_t run_skip(struct run_reader *reader, struct bitmap bitmap, size_t most)
{
    size_t passed = 0;
    for (; passed < most && reader->term != UINT64_MAX; passed++, read_next_list(reader))
        for (size_t at = 0, sequence = 0; at < reader->list.size;)
            if (bitmap_has(bitmap, sequence += get_varint(reader->list, &at)))
                return passed;
    return passed;
}

/* A varint ends with its one low byte, so a list can be walked backwards too. */
static void step_back(struct run_cursor *cursor)
{
    size_t start = cursor->at - 1;
    while (start && cursor->list.data[start - 1] & VARINT_MORE)
        start--;
    cursor->at = start;
    cursor->sequence -= get_varint(cursor->list, &start);
}

static uint64_t seek_in_list(struct run_cursor *cursor, uint64_t sequence, bool forward)
{
    while (cursor->sequence < sequence && cursor->at < cursor->list.size)
        cursor->sequence += get_varint(cursor->list, &cursor->at);
    if (forward)
        return cursor->sequence >= sequence ? cursor->sequence : 0;
    while (cursor->sequence > sequence && cursor->at)
        step_back(cursor);
    return cursor->sequence;
}

static uint64_t seek_in_block(struct run_cursor *cursor, struct bytes block, uint64_t sequence, bool forward)
{
    uint64_t term = 0;
    struct bytes list = {0};
    while (term < cursor->term && block.size)
        list = next_list(&block, &term);
    *cursor = (struct run_cursor){cursor->run, cursor->term, term == cursor->term ? list : BYTES(""), 0, 0};
    return seek_in_list(cursor, sequence, forward);
}

uint64_t run_seek(struct run_cursor *cursor, struct index_txn *txn, uint64_t sequence, bool forward)
{
    uint64_t found = seek_in_list(cursor, sequence, forward);
    struct block block = {.run = cursor->run, .last_term = cursor->term, .last_sequence = sequence};
    if (!found && index_txn_get(txn, SEEK_AT_OR_ABOVE, &block))
        found = seek_in_block(cursor, block.data, sequence, forward);
    if (!found && !forward && index_txn_get(txn, SEEK_BELOW, &block))
        found = seek_in_block(cursor, block.data, sequence, forward);
    return found;
}
