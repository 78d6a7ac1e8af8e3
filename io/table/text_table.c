#include "io/table/text_table.h"

#include "io/table/fields.h"
#include "io/table/numbers.h"
#include "pipeline/base/numeric.h"

#include <errno.h>
#include <string.h>

// The text is seen through a window, which holds at least this much from the start of the row in hand.
#define LONGEST_ROW_BYTES (MIB / 4)
#define WINDOW_BYTES (2 * LONGEST_ROW_BYTES)

enum { MOST_TITLE_LINES = 1000 };

typedef struct {
    ColumnReader reader;
    const WantedColumn *wanted;
    Pool *pool;
    FILE *stream;
    char *window, *end; // a zero byte is at its end
    TextCursor cursor;
    char separator;
    Heading heading; // of its names, only the lengths outlast the first window
    size_t places[MAX_COLUMNS];
    size_t first_named, past_named; // among the heading's fields
    Vector fields;                  // of the row in hand
    size_t surplus;                 // of the first row's fields over the heading's
    DecimalMarks marks;
} Reader;

static bool is_comment(TextCursor line) {
    return *line.at == '#';
}

static bool is_blank_line(TextCursor line) {
    return strspn(line.at, " \t") == strcspn(line.at, "\r\n");
}

// A line that may be the heading. NumPy writes its headings as comments.
typedef struct {
    TextCursor start;
    bool comment;
    char separator;
    size_t lacking; // of the required columns
} Candidate;

static Candidate try_as_heading(Reader *self, TextCursor line, const char *separators) {
    Candidate best = {{line.at + is_comment(line), line.line}, is_comment(line), *separators, SIZE_MAX};
    for (; *separators; separators++) {
        TextCursor cursor = best.start;
        Error ignored;
        if (fields_read(&cursor, *separators, &self->fields, self->pool, &ignored) != OK)
            continue;
        size_t lacking = heading_lacks((Heading){self->fields.items, self->fields.count}, self->wanted);
        if (lacking < best.lacking)
            best.lacking = lacking, best.separator = *separators;
    }
    return best;
}

// The line that lacks the fewest required columns, and rather no comment than one. Of several that lack none, it is the
// last before the rows. A first line such as "sep=;" is Excel's way to state the separator.
static Candidate find_heading(Reader *self, TextCursor line) {
    Candidate best = {.lacking = SIZE_MAX};
    char stated[2] = "";
    if (strncasecmp(line.at, "sep=", 4) == 0 && strcspn(line.at, "\r\n") > 4)
        stated[0] = line.at[4];
    for (size_t tried = 0; *line.at && tried < MOST_TITLE_LINES; cursor_skip_line(&line)) {
        if (is_blank_line(line))
            continue;
        Candidate next = try_as_heading(self, line, *stated ? stated : TEXT_SEPARATORS);
        if (best.lacking == 0 && next.lacking > 0 && !next.comment)
            break;
        bool on_a_tie = next.comment == best.comment ? next.lacking == 0 : best.comment;
        if (!best.start.at || next.lacking < best.lacking || (next.lacking == best.lacking && on_a_tie))
            best = next;
        tried += !next.comment;
    }
    return best;
}

static Status read_heading(Reader *self, TextCursor *cursor, Error *error) {
    Vector names = {0};
    TRY(fields_read(cursor, self->separator, &names, self->pool, error));
    self->heading = (Heading){names.items, names.count};
    for (size_t f = 0; f < names.count; f++) {
        if (!self->heading.names[f].length)
            continue;
        self->first_named = self->past_named ? self->first_named : f;
        self->past_named = f + 1;
    }
    return heading_match(self->heading, self->wanted, self->places, error);
}

static bool is_number(Substring field) {
    double value;
    return field.length > 0 && number_read(field, 1, &(DecimalMarks){0}, &value);
}

// Spreadsheets' error values, such as #N/A, start with #.
static bool stands_for_number(Substring field) {
    return field.length == 0 || *field.start == '#' || is_number(field);
}

