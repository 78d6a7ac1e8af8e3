#include "pipeline/marks.h"

extern const char marks_collect_cl[];

enum { ITEM_POSITIONS = 128 };

static size_t tile_count(const Marks *marks, size_t positions) {
    return divide_up(positions, ITEM_POSITIONS * marks->collect.group_items);
}

size_t marks_bytes(size_t positions, size_t capacity) {
    return positions / 8 + capacity * sizeof(cl_uint);
}

Status marks_create(Device *device, size_t positions, size_t capacity, Pool *pool, Marks *marks, Error *error) {
    KernelSource source = {marks_collect_cl, NULL};
    TRY(kernel_create(device, source, "marks_scan", pool, &marks->scan, error));
    TRY(kernel_create(device, source, "marks_collect", pool, &marks->collect, error));
    size_t tiles = tile_count(marks, positions);
    marks->capacity = capacity;
    TRY(device_zeros(device, tiles * marks->collect.group_items * ITEM_POSITIONS / 8, pool, &marks->bits, error));
    TRY(device_zeros(device, tiles * sizeof(cl_uint), pool, &marks->tile_counts, error));
    TRY(device_buffer(device, (tiles + 1) * sizeof(cl_uint), NULL, pool, &marks->tile_starts, error));
    return device_buffer(device, capacity * sizeof(cl_uint), NULL, pool, &marks->list, error);
}

Status marks_collect(const Marks *marks, size_t positions, cl_mem table, Queue *queue, Error *error) {
    size_t tiles = tile_count(marks, positions);
    TRY(LAUNCH(queue, &marks->scan, 1, error, BUFFER(marks->tile_counts), UINT(tiles), BUFFER(marks->tile_starts),
               UINT(marks->capacity), BUFFER(table)));
    return LAUNCH(queue, &marks->collect, tiles, error, BUFFER(marks->bits), BUFFER(marks->tile_starts),
                  UINT(marks->capacity), BUFFER(marks->list));
}
