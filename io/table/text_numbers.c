// Without names to look for, a table is known by its body: a line from the middle is the pattern for all rows. Whatever
// stands above the first row that fits it is the title, and ends with any heading.
#include "io/table/text_numbers.h"

#include "io/table/fields.h"
#include "io/table/numbers.h"
#include "pipeline/base/numeric.h"

#include <string.h>

enum { TRIED_LINES = 8, LEAST_TELLING_ROWS = 32 };

#define FULL_WIDTH "\xef\xbc" // starts U+FF00 to U+FF3F

typedef struct {
    TextNumbers *table;
    Pool scratch;
    char separator;
    Vector fields;    // of the line in hand, up to the last that is not empty
    size_t width;     // of the pattern, in fields
    bool *is_numeric; // each of those
    DecimalMarks marks;
} Reader;

// A spreadsheet's error values, such as #N/A and #DIV/0!, start no comment.
static bool is_comment(TextCursor line) {
    if (*line.at != '#')
        return *line.at == '%';
    size_t capitals = strspn(line.at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return !capitals || !line.at[1 + capitals] || !strchr("/!?", line.at[1 + capitals]);
}

static Substring field_at(const Reader *self, size_t f) {
    return f < self->fields.count ? ((const Substring *)self->fields.items)[f] : (Substring){""};
}

static void drop_empty_tail(Reader *self) {
    while (self->fields.count && !field_at(self, self->fields.count - 1).length)
        self->fields.count--;
}

// A line that cannot be split, as a title with a stray quote, has no fields.
static void peek_line(Reader *self, TextCursor line) {
    if (fields_read(&line, self->separator, &self->fields, &self->scratch, &(Error){""}) != OK)
        self->fields.count = 0;
    drop_empty_tail(self);
}

static bool is_number(Substring field) {
    return field.length > 0 && complex_read(field, 1, &(DecimalMarks){0}, (double[2]){0});
}

static size_t count_numbers(const Reader *self) {
    size_t numbers = 0;
    for (size_t f = 0; f < self->fields.count; f++)
        numbers += is_number(field_at(self, f));
    return numbers;
}

// Of the lines from one on, and of the separators, takes those that give the most numbers and the least else.
static bool choose_pattern(Reader *self, TextCursor line, TextCursor *pattern) {
    char best_separator = 0;
    long best = 0;
    for (size_t tried = 0; *line.at && tried < TRIED_LINES; cursor_skip_line(&line)) {
        size_t length = strcspn(line.at, "\r\n");
        if (is_comment(line) || strspn(line.at, TEXT_SEPARATORS) >= length)
            continue;
        for (const char *separator = TEXT_SEPARATORS; *separator; separator++) {
            if (*separator != ' ' && !memchr(line.at, *separator, length))
                continue;
            self->separator = *separator;
            peek_line(self, line);
            long numbers = (long)count_numbers(self), score = 3 * numbers - (long)self->fields.count;
            if (numbers && (!best_separator || score > best))
                best = score, best_separator = *separator, *pattern = line;
        }
        tried++;
    }
    self->separator = best_separator;
    return best_separator;
}

static Status take_pattern(Reader *self, TextCursor pattern, Error *error) {
    peek_line(self, pattern);
    TRY(NEW(self->is_numeric, self->width = self->fields.count, &self->scratch, error));
    for (size_t f = 0; f < self->width; f++) {
        Substring field = field_at(self, f);
        self->is_numeric[f] = is_number(field);
        self->table->columns += self->is_numeric[f];
        self->table->is_complex |= self->is_numeric[f] && !number_read(field, 1, &(DecimalMarks){0}, &(double){0});
    }
    return OK;
}

// Of the fields in hand that lie in columns of numbers, how many are numbers, and how many are other text.
static void count_fits(const Reader *self, size_t *numbers, size_t *words) {
    *numbers = *words = 0;
    for (size_t f = 0; f < self->width; f++)
        if (self->is_numeric[f] && field_at(self, f).length)
            ++*(is_number(field_at(self, f)) ? numbers : words);
}

// What programs write where they have no number, or a digit of full width. No column is called so.
static bool stands_for_number(Substring field) {
    static const char *const words[] = {"n/a", "na", "null", "none", "-", "--", "?"};
    for (size_t w = 0; w < COUNT(words); w++)
        if (field.length == strlen(words[w]) && strncasecmp(field.start, words[w], field.length) == 0)
            return true;
    return field.length > 2 && (*field.start == '#' || memcmp(field.start, FULL_WIDTH, 2) == 0);
}

static bool stand_for_numbers(const Reader *self) {
    for (size_t f = 0; f < self->width; f++)
        if (self->is_numeric[f] && !stands_for_number(field_at(self, f)) && !is_number(field_at(self, f)))
            return false;
    return true;
}

// pandas calls its columns 0, 1 and so on, and leaves that of its index unnamed.
static bool is_numbered_heading(const Reader *self) {
    size_t first = !field_at(self, 0).length;
    for (size_t f = first; f < self->fields.count; f++)
        if (field_at(self, f).length != 1 || (size_t)(*field_at(self, f).start - '0') != f - first)
            return false;
    return self->fields.count > 1;
}

static Status take_names(Reader *self, Pool *pool, Error *error) {
    TextNumbers *table = self->table;
    TRY(NEW(table->names, table->columns, pool, error));
    for (size_t f = 0, c = 0; f < self->width; f++)
        if (self->is_numeric[f])
            TRY(pool_printf(pool, &table->names[c++], error, "%.*s", SUBSTRING_SHOWN(field_at(self, f))));
    return OK;
}

// Moves on to the first row. The heading is the last line of names above it, unless that follows another, as units do.
static Status read_title(Reader *self, TextCursor *line, Pool *pool, Error *error) {
    size_t names_line = 0, doubtful_line = 0, numbers, words;
    for (; *line->at; cursor_skip_line(line)) {
        peek_line(self, (TextCursor){line->at + is_comment(*line), line->line});
        count_fits(self, &numbers, &words);
        bool fits = self->fields.count == self->width, is_numbered = fits && is_numbered_heading(self);
        bool is_row = numbers && !words && (fits || (self->table->names && self->fields.count < self->width));
        is_row |= fits && stand_for_numbers(self);
        if (is_row && !is_comment(*line) && !(is_numbered && !field_at(self, 0).length)) {
            if (is_numbered && !self->table->names)
                WARN(&self->table->warning, "line %zu is read as samples; if it is a heading, remove it", line->line);
            break;
        }
        if (fits && words && !numbers) {
            if (!names_line || names_line + 1 != line->line)
                TRY(take_names(self, pool, error));
            names_line = is_comment(*line) ? 0 : line->line;
            doubtful_line = 0;
        } else if (count_numbers(self) && !is_comment(*line) && !is_numbered) {
            doubtful_line = line->line;
        }
    }
    if (names_line && doubtful_line == names_line + 1 && doubtful_line + 1 == line->line)
        return FAIL(error, "line %zu: the first row is not all numbers, as those below it are", doubtful_line);
    if (doubtful_line)
        WARN(&self->table->warning, "line %zu is unlike the rows below it, and is passed over as a title",
             doubtful_line);
    return OK;
}

static Status read_row(Reader *self, size_t line, Error *error) {
    TextNumbers *table = self->table;
    size_t parts = table->is_complex ? 2 : 1;
    double *value = table->values + table->rows++ * table->columns * parts;
    if (self->fields.count > self->width)
        return FAIL(error, "has %zu fields, but other rows have %zu", self->fields.count, self->width);
    for (size_t f = 0; f < self->width; f++) {
        Substring field = field_at(self, f);
        if (!self->is_numeric[f] && is_number(field))
            return FAIL(error, "\"%.*s\" is in column %zu, where other rows have no number", SUBSTRING_SHOWN(field),
                        f + 1);
        if (!self->is_numeric[f])
            continue;
        if (!(table->is_complex ? complex_read : number_read)(field, line, &self->marks, value))
            return FAIL(error, "\"%.*s\" is not a number", SUBSTRING_SHOWN(field));
        value += parts;
    }
    return OK;
}

static Status read_rows(Reader *self, TextCursor cursor, Pool *pool, Error *error) {
    TextNumbers *table = self->table;
    size_t lines = 0;
    for (TextCursor line = cursor; *line.at; cursor_skip_line(&line))
        lines++;
    TRY(NEW(table->values, lines * table->columns * (table->is_complex ? 2 : 1), pool, error));
    while (*cursor.at) {
        size_t line = cursor.line;
        if (is_comment(cursor)) {
            cursor_skip_line(&cursor);
            continue;
        }
        TRY_AT(fields_read(&cursor, self->separator, &self->fields, &self->scratch, error), error, "line %zu: ", line);
        size_t count = self->fields.count;
        drop_empty_tail(self);
        if (!self->fields.count)
            continue;
        if (count >= self->width)
            TRY_AT(read_row(self, line, error), error, "line %zu: ", line);
        else if (*cursor.at || !count_numbers(self))
            return FAIL(error, "line %zu: has %zu field%s, but other rows have %zu", line, count, plural(count),
                        self->width);
        else
            WARN(&table->warning, "its last line is cut short, and is not read");
    }
    return decimal_marks_check(&self->marks, self->separator, error);
}

// One column with decimal commas looks like two of whole numbers, but that the second has no signs.
static Status check_commas(const Reader *self, Error *error) {
    const TextNumbers *table = self->table;
    size_t negative[2] = {0};
    if (self->separator != ',' || self->width != 2 || table->columns != 2 || table->names ||
        self->marks.decimal[MARK_POINT])
        return OK;
    for (size_t v = 0; v < 2 * table->rows; v++)
        negative[v % 2] += table->values[v] < 0;
    if (negative[0] >= LEAST_TELLING_ROWS && !negative[1])
        return FAIL(error, "its commas may be decimal marks, since no number after one is negative; save it with "
                           "decimal points, or give its two columns a heading");
    return OK;
}

static Status read_table(Reader *self, TextCursor top, Pool *pool, Error *error) {
    TextCursor middle = {top.at + strlen(top.at) / 2}, pattern;
    cursor_skip_line(&middle);
    if (!choose_pattern(self, middle, &pattern) && !choose_pattern(self, top, &pattern))
        return OK;
    TRY(take_pattern(self, pattern, error));
    TRY(read_title(self, &top, pool, error));
    TRY(read_rows(self, top, pool, error));
    return check_commas(self, error);
}

Status text_numbers_read(const char *text, Pool *pool, TextNumbers *table, Error *error) {
    Reader self = {table};
    *table = (TextNumbers){0};
    Status status = read_table(&self, cursor_at_top(text), pool, error);
    pool_release(&self.scratch);
    return status;
}