// Whether the fields in hand include all the required columns, and each of those fits.
static bool looks_like_a_row(const Reader *self, bool (*fits)(Substring)) {
    const Substring *fields = self->fields.items;
    for (size_t c = 0; self->wanted[c].name; c++)
        if (self->wanted[c].required && (self->places[c] >= self->fields.count || !fits(fields[self->places[c]])))
            return false;
    return true;
}

// Whatever stands above the heading is passed over, so it must hold no row.
static Status check_title(Reader *self, TextCursor line, size_t heading_line, Error *error) {
    for (; line.line < heading_line; cursor_skip_line(&line)) {
        TextCursor cursor = line;
        if (!is_comment(line) && fields_read(&cursor, self->separator, &self->fields, self->pool, error) == OK &&
            looks_like_a_row(self, is_number))
            return FAIL(error, "line %zu: a row stands above the heading, which is on line %zu", line.line,
                        heading_line);
    }
    return OK;
}

static Status not_a_number(const WantedColumn *column, Substring field, Error *error) {
    return FAIL(error, "%s: \"%.*s\" is not a number", column->name, SUBSTRING_SHOWN(field));
}

// A row may start with # too, in a label or an error value. After the #, a space or a wanted number rules that out.
static Status check_comment(Reader *self, TextCursor line, Error *error) {
    if (line.at[1] == ' ' || fields_read(&line, self->separator, &self->fields, self->pool, error) != OK ||
        self->fields.count < self->past_named || !looks_like_a_row(self, stands_for_number))
        return OK;
    Substring first = *(const Substring *)self->fields.items;
    for (size_t c = 0; self->wanted[c].name; c++)
        if (self->places[c] == 0)
            return is_number((Substring){first.start + 1, first.length - 1})
                       ? OK
                       : not_a_number(&self->wanted[c], first, error);
    return FAIL(error,
                "\"%.*s\" may start a comment or a row; put a space after the # of a comment, or quote the field",
                SUBSTRING_SHOWN(first));
}

// Two stray quotes would make one field of all the rows between them.
static Status check_quotes(const Reader *self, Error *error) {
    const Substring *fields = self->fields.items;
    for (const Substring *field = fields; field < fields + self->fields.count; field++) {
        size_t separators = 0, breaks = 0;
        for (const char *letter = field->start; letter < field->start + field->length; letter++) {
            separators += *letter == self->separator;
            breaks += *letter == '\n' || *letter == '\r';
        }
        if (breaks > 0 && separators + 1 >= self->past_named)
            return FAIL(error, "a quote opens here, and takes in the next row before it closes");
    }
    return OK;
}

// A stray separator, such as a decimal comma among commas, moves the later fields. So rows may end with more separators
// than the heading only if all do alike, and a column with no name holds no number, unless it leads as an index does.
static Status check_layout(Reader *self, bool first_row, Error *error) {
    const Substring *fields = self->fields.items;
    size_t count = self->fields.count, surplus = count - min_size(count, self->heading.count), filled = count;
    while (filled > 0 && !fields[filled - 1].length)
        filled--;
    if (count < self->past_named || filled > self->heading.count)
        return FAIL(error, "has %zu field%s, but the heading has %zu", count, plural(count), self->heading.count);
    if (!first_row && surplus != self->surplus)
        return FAIL(error, "has %zu fields, unlike the rows above it", count);
    self->surplus = surplus;
    for (size_t f = self->first_named; f < filled; f++)
        if (!self->heading.names[f].length && is_number(fields[f]))
            return FAIL(error, "\"%.*s\" is in column %zu, which has no name", SUBSTRING_SHOWN(fields[f]), f + 1);
    return OK;
}

static bool row_is_empty(const Reader *self) {
    for (size_t f = 0; f < self->fields.count; f++)
        if (((const Substring *)self->fields.items)[f].length)
            return false;
    return true;
}

