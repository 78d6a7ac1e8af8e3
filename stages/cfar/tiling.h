// How the kernels of kernels/cfar_detect.cl cut a map into tiles, and what they screen each block of a tile with.
#pragma once

#include "stages/cfar/cfar.h"

typedef struct {
    const char *kernel;
    CfarTile tile;
    size_t local_bytes;     // of a tile and its halo; 0 for the kernel that has none
    int *offsets;           // in a tile: of each training cell, and then of the samples, with room for as many again
    float *inverse_factors; // for each stretch of a row, over the least factor of any block that starts there
    size_t stretches;
    float least_scale; // of any row
} CfarTiling;

Status cfar_tiling(const Stage *stage, const DeviceLimits *limits, Pool *pool, CfarTiling *tiling, Error *error);

// The work-groups that search a batch.
size_t cfar_tiling_groups(const CfarTiling *tiling, const Stage *stage, size_t cpis, size_t group_items);
