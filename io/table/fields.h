// Text cut into rows of fields, as in RFC 4180 but with any separator. Lines end with LF, CRLF or CR.
#pragma once

#include "io/table/columns.h"

#define TEXT_SEPARATORS "\t;,| " // the first that fits is taken

typedef struct {
    const char *at; // the start of a line, in text that ends with a zero byte
    size_t line;    // from 1
} TextCursor;

// Past any byte-order mark.
TextCursor cursor_at_top(const char *text);

void cursor_skip_line(TextCursor *cursor);

// Fills `fields` with the Substrings of one row, without their quotes and the blanks round them, and moves on to the
// next. A space as the separator stands for any run of spaces and tabs.
Status fields_read(TextCursor *cursor, char separator, Vector *fields, Pool *pool, Error *error);
