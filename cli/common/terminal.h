/* A feed's text could hold escape sequences that take over a terminal. Commands print such text through
 * these functions, which let no control character pass. */
#pragma once

#include "base/bytes.h"

#include <stdio.h>

/* Prints one line. Control characters, newlines too, become spaces. */
__attribute__((format(printf, 2, 3))) void terminal_line(FILE *stream, const char *format, ...);

/* Prints a whole document to stdout and ends its last line. The control characters that the syntax lets
 * stand in text are written as its escapes, so the meaning stays the same. */
void terminal_json(struct bytes document);
void terminal_xml(struct bytes document);

/* As terminal_json(), for a part that more will follow. It must end with a whole character. */
void terminal_json_part(struct bytes part);

/* Prints `text` to stdout, broken between words. The cursor stands at `indent`, where later lines start.
 * Text without an indent stays one line in a pipe or a file, for grep. */
void terminal_paragraph(const char *text, size_t indent);
