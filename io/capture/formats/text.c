// Samples as columns of text. They are parsed when the file is opened, and held in memory.
#include "io/capture/formats/formats.h"

#include "io/table/text_numbers.h"
#include "pipeline/base/numeric.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_COUNTED_ROWS = 16 };

// Some of a table's columns, in the order in which a row of samples has them.
typedef struct {
    size_t *items, count;
    bool are_pairs; // of I and Q
} Chosen;

bool is_text(const unsigned char *start, size_t file_bytes) {
    size_t count = min_size(file_bytes, SIGNATURE_BYTES);
    for (size_t b = 0; b < count; b++)
        if (start[b] < ' ' && !isspace(start[b]))
            return false;
    return count > 0;
}

bool is_text_of_numbers(const unsigned char *start, size_t file_bytes) {
    size_t digits = 0, ends = 0;
    for (size_t b = 0; b < SIGNATURE_BYTES; b++) {
        digits += start[b] >= '0' && start[b] <= '9';
        ends += start[b] == '\n' || start[b] == '\r';
    }
    return is_text(start, file_bytes) && ends > 1 && 4 * digits > min_size(file_bytes, SIGNATURE_BYTES);
}

// Whether a column is called "I", "i_0", "I (V)", "ch1_I" or the like, where `word` is "i".
static bool is_called(const char *name, const char *word) {
    for (size_t length; *name; name += max_size(length, 1)) {
        for (length = 0; isalpha((unsigned char)name[length]);)
            length++;
        if (length == strlen(word) && strncasecmp(name, word, length) == 0)
            return true;
    }
    return false;
}

static size_t find_called(const TextNumbers *table, const char *word, size_t from) {
    while (from < table->columns && !is_called(table->names[from], word))
        from++;
    return from;
}

static long number_in(const char *name) {
    const char *digits = strpbrk(name, "0123456789");
    return digits ? strtol(digits, NULL, 10) : -1;
}

// The only column called `word` that has this column's number, or else `otherwise`.
static size_t find_partner(const TextNumbers *table, size_t column, const char *word, size_t otherwise) {
    size_t partner = otherwise, found = 0;
    for (size_t c = find_called(table, word, 0); c < table->columns; c = find_called(table, word, c + 1)) {
        if (number_in(table->names[c]) == number_in(table->names[column])) {
            partner = c;
            found++;
        }
    }
    return found == 1 ? partner : otherwise;
}

// I2 goes with Q2. Without such numbers, the first column of I goes with the first of Q, and so on.
static void choose_named_pairs(const TextNumbers *table, Chosen *chosen) {
    static const char *const words[][2] = {{"i", "q"},
                                           {"re", "im"},
                                           {"real", "imag"},
                                           {"real", "imaginary"},
                                           {"r", "i"},
                                           {"inphase", "quadrature"},
                                           {"phase", "quadrature"}};
    for (size_t w = 0; w < COUNT(words) && !chosen->count; w++) {
        size_t i = find_called(table, words[w][0], 0), q = find_called(table, words[w][1], 0);
        while (max_size(i, q) < table->columns && i != q) {
            chosen->items[chosen->count++] = i;
            chosen->items[chosen->count++] = find_partner(table, i, words[w][1], q);
            i = find_called(table, words[w][0], i + 1);
            q = find_called(table, words[w][1], q + 1);
        }
    }
    chosen->are_pairs = chosen->count > 0;
}

static bool is_called_a_count(const char *name) {
    static const char *const words[] = {"time", "index", "sample", "chirp", "sweep", "pulse", "frame", "cpi"};
    for (size_t w = 0; w < COUNT(words); w++)
        if (is_called(name, words[w]))
            return true;
    return false;
}

// A time or an index rises many times before it starts again. One whose name says so may be slower, as a frame's number
// is, but then it seldom falls either.
static bool counts_rows(const TextNumbers *table, size_t column) {
    size_t step = table->columns * (table->is_complex ? 2 : 1), rises = 0, falls = 0;
    const double *value = table->values + column * step / table->columns;
    for (size_t r = 1; r < table->rows; r++, value += step) {
        rises += value[step] > value[0];
        falls += value[step] < value[0];
    }
    return rises >= LEAST_COUNTED_ROWS * (falls + 1) ||
           (table->names && is_called_a_count(table->names[column]) && rises >= 2 * falls &&
            table->rows > LEAST_COUNTED_ROWS * (falls + 1));
}

