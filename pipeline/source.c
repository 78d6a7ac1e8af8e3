#include "pipeline/source.h"

#include <stdlib.h>
#include <string.h>

static int compare_numbers(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

bool numbering_find(Numbering numbering, int number, size_t *index) {
    if (!numbering.numbers) {
        *index = (size_t)number;
        return number >= 0 && *index < numbering.count;
    }
    const int *found = bsearch(&number, numbering.numbers, numbering.count, sizeof number, compare_numbers);
    *index = found ? (size_t)(found - numbering.numbers) : 0;
    return found;
}

Status numbering_common(Numbering a, Numbering b, Pool *pool, Numbering *common, Error *error) {
    int *numbers;
    size_t index;
    TRY(NEW(numbers, a.count, pool, error));
    *common = (Numbering){0, numbers};
    for (size_t i = 0; i < a.count; i++)
        if (numbering_find(b, numbering_number(a, i), &index))
            numbers[common->count++] = numbering_number(a, i);
    return OK;
}

typedef struct {
    Source source;
    const char *data;
} MemorySource;

static Status read_memory(Source *source, size_t index, void *data, Error *error) {
    (void)error;
    size_t bytes = cube_bytes(&source->cube);
    memcpy(data, ((MemorySource *)source)->data + index * bytes, bytes);
    return OK;
}

Status source_in_memory(const Cube *cube, size_t cpis, const void *data, Pool *pool, Source **source, Error *error) {
    MemorySource *self;
    TRY(NEW(self, 1, pool, error));
    self->source =
        (Source){.path = "memory", .cube = *cube, .cpis = {cpis}, .channels = {cube->channels}, .read = read_memory};
    self->data = data;
    *source = &self->source;
    return OK;
}

static Status read_table(Source *source, size_t first, size_t count, TableHeader *header, Error *error) {
    size_t rows = cube_cells(&source->cube), size = source->table->row_size;
    char *row = TABLE_ROWS(header);
    *header = (TableHeader){(unsigned)(count * rows), (unsigned)(count * rows)};
    for (size_t c = 0; c < count; c++) {
        TRY(source->read(source, first + c, row, error));
        for (size_t r = 0; r < rows; r++, row += size)
            ((Cell *)row)->cpi = (int)c;
    }
    return OK;
}

Status source_read(Source *source, size_t first, size_t count, void *data, Error *error) {
    if (source->table)
        return read_table(source, first, count, data, error);
    for (size_t c = 0; c < count; c++)
        TRY(source->read(source, first + c, (char *)data + c * cube_bytes(&source->cube), error));
    return OK;
}
