#include "pipeline/model/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 1 << 22 };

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

static Status append_span(const char *span, char **end, Numbering available, Pool *pool, Vector *numbers,
                          Error *error) {
    *end = (char *)span + strspn(span, " ");
    long first = isdigit((unsigned char)**end) ? strtol(span, end, 10) : -1, last = first;
    if (**end == '-' && isdigit((unsigned char)(*end)[1]))
        last = strtol(*end + 1, end, 10);
    if (first < 0 || last < first || last >= INT32_MAX || (**end && **end != ','))
        return FAIL(error, "expected a list such as 0,4-7");
    for (int number = (int)first; number <= last; number++) {
        size_t index;
        if (!numbering_find(available, number, &index))
            return FAIL(error, "the input has no number %d; its %zu run from %d to %d", number, available.count,
                        numbering_number(available, 0), numbering_number(available, available.count - 1));
        if (numbers->count == MAX_LISTED)
            return FAIL(error, "lists more than the limit of %d numbers", MAX_LISTED);
        TRY(vector_append(numbers, &number, 1, sizeof number, pool, error));
    }
    return OK;
}

Status numbering_choose(Numbering available, const char *list, Pool *pool, Numbering *chosen, Error *error) {
    SCOPED Pool scratch = {0};
    Vector listed = {0};
    int *numbers;
    char *end;
    *chosen = available;
    for (const char *span = list; span; span = *end ? end + 1 : NULL)
        TRY(append_span(span, &end, available, &scratch, &listed, error));
    if (!listed.count)
        return OK;
    qsort(listed.items, listed.count, sizeof(int), compare_numbers);
    TRY(NEW(numbers, listed.count, pool, error));
    *chosen = (Numbering){0, numbers};
    for (const int *number = listed.items; listed.count-- > 0; number++)
        if (!chosen->count || *number != numbers[chosen->count - 1])
            numbers[chosen->count++] = *number;
    return OK;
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

Status source_read(Source *source, size_t first, size_t count, void *data, Error *error) {
    const Source *whole = source_whole(source);
    if (whole->before_read)
        TRY(whole->before_read(whole->watcher, count, error));
    if (source->read_many)
        return source->read_many(source, first, count, data, error);
    for (size_t c = 0; c < count; c++)
        TRY(source->read(source, first + c, (char *)data + c * cube_bytes(&source->cube), error));
    return OK;
}

Status source_peek(Source *source, size_t first, size_t count, void *data, Error *error) {
    Findings before = source_whole(source)->findings;
    Status status = source_read(source, first, count, data, error);
    source_whole(source)->findings = before;
    return status;
}
