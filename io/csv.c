#include "io/csv.h"

#include "pipeline/json.h"

static char separator_after(const Column *column) {
    return column[1].name ? ',' : '\n';
}

Status csv_create(const char *path, const TableType *type, Pool *pool, OutputFile **file, Error *error) {
    TRY(output_create(path, pool, file, error));
    for (const Column *column = type->columns; column->name; column++)
        fprintf((*file)->stream, "%s%c", column->name, separator_after(column));
    return OK;
}

Status csv_append(OutputFile *file, const TableType *type, Rows rows, Error *error) {
    for (size_t r = 0; r < rows.count; r++) {
        for (const Column *column = type->columns; column->name; column++) {
            double value = column_value(column, (const char *)rows.rows + r * type->row_size);
            if (column->type == COLUMN_FLOAT32)
                fprintf(file->stream, "%.9g%c", value, separator_after(column));
            else
                fprintf(file->stream, "%s%c", exact_digits(value).text, separator_after(column));
        }
    }
    return output_check(file, error);
}
