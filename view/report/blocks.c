#include "view/report/blocks.h"

#include "pipeline/base/numeric.h"

#include <string.h>

enum { CODE_DEEPEST = 65532, CODE_ZERO, CODE_INFINITE, CODE_NAN, CODES_PER_DB = 100 };
enum { COLUMNS_PER_ROW = 8 };

static const char escaped_bracket[] = "\\u003c";

typedef struct {
    FILE *stream;
    uint32_t bits;
    int pending;  // how many of them are not yet written
    size_t bytes; // put so far
} Base64;

// Little-endian.
static void base64_put(Base64 *self, uint64_t number, int bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    self->bytes += (size_t)bytes;
    for (; bytes-- > 0; number >>= 8) {
        self->bits = self->bits << 8 | (uint8_t)number;
        for (self->pending += 8; self->pending >= 6; self->pending -= 6)
            putc_unlocked(digits[self->bits >> (self->pending - 6) & 63], self->stream);
    }
}

// Zero bytes fill the last group. Readers know how many numbers to expect.
static void base64_close(Base64 *self) {
    while (self->pending)
        base64_put(self, 0, 1);
    fputs("</script>\n", self->stream);
}

static size_t base64_block_bytes(size_t bytes) {
    return 4 * divide_up(bytes, 3) + BLOCK_OVERHEAD_BYTES;
}

size_t json_block_bytes(const char *json) {
    size_t bytes = BLOCK_OVERHEAD_BYTES;
    for (; *json; json++)
        bytes += *json == '<' ? strlen(escaped_bracket) : 1;
    return bytes;
}

size_t table_block_bytes(const TableType *type, size_t rows) {
    return base64_block_bytes(rows * table_column_count(type) * sizeof(double));
}

// Rows stay apart for as long as the map is much wider than it is high, as a screen is.
Merge merge_to(const Cube *cube, size_t cells) {
    for (Merge merge = {1, 1};;) {
        size_t rows = divide_up(cube->rows.length, merge.rows),
               columns = divide_up(cube->columns.length, merge.columns);
        if (rows * columns <= cells)
            return merge;
        size_t *factor = rows == 1 || columns >= COLUMNS_PER_ROW * rows ? &merge.columns : &merge.rows;
        *factor += 1 + *factor / 16;
    }
}

size_t map_block_bytes(const Cube *cube, Merge merge) {
    size_t cells = divide_up(cube->rows.length, merge.rows) * divide_up(cube->columns.length, merge.columns);
    return base64_block_bytes(cells * sizeof(uint16_t));
}

void write_json_block(FILE *stream, const char *id, const char *json) {
    fprintf(stream, "<script type=\"application/json\" id=\"%s\">", id);
    for (; *json; json++) {
        if (*json == '<')
            fputs(escaped_bracket, stream);
        else
            putc(*json, stream);
    }
    fputs("</script>\n", stream);
}

void write_table_block(FILE *stream, const TableType *type, Rows rows) {
    Base64 text = {stream};
    fprintf(stream, "<script type=\"text/plain\" id=\"table-%s\">", type->name);
    for (size_t r = 0; r < rows.count; r++) {
        for (const Column *column = type->columns; column->name; column++) {
            double number = column_value(column, row_at(type, rows, r));
            uint64_t bits;
            memcpy(&bits, &number, sizeof bits);
            base64_put(&text, bits, sizeof bits);
        }
    }
    base64_close(&text);
}

static uint16_t level_code(double db, double top_db) {
    if (!isfinite(db))
        return isnan(db) ? CODE_NAN : db > 0 ? CODE_INFINITE : CODE_ZERO;
    return (uint16_t)fmin(round((top_db - db) * CODES_PER_DB), CODE_DEEPEST);
}

void write_levels_block(FILE *stream, const char *id, const Levels *levels, Merge merge) {
    Base64 text = {stream};
    double top_db = ceil(levels_top_db(levels));
    top_db = isfinite(top_db) ? top_db : 0;
    fprintf(stream, "<script type=\"text/plain\" id=\"%s\" data-top=\"%d\">", id, (int)top_db);
    for (size_t row = 0; row < levels->rows; row += merge.rows) {
        for (size_t column = 0; column < levels->columns; column += merge.columns) {
            size_t peak = levels_peak(levels, (Extent){row, min_size(row + merge.rows, levels->rows)},
                                      (Extent){column, min_size(column + merge.columns, levels->columns)});
            base64_put(&text, level_code(levels->db[peak], top_db), sizeof(uint16_t));
        }
    }
    base64_close(&text);
}

static cairo_status_t put_bytes(void *text, const unsigned char *bytes, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        base64_put(text, bytes[i], 1);
    return CAIRO_STATUS_SUCCESS;
}

Status write_picture_block(FILE *stream, const char *attributes, const Canvas *canvas, size_t *bytes, Error *error) {
    Base64 text = {stream};
    fprintf(stream, "<script type=\"text/plain\" %s>", attributes);
    TRY(canvas_encode(canvas, put_bytes, &text, error));
    base64_close(&text);
    *bytes += base64_block_bytes(text.bytes);
    return OK;
}