static Status choose_samples(const TextNumbers *table, Chosen *chosen, Error *error) {
    if (table->names && !table->is_complex)
        choose_named_pairs(table, chosen);
    for (size_t c = 0; !chosen->are_pairs && c < table->columns; c++) {
        if (table->names && is_called(table->names[c], "phase"))
            return FAIL(error, "has a column \"%s\", but samples are I and Q, and not magnitude and phase",
                        table->names[c]);
        if (table->columns == 1 || !counts_rows(table, c))
            chosen->items[chosen->count++] = c;
    }
    return chosen->count
               ? OK
               : FAIL(error, "its columns only rise, as times do; input.dataset can list those of the samples");
}

// By its name, or else by its number from 0. Gives the number of columns if there is none.
static size_t find_column(const TextNumbers *table, const char *name, size_t length) {
    for (size_t c = 0; table->names && c < table->columns; c++)
        if (strlen(table->names[c]) == length && strncasecmp(table->names[c], name, length) == 0)
            return c;
    return length && strspn(name, "0123456789") == length ? min_size(strtoul(name, NULL, 10), table->columns)
                                                          : table->columns;
}

static Status choose_listed(const TextNumbers *table, const char *list, Chosen *chosen, Error *error) {
    for (list += *list == '/'; *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ","), column = find_column(table, list, length);
        if (column < table->columns && chosen->count < table->columns) {
            chosen->items[chosen->count++] = column;
            list += length;
            continue;
        }
        error_set(error, "expected some of its %zu columns of numbers, from 0", table->columns);
        for (size_t c = 0; table->names && c < table->columns; c++)
            error_append(error, "%s%s", c ? ", " : ", or by name: ", table->names[c]);
        return FAILED;
    }
    return chosen->count ? OK : FAIL(error, "names no column");
}

static Status gather(const TextNumbers *table, Chosen chosen, Pool *pool, Dataset *dataset, Error *error) {
    size_t parts = table->is_complex ? 2 : 1;
    double *values;
    TRY(NEW(values, table->rows * chosen.count * parts, pool, error));
    for (size_t r = 0, v = 0; r < table->rows; r++)
        for (size_t c = 0; c < chosen.count * parts; c++)
            values[v++] = table->values[(r * table->columns + chosen.items[c / parts]) * parts + c % parts];
    size_t width = chosen.are_pairs ? chosen.count / 2 : chosen.count;
    Shape shape = {width > 1 ? 2 : 1, {table->rows, width}};
    Record record = record_packed((Number){NUMBER_FLOAT, sizeof *values}, chosen.are_pairs ? 2 : parts);
    // A heading names channels, whereas the columns of a bare matrix may be anything.
    *dataset = (Dataset){.interleaves_channels = width > 1 && (table->names || width == 2)};
    TRY(store_in_memory(values, &shape, record, pool, &dataset->store, error));
    dataset->store->warning = table->warning;
    return OK;
}

static Status open_columns(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    const TextNumbers *table = capture->state;
    Chosen chosen = {0};
    if (same_dataset_name(name, USUAL_DATASET) && capture->only.store)
        return *dataset = capture->only, OK;
    TRY(NEW(chosen.items, 2 * table->columns, pool, error));
    TRY(same_dataset_name(name, USUAL_DATASET) ? choose_samples(table, &chosen, error)
                                               : choose_listed(table, name, &chosen, error));
    return gather(table, chosen, pool, dataset, error);
}

Status text_open(Capture *capture, InputFile file, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    TextNumbers *table;
    Dataset usual;
    char *text;
    TRY(NEW(table, 1, pool, error));
    capture->state = table;
    TRY(NEW(text, file.bytes + 1, &scratch, error));
    TRY(place_read((Place){.file = file.descriptor}, file.bytes, text, error));
    if (strlen(text) == file.bytes)
        TRY(text_numbers_read(text, pool, table, error));
    if (!table->rows)
        return OK;
    capture->format = "text";
    if (open_columns(capture, USUAL_DATASET, pool, &usual, &(Error){""}) ==
        OK) // or else asking for it gives the reason
        TRY(capture_hold_only(capture, usual, pool, error));
    capture->open = open_columns;
    return OK;
}
