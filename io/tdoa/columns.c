#include "io/tdoa/columns.h"

#include "io/hdf5.h"
#include "pipeline/numeric.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CSV_BYTES (1024 * MIB)

static Status read_member(hid_t dataset, const char *name, double *values, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t type;
    TRY(hdf5_hold(H5Tcreate(H5T_COMPOUND, sizeof(double)), &scratch, &type, error));
    TRY(hdf5_check(H5Tinsert(type, name, 0, H5T_NATIVE_DOUBLE), error));
    return hdf5_check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), error);
}

Status columns_from_hdf5(int64_t file, const char *dataset, const char *const *names, Pool *pool, Columns *columns,
                         Error *error) {
    SCOPED Pool scratch = {0};
    hid_t table, type;
    Shape shape;
    if (!hdf5_exists(file, dataset))
        return FAIL(error, "has no dataset %s", dataset);
    TRY_AT(hdf5_hold(H5Dopen2(file, dataset, H5P_DEFAULT), &scratch, &table, error), error, "%s: ", dataset);
    TRY(hdf5_hold(H5Dget_type(table), &scratch, &type, error));
    TRY(hdf5_shape(table, &shape, error));
    if (H5Tget_class(type) != H5T_COMPOUND || shape.rank != 1)
        return FAIL(error, "%s is not a table: expected a list of rows with named columns", dataset);
    *columns = (Columns){shape.length[0]};
    for (size_t c = 0; names[c]; c++) {
        if (H5Tget_member_index(type, names[c]) < 0)
            continue;
        TRY(NEW(columns->values[c], columns->rows, pool, error));
        TRY_AT(read_member(table, names[c], columns->values[c], error), error, "%s: column %s: ", dataset, names[c]);
    }
    return OK;
}

// Cuts the next field off a line, without its blanks and quotes. `rest` is NULL after the last.
static char *next_field(char **rest) {
    char *field = *rest + strspn(*rest, " \t"), *end = field;
    for (bool quoted = false; *end && (quoted || *end != ','); end++)
        quoted ^= *end == '"';
    *rest = *end ? end + 1 : NULL;
    while (end > field && strchr(" \t\r\"", end[-1]))
        end--;
    *end = 0;
    return field + (*field == '"');
}

typedef struct {
    size_t fields;
    size_t places[MAX_COLUMNS]; // of the columns asked for, among the fields
} Heading;

static Status read_heading(char *line, const char *const *names, size_t most_rows, Pool *pool, Heading *heading,
                           Columns *columns, Error *error) {
    for (; line; heading->fields++) {
        const char *field = next_field(&line);
        for (size_t c = 0; names[c]; c++) {
            if (strcmp(field, names[c]) != 0)
                continue;
            if (columns->values[c])
                return FAIL(error, "two columns are called %s", field);
            heading->places[c] = heading->fields;
            TRY(NEW(columns->values[c], most_rows, pool, error));
        }
    }
    return OK;
}

static Status read_row(char *line, const char *const *names, const Heading *heading, Columns *columns, Error *error) {
    size_t fields = 0;
    for (; line; fields++) {
        char *field = next_field(&line), *end = field;
        for (size_t c = 0; names[c]; c++) {
            if (!columns->values[c] || heading->places[c] != fields)
                continue;
            columns->values[c][columns->rows] = *field ? strtod(field, &end) : NAN;
            if (*end)
                return FAIL(error, "%s: \"%.40s\" is not a number", names[c], field);
        }
    }
    columns->rows++;
    return fields == heading->fields ? OK
                                     : FAIL(error, "has %zu fields, but the heading has %zu", fields, heading->fields);
}

Status columns_from_csv(const char *path, const char *const *names, Pool *pool, Columns *columns, Error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    SCOPED Pool scratch = {0};
    Heading heading = {0};
    char *text;
    size_t size, lines = 1;
    TRY(file_read(path, MAX_CSV_BYTES, &scratch, &text, &size, error));
    if (strlen(text) != size)
        return FAIL(error, "%s: is neither HDF5 nor CSV text", path);
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    *columns = (Columns){0};
    TRY(NEW(columns->lines, lines, pool, error));
    text += strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
    for (size_t number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        if (*line == '#' || !line[strspn(line, " \t\r")])
            continue;
        columns->lines[columns->rows] = number;
        TRY_AT(heading.fields ? read_row(line, names, &heading, columns, error)
                              : read_heading(line, names, lines, pool, &heading, columns, error),
               error, "%s: line %zu: ", path, number);
    }
    return OK;
}
