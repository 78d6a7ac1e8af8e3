#include "kernels/common.cl"

// This many beams are summed in registers at once, and share each load of a channel.
#define BEAMS_AT_ONCE 8

// One work-item for each place, which is a cell of a CPI in all its channels. `weights` is beams x channels, and
// `motion` is rows x channels or NULL.
KERNEL beamform(global const cfloat *restrict in, global cfloat *restrict out, uint places, uint map_cells,
                uint channels, uint beams, global const cfloat *restrict weights, uint columns,
                global const cfloat *restrict motion) {
    uint place = get_global_id(0);
    if (place >= places)
        return;
    uint cpi = place / map_cells, cell = place % map_cells;
    in += cpi * channels * map_cells + cell;
    out += cpi * beams * map_cells + cell;
    for (uint first = 0; first < beams; first += BEAMS_AT_ONCE) {
        cfloat sums[BEAMS_AT_ONCE];
        UNROLL for (uint b = 0; b < BEAMS_AT_ONCE; b++) {
            sums[b] = 0;
        }
        for (uint c = 0; c < channels; c++) {
            cfloat x = in[c * map_cells];
            if (motion)
                x = multiply(x, motion[cell / columns * channels + c]);
            UNROLL for (uint b = 0; b < BEAMS_AT_ONCE; b++) {
                if (first + b < beams)
                    sums[b] += multiply(weights[(first + b) * channels + c], x);
            }
        }
        UNROLL for (uint b = 0; b < BEAMS_AT_ONCE; b++) {
            if (first + b < beams)
                out[(first + b) * map_cells] = sums[b];
        }
    }
}
