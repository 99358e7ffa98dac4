#include "parser/link_header.h"

#include "parser/text/scan.h"

static bool is_in_value(char c)
{
    return c != ';' && c != ',';
}

static bool is_in_name(char c)
{
    return is_in_value(c) && c != '=';
}

static struct bytes take_value(struct bytes *rest)
{
    scan_space(rest);
    char quote = scan_peek(*rest);
    if (quote != '"' && quote != '\'')
        return bytes_trim(scan_while(rest, is_in_value));
    struct bytes start = *rest = bytes_skip(*rest, 1);
    while (rest->size && rest->data[0] != quote)
        *rest = bytes_skip(*rest, rest->data[0] == '\\' ? 2 : 1);
    struct bytes value = scan_taken(start, *rest);
    scan_while(rest, is_in_value);
    return value;
}

bool link_header_next(struct bytes *rest, struct header_link *link)
{
    while (scan_past(rest, BYTES("<"))) {
        *link = (struct header_link){.target = bytes_trim(scan_until(rest, '>'))};
        bool anchored = false;
        scan_while(rest, is_in_value);
        while (scan_take(rest, BYTES(";"))) {
            struct bytes name = bytes_trim(scan_while(rest, is_in_name));
            struct bytes value = scan_take(rest, BYTES("=")) ? take_value(rest) : BYTES("");
            if (bytes_equal_any_case(name, BYTES("rel")) && !link->relations.size)
                link->relations = value;
            else if (bytes_equal_any_case(name, BYTES("type")))
                link->type = value;
            else if (bytes_equal_any_case(name, BYTES("title")))
                link->title = value;
            anchored = anchored || (bytes_equal_any_case(name, BYTES("anchor")) && value.size);
        }
        if (link->relations.size && !anchored)
            return true;
    }
    return false;
}
