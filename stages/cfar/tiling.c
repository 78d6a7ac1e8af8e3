#include "stages/cfar/tiling.h"

#include <stdlib.h>

// Tiles of more rows would spend too much on the halo at their sides.
enum { MOST_TILE_ROWS = 32 };

static void choose_tile(const CfarRule *rule, const Cube *cube, const DeviceLimits *limits, CfarTiling *tiling) {
    size_t reach = (size_t)rule->guard + (size_t)rule->train, blocks = CFAR_ITEM_BLOCKS * limits->group_items;
    size_t halo_rows = 2 * ((size_t)rule->doppler_guard + (size_t)rule->doppler_train), rows = 1;
    if (halo_rows) // each of an item's blocks is in another row
        rows = min_size(max_size(min_size(power_of_two(cube->rows.length), MOST_TILE_ROWS), CFAR_ITEM_BLOCKS), blocks);
    size_t pitch = blocks / rows * CFAR_BLOCK + 2 * (halo_rows ? reach : 4 * divide_up(reach, 4));
    tiling->kernel = halo_rows ? "cfar_plane" : "cfar_line";
    tiling->tile = (CfarTile){(unsigned)rows, (unsigned)(blocks / rows), (unsigned)pitch};
    // The last quarter of the groups get no ends of rows, since the whole kernel would wait for them.
    size_t takers_apart = 3 * cube->columns.length / 4 / max_size(2 * reach * CFAR_ITEM_BLOCKS * CFAR_BLOCK, 1);
    while (takers_apart >> (tiling->tile.end_shift + 1))
        tiling->tile.end_shift++;
    tiling->local_bytes = divide_up((rows + halo_rows) * pitch, 4) * sizeof(cl_float4);
    if (tiling->local_bytes + blocks * sizeof(cl_ushort) + sizeof(cl_float4) > limits->local_bytes) {
        tiling->kernel = "cfar_direct";
        tiling->local_bytes = 0;
    }
}

// Whether a training cell of a block's first cell is in the same half of the window for all of the block's cells. Only
// GO and SO tell the halves apart.
static bool trains_whole_block(const CfarRule *rule, CfarOffset offset) {
    bool halved = rule->method == CFAR_GO || rule->method == CFAR_SO;
    for (int column = offset.columns; column > offset.columns - CFAR_BLOCK; column--) {
        bool guarded = abs(column) <= rule->guard && abs(offset.rows) <= rule->doppler_guard;
        bool nearer = column < 0 || (column == 0 && offset.rows < 0);
        bool first_nearer = offset.columns < 0 || (offset.columns == 0 && offset.rows < 0);
        if (guarded || column < -rule->guard - rule->train || (halved && nearer != first_nearer))
            return false;
    }
    return true;
}

// As samples, half of a window is enough to clear all but about the square root of the false-alarm rate. OS needs twice
// as many as must lie above the bound.
static void list_offsets(const Cfar *cfar, CfarTiling *tiling) {
    const CfarRule *rule = &cfar->rule;
    int wanted = rule->method == CFAR_OS ? 2 * (rule->cells - rule->rank + 1) : 0, usable = 0, count = 0;
    wanted = wanted > rule->cells / 2 ? wanted : rule->cells / 2;
    for (int slot = 0; slot < rule->cells; slot++)
        usable += trains_whole_block(rule, cfar->offsets[slot]);
    for (int slot = 0, seen = 0; slot < rule->cells; slot++) {
        CfarOffset offset = cfar->offsets[slot];
        tiling->offsets[slot] = offset.rows * (int)tiling->tile.pitch + offset.columns;
        if (trains_whole_block(rule, offset) && count * usable < ++seen * wanted) { // spread evenly
            tiling->offsets[rule->cells + count++] = tiling->offsets[slot];
            tiling->tile.samples[slot >= rule->cells / 2]++;
        }
    }
}

// A block, and a tile that starts in a row, may go on into the next rows.
static void invert_factors(const Cfar *cfar, size_t columns, CfarTiling *tiling) {
    size_t reach = (size_t)cfar->rule.guard + (size_t)cfar->rule.train;
    for (size_t s = 0; s < tiling->stretches; s++) {
        for (size_t i = 0; i < CFAR_STRETCH + CFAR_BLOCK - 1; i++) {
            size_t column = (s * CFAR_STRETCH + i) % columns;
            if (column >= reach && column < columns - reach)
                tiling->inverse_factors[s] = fmaxf(tiling->inverse_factors[s], 1 / cfar->factors[column]);
        }
    }
}

Status cfar_tiling(const Stage *stage, const DeviceLimits *limits, Pool *pool, CfarTiling *tiling, Error *error) {
    const Cfar *cfar = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    *tiling = (CfarTiling){.least_scale = INFINITY};
    choose_tile(&cfar->rule, cube, limits, tiling);
    tiling->stretches = divide_up(cube->columns.length + tiling->tile.pitch, CFAR_STRETCH);
    TRY(NEW(tiling->offsets, 2 * (size_t)cfar->rule.cells, pool, error));
    TRY(NEW(tiling->inverse_factors, tiling->stretches, pool, error));
    list_offsets(cfar, tiling);
    invert_factors(cfar, cube->columns.length, tiling);
    for (size_t row = 0; row < cube->rows.length; row++)
        tiling->least_scale = fminf(tiling->least_scale, cfar->rows[row].scale);
    return OK;
}

size_t cfar_tiling_groups(const CfarTiling *tiling, const Stage *stage, size_t cpis, size_t group_items) {
    const Cube *cube = &stage->in[0]->cube;
    size_t width = (size_t)tiling->tile.row_blocks * CFAR_BLOCK;
    if (!tiling->local_bytes || tiling->tile.rows == 1)
        return divide_up(cpis * cube_cells(cube), tiling->local_bytes ? width : group_items);
    return cpis * cube->channels * divide_up(cube->rows.length, tiling->tile.rows) *
           divide_up(cube->columns.length, width);
}
