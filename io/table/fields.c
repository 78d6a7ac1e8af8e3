#include "io/table/fields.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

TextCursor cursor_at_top(const char *text) {
    bool is_marked = strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    return (TextCursor){text + (is_marked ? strlen(BYTE_ORDER_MARK) : 0), 1};
}

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r' || letter == 0;
}

// Steps over one character, and counts a line's end.
static void advance(TextCursor *cursor) {
    cursor->line += *cursor->at == '\n' || (*cursor->at == '\r' && cursor->at[1] != '\n');
    cursor->at++;
}

void cursor_skip_line(TextCursor *cursor) {
    cursor->at += strcspn(cursor->at, "\r\n");
    for (size_t line = cursor->line; *cursor->at && cursor->line == line;)
        advance(cursor);
}

static bool is_blank(char letter, char separator) {
    return letter == ' ' || (letter == '\t' && separator != '\t');
}

static bool ends_field(char letter, char separator) {
    return ends_line(letter) || (separator == ' ' ? is_blank(letter, separator) : letter == separator);
}

static void skip_blanks(TextCursor *cursor, char separator) {
    while (is_blank(*cursor->at, separator))
        cursor->at++;
}

// From an opening quote to just past its partner. Within them, two quotes stand for one.
static Status skip_quoted(TextCursor *cursor, Error *error) {
    for (cursor->at++; *cursor->at; advance(cursor))
        if (*cursor->at == '"' && *++cursor->at != '"')
            return OK;
    return FAIL(error, "a quote is never closed");
}

static Status read_field(TextCursor *cursor, char separator, Substring *field, Error *error) {
    const char *start = cursor->at, *past_quotes = NULL;
    if (*start == '"') {
        TRY(skip_quoted(cursor, error));
        past_quotes = cursor->at;
    }
    while (!ends_field(*cursor->at, separator))
        cursor->at++;
    const char *end = cursor->at;
    while (end > start && is_blank(end[-1], separator))
        end--;
    if (end == past_quotes)
        start += 1 + strspn(start + 1, " "), end--;
    while (end > start && end[-1] == ' ')
        end--;
    *field = (Substring){start, (size_t)(end - start)};
    return OK;
}

Status fields_read(TextCursor *cursor, char separator, Vector *fields, Pool *pool, Error *error) {
    fields->count = 0;
    skip_blanks(cursor, separator);
    for (bool more = true; more;) {
        Substring field;
        TRY(read_field(cursor, separator, &field, error));
        TRY(vector_append(fields, &field, 1, sizeof field, pool, error));
        skip_blanks(cursor, separator);
        more = !ends_line(*cursor->at);
        cursor->at += *cursor->at == separator;
        skip_blanks(cursor, separator);
    }
    cursor_skip_line(cursor);
    return OK;
}
