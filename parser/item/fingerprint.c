#include "parser/item/fingerprint.h"

#include "parser/text/scan.h"

#include <endian.h>

uint64_t fingerprint_text(struct buffer *scratch, struct bytes source, uint64_t seed)
{
    scratch->size = 0;
    for (struct bytes rest = bytes_trim(source); rest.size;) {
        struct bytes line = scan_until(&rest, '\r');
        while (buffer_add(scratch, scan_until(&line, ':')), line.size) {
            if (bytes_start_with(line, BYTES("://")) && bytes_end_with(buffer_bytes(scratch), BYTES("https")))
                scratch->size--;
            buffer_add(scratch, scan_count(&line, 1));
        }
        if (scan_take(&rest, BYTES("\r")) && scan_peek(rest) != '\n')
            buffer_add_char(scratch, '\n');
    }
    uint64_t hash = bytes_hash(buffer_bytes(scratch), seed);
    buffer_clear(scratch);
    return hash;
}

uint64_t fingerprint_number(uint64_t number, uint64_t seed)
{
    uint64_t little_endian = htole64(number);
    return bytes_hash((struct bytes){(const char *)&little_endian, sizeof little_endian}, seed);
}

uint64_t fingerprint_detail(struct buffer *scratch, struct bytes source, uint64_t seed)
{
    return source.size ? fingerprint_text(scratch, source, seed) << 32 : 0;
}
