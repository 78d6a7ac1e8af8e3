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

void source_add_findings(Source *source, const Source *other) {
    if (other->non_finite_samples &&
        (!source->non_finite_samples || other->first_non_finite_batch < source->first_non_finite_batch)) {
        memcpy(source->first_non_finite, other->first_non_finite, sizeof source->first_non_finite);
        source->first_non_finite_batch = other->first_non_finite_batch;
    }
    source->non_finite_samples += other->non_finite_samples;
}

Status source_read(Source *source, size_t first, size_t count, void *data, Error *error) {
    for (size_t c = 0; c < count; c++)
        TRY(source->read(source, first + c, (char *)data + c * cube_bytes(&source->cube), error));
    return OK;
}
