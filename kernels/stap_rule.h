// Adaptive beams as host and device both read them. This file is C and OpenCL C at once.
#pragma once

// A snapshot is one range cell of every channel, followed by the same from each neighbouring Doppler row.
enum { STAP_MAX_SIZE = 64 };

// The kernels' work-groups, and the side of the square of a covariance that one work-item keeps in registers.
#define STAP_ITEMS 64
#define STAP_TILE 4

// The cells that a row's whitening is found from come in runs, which share a load from memory.
#define STAP_PILOT_RUN 4

// A block is screened by its Capon power, with this much loading over the noise so that few cells give a steady value.
#define STAP_SCREEN_LOADING 3.0f

// Over the power of a clean block: up to the first a block trains in full, and from the second not at all. A strong
// target at the beam's half-power angle gives 2, and strong interference in a sidelobe 1.05.
#define STAP_CLEAN_RATIO 1.3f
#define STAP_TARGET_RATIO 1.6f

// Data without noise are taken to have this share of their power as noise. Below the least power, a row is empty.
#define STAP_LEAST_NOISE_SHARE 1e-10f
#define STAP_LEAST_POWER 1e-30f

// A row is cut into blocks of range cells, and the cells of a block share their weights.
typedef struct {
    unsigned channels, size; // `size` is that of a snapshot
    unsigned rows, columns, beams;
    unsigned block_cells, blocks;
    unsigned guard_blocks;             // on each side
    unsigned clean_blocks;             // this many, with the lowest Capon power, are taken to hold no target
    unsigned dead[STAP_MAX_SIZE / 32]; // a bit for each channel
    float train, loading;              // in cells, and over the noise
} StapRule;

static inline unsigned stap_is_dead(StapRule rule, unsigned channel) {
    return (channel < 32 ? rule.dead[0] : rule.dead[1]) >> channel % 32 & 1;
}

// The last block may be short, and those beyond either end are empty.
static inline unsigned stap_cells_in(StapRule rule, int block) {
    unsigned left = rule.columns - (unsigned)block * rule.block_cells;
    return (unsigned)block >= rule.blocks ? 0 : left < rule.block_cells ? left : rule.block_cells;
}

// The row that is `part` of a snapshot: the own one first, and then those at -1, +1, -2 and so on.
static inline unsigned stap_row_of(StapRule rule, unsigned row, unsigned part) {
    return (part % 2 ? row + rule.rows - (part + 1) / 2 : row + part / 2) % rule.rows;
}
