// What is found once for each line, by a whole work-group: its whitening and its noise.
#pragma once

#include "kernels/stap_covariance.cl"

#define PILOT_LOADING 1e-4f // of the mean power: well above the pilot's rounding error
#define LEAST_PIVOT 1e-6f   // of its diagonal entry: any less is rounding error

// A channel that shares less of its power with each later one is not worth cancelling from them.
#define LEAST_COHERENCE 0.2f

// Gaussian elimination of a covariance, with the same row operations on a lower triangular companion.
typedef struct {
    cfloat covariance[ENTRIES], companion[ENTRIES];
    float least_pivots[SIZE];
} Elimination;

// The row and column of each entry that falls to a work-item.
#define EACH_ENTRY(e, i, j)                                                                                            \
    for (uint e = get_local_id(0), i, j; i = triangle_row(e), j = e - TRIANGLE(i), e < ENTRIES; e += GROUP)

// Starts from the covariance of a line's `blocks` triangles.
INLINE void average_blocks(local Elimination *self, global const cfloat *triangles, uint blocks, float cells) {
    triangles += (size_t)get_group_id(0) * blocks * ENTRIES;
    EACH_ENTRY(e, i, j) {
        cfloat sum = 0;
#pragma unroll 8
        for (uint block = 0; block < blocks; block++)
            sum += triangles[block * ENTRIES + e];
        self->covariance[e] = sum / cells;
        if (i == j)
            self->least_pivots[i] = fmax(LEAST_PIVOT * sum.x / cells, FLT_MIN);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE float pivot_of(local const Elimination *self, uint k) {
    return fmax(self->covariance[TRIANGLE(k) + k].x, self->least_pivots[k]);
}

// Takes from each later channel what it shares with channel k. It leaves the barrier to its caller.
INLINE void eliminate(local Elimination *self, uint k) {
    float scale = -1 / pivot_of(self, k);
    EACH_ENTRY(e, i, j) {
        if (i <= k)
            continue;
        cfloat factor = scale * self->covariance[TRIANGLE(i) + k];
        if (j > k)
            self->covariance[e] =
                add_product(self->covariance[e], factor, conjugate(self->covariance[TRIANGLE(j) + k]));
        else
            self->companion[e] = add_product(self->companion[e], factor, self->companion[TRIANGLE(k) + j]);
    }
}

// A group for each line. It gives T - I, how many of its columns are in use, and T T^H, which white noise becomes.
KERNEL stap_whiten(global const cfloat *restrict pilots, StapRule rule, uint blocks, float cells,
                   global cfloat *restrict whitening, global uint *restrict whitening_columns,
                   global cfloat *restrict white) {
    local Elimination pilot;
    local uint is_coherent[SIZE];
    uint item = get_local_id(0), columns = 0;
    size_t line = get_group_id(0);
    average_blocks(&pilot, pilots, blocks, cells);
    float power = 0;
    for (uint i = 0; i < rule.size; i++)
        power += pilot.covariance[TRIANGLE(i) + i].x;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ENTRY(e, i, j) {
        pilot.companion[e] = (cfloat)(i == j, 0);
        pilot.covariance[e].x += (i == j) * PILOT_LOADING / rule.size * power;
    }
    if (item < SIZE)
        is_coherent[item] = false;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k + 1 < rule.size; k++) {
        if (item > k && item < rule.size &&
            power_of(pilot.covariance[TRIANGLE(item) + k] * rsqrt(pivot_of(&pilot, k))) >
                LEAST_COHERENCE * pivot_of(&pilot, item))
            atomic_or(&is_coherent[k], 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_coherent[k]) {
            eliminate(&pilot, k);
            columns = k + 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint n = item; n < SIZE * SIZE; n += GROUP)
        whitening[line * SIZE * SIZE + n] = n % SIZE > n / SIZE ? pilot.companion[TRIANGLE(n % SIZE) + n / SIZE] : 0;
    EACH_ENTRY(e, i, j) {
        cfloat sum = pilot.companion[e];
        for (uint k = 0; k < min(j, columns); k++)
            sum = add_product(sum, pilot.companion[TRIANGLE(i) + k], conjugate(pilot.companion[TRIANGLE(j) + k]));
        white[line * ENTRIES + e] = sum;
    }
    if (item == 0)
        whitening_columns[line] = columns;
}

// A group for each line. With T as the companion, elimination leaves R's own pivots d, and the B for which R^-1 is
// B^H B / d.
KERNEL stap_noise(global const cfloat *restrict triangles, StapRule rule, global const cfloat *restrict whitening,
                  global float *restrict noises) {
    local Elimination row;
    local float residuals[SIZE];
    uint item = get_local_id(0);
    size_t line = get_group_id(0);
    EACH_ENTRY(e, i, j) {
        row.companion[e] = whitening[(line * SIZE + j) * SIZE + i] + (cfloat)(i == j, 0);
    }
    average_blocks(&row, triangles, rule.blocks, rule.columns);
    for (uint k = 0; k + 1 < rule.channels; k++) {
        eliminate(&row, k);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float inverse = 0, least = 0;
    for (uint i = 0; item < rule.channels && i < rule.channels; i++) {
        least = fmax(least, STAP_LEAST_NOISE_SHARE * pivot_of(&row, i));
        inverse += i >= item ? power_of(row.companion[TRIANGLE(i) + item]) / pivot_of(&row, i) : 0;
    }
    if (item < rule.channels)
        residuals[item] = fmax(1 / inverse, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= rule.channels || stap_is_dead(rule, item))
        return;
    uint rank = 0, live = 0, empty = 0;
    for (uint i = 0; i < rule.channels; i++) {
        if (!stap_is_dead(rule, i)) {
            live++;
            empty += residuals[i] < least;
            rank += residuals[i] < residuals[item] || (residuals[i] == residuals[item] && i < item);
        }
    }
    float noise = fmax(residuals[item], least);
    if (rank == min(empty, live / 2))
        noises[line] = noise > STAP_LEAST_POWER ? noise : 1;
}