static Status read_row(Reader *self, TextCursor *cursor, Columns *columns, Error *error) {
    TextCursor start = *cursor;
    if (is_comment(start)) {
        cursor_skip_line(cursor);
        return check_comment(self, start, error);
    }
    TRY(fields_read(cursor, self->separator, &self->fields, self->pool, error));
    if (row_is_empty(self))
        return OK;
    if (cursor->line > start.line + 1 || !*cursor->at)
        TRY(check_quotes(self, error));
    TRY(check_layout(self, columns->first + columns->rows == 0, error));
    for (size_t c = 0; self->wanted[c].name; c++) {
        if (!columns->values[c])
            continue;
        Substring field = ((const Substring *)self->fields.items)[self->places[c]];
        if (!number_read(field, start.line, &self->marks, &columns->values[c][columns->rows]))
            return not_a_number(&self->wanted[c], field, error);
    }
    columns->lines[columns->rows++] = start.line;
    return OK;
}

static size_t last_line(TextCursor cursor) {
    while (*cursor.at)
        cursor_skip_line(&cursor);
    return cursor.line;
}

static Status slide_window(Reader *self, Error *error) {
    size_t kept = (size_t)(self->end - self->cursor.at);
    if (kept >= LONGEST_ROW_BYTES || feof(self->stream))
        return OK;
    memmove(self->window, self->cursor.at, kept);
    self->cursor.at = self->window;
    self->end = self->window + kept + fread(self->window + kept, 1, WINDOW_BYTES - kept, self->stream);
    *self->end = 0;
    if (ferror(self->stream))
        return FAIL(error, "%s", strerror(errno));
    if (self->window + strlen(self->window) != self->end)
        return FAIL(error,
                    "is neither HDF5 nor CSV text, since line %zu has a zero byte; save a workbook, or text in "
                    "UTF-16, as CSV in UTF-8",
                    last_line(self->cursor));
    return OK;
}

// What starts on this line was cut short if it ran to the window's end, and the text goes on.
static Status check_length(const Reader *self, size_t line, Error *error) {
    if (self->cursor.at == self->end && !feof(self->stream))
        return FAIL(error, "line %zu: a row, or the title, is longer than %zu bytes", line, (size_t)LONGEST_ROW_BYTES);
    return OK;
}

static Status read_rows(ColumnReader *reader, Error *error) {
    Reader *self = (Reader *)reader;
    Columns *columns = &reader->columns;
    columns->first += columns->rows;
    columns->rows = 0;
    while (*self->cursor.at && columns->rows < COLUMN_READER_ROWS) {
        size_t line = self->cursor.line;
        TRY(slide_window(self, error));
        Status status = read_row(self, &self->cursor, columns, error);
        TRY(check_length(self, line, error));
        TRY_AT(status, error, "line %zu: ", line);
    }
    return *self->cursor.at ? OK : decimal_marks_check(&self->marks, self->separator, error);
}

static Status read_top(Reader *self, Error *error) {
    TRY(slide_window(self, error));
    TextCursor top = cursor_at_top(self->window);
    Candidate heading = find_heading(self, top);
    if (!heading.start.at)
        return FAIL(error, "is empty");
    self->cursor = heading.start;
    self->separator = heading.separator;
    TRY_AT(read_heading(self, &self->cursor, error), error, "line %zu: ", heading.start.line);
    TRY(check_length(self, heading.start.line, error));
    return check_title(self, top, heading.start.line, error);
}

Status text_table_open(FILE *stream, const WantedColumn *wanted, Pool *pool, ColumnReader **reader, Error *error) {
    Reader *self;
    char *window;
    TRY(NEW(self, 1, pool, error));
    TRY(NEW(window, WINDOW_BYTES + 1, pool, error));
    *self = (Reader){{read_rows}, wanted, pool, stream, window, window, {window, 1}};
    *reader = &self->reader;
    TRY(read_top(self, error));
    TRY(NEW(self->reader.columns.lines, COLUMN_READER_ROWS, pool, error));
    for (size_t c = 0; wanted[c].name; c++)
        if (self->places[c] != NO_PLACE)
            TRY(NEW(self->reader.columns.values[c], COLUMN_READER_ROWS, pool, error));
    return OK;
}
