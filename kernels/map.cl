// Three ways to name a cell of a batch: its Cell; its offset in memory, where range is adjacent; and its position in
// the order of tables, where Doppler is.
#pragma once
#include "kernels/common.cl"
#include "kernels/records.h"

#define TABLE_ROWS(Row, header) ((global Row *)((header) + 1))

INLINE uint map_of(MapShape shape, Cell cell) {
    return cell.cpi * shape.channels + cell.channel;
}

INLINE uint offset_at(MapShape shape, uint map, uint row, uint column) {
    return (map * shape.rows + row) * shape.columns + column;
}

INLINE uint position_at(MapShape shape, uint map, uint row, uint column) {
    return (map * shape.columns + column) * shape.rows + row;
}

INLINE Cell cell_at(MapShape shape, uint position) {
    uint line = position / shape.rows, map = line / shape.columns;
    return (Cell){map / shape.channels, map % shape.channels, line % shape.columns,
                  (int)(position % shape.rows) + shape.first_bin};
}

INLINE uint offset_of(MapShape shape, Cell cell) {
    return offset_at(shape, map_of(shape, cell), cell.doppler_bin - shape.first_bin, cell.range_bin);
}

INLINE uint position_of(MapShape shape, Cell cell) {
    return position_at(shape, map_of(shape, cell), cell.doppler_bin - shape.first_bin, cell.range_bin);
}
