// Adaptive weights in float32. stages/stap/cpu.c has the formulas.
//
// Beside a jammer that is 60 dB up, the noise in a plain covariance is no more than its rounding error. So a few cells
// of each line first give a matrix T, lower triangular with a unit diagonal, that cancels strong interference from all
// but the first channels. Covariances are summed from z = T x. Then
//
//     (R + loading I)^-1 s = T^H (Rz + loading T T^H)^-1 T s
//
// holds for any T, and the matrix that is factored is well conditioned but for its scale, which does no harm.
#include "kernels/stap_lines.cl"

// A team of SIZE work-items works on one matrix, with a member for each row.
#define TEAMS ((SIZE <= 16 ? GROUP : STAP_ITEMS) / SIZE)
#define TEAM_ITEMS (TEAMS * SIZE)
#define PAIRS (ENTRIES / 2)
#define PAIRS_EACH ((PAIRS + SIZE - 1) / SIZE)

typedef struct {
    cfloat matrix[ENTRIES], vector[SIZE];
    float scales[SIZE]; // the reciprocals of the factor's diagonal
} Workspace;

// Replaces the first `size` rows of the matrix, below its diagonal, by their Cholesky factor L. Each member gives its
// element of b, and the vector becomes the conjugate of L^-1 b: one more row, which a member takes when its own ends.
INLINE void factor_and_solve(local Workspace *space, uint size, uint member, cfloat b) {
    space->vector[member] = conjugate(b);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < size; j++) {
        if (member >= j && member < size) {
            local cfloat *own = member == j ? space->vector : space->matrix + TRIANGLE(member);
            local const cfloat *above = space->matrix + TRIANGLE(j);
            cfloat sum = own[j];
            float diagonal = above[j].x, pivot = diagonal;
            for (uint k = 0; k < j; k++) {
                sum = add_product(sum, -own[k], conjugate(above[k]));
                pivot -= power_of(above[k]);
            }
            float scale = rsqrt(fmax(pivot, fmax(LEAST_PIVOT * diagonal, FLT_MIN)));
            own[j] = sum * scale;
            if (member == j)
                space->scales[j] = scale;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Goes on from there, to leave the vector as L^-H L^-1 b.
INLINE void substitute_back(local Workspace *space, uint size, uint member) {
    cfloat b = conjugate(space->vector[member]);
    for (uint j = size; j-- > 0;) {
        if (member == j)
            space->vector[j] = b * space->scales[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < j)
            b = add_product(b, -conjugate(space->matrix[TRIANGLE(j) + member]), space->vector[j]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// What a team solves: one block of one beam of one line. Spare teams repeat the last, since all must meet the barriers.
typedef struct {
    size_t index; // in lines x beams x blocks
    uint line, beam, block, member;
    bool is_spare;
} Task;

INLINE Task task_of(StapRule rule, uint lines) {
    size_t index = (size_t)get_group_id(0) * TEAMS + get_local_id(0) / SIZE;
    size_t last = (size_t)lines * rule.beams * rule.blocks - 1;
    uint own = min(index, last), beams = own / rule.blocks;
    return (Task){own, beams / rule.beams, beams % rule.beams, own % rule.blocks, get_local_id(0) % SIZE, index > last};
}

// This member's element of T s.
INLINE cfloat whitened_steering(Task task, StapRule rule, global const cfloat *steering,
                                global const cfloat *whitening) {
    steering += ((size_t)(task.line % rule.rows) * rule.beams + task.beam) * rule.channels;
    whitening += (size_t)task.line * SIZE * SIZE + task.member;
    cfloat sum = task.member < rule.channels ? steering[task.member] : 0;
#pragma unroll 16
    for (uint k = 0; k < rule.channels; k++)
        sum = add_product(sum, whitening[k * SIZE], steering[k]);
    return sum;
}

// Each member keeps every SIZE-th pair of entries of a sum of triangles in registers.
INLINE void add_block(float4 *sums, global const float4 *triangle, float share, uint member) {
    UNROLL for (uint n = 0; n < PAIRS_EACH; n++) {
        sums[n] += share * triangle[min(n * SIZE + member, PAIRS - 1u)];
    }
}

// The matrix becomes sums / cells + loading x noise x T T^H, in units of the noise.
INLINE void store_loaded(local Workspace *space, const float4 *sums, float cells, float noise, float loading,
                         global const float4 *white, uint member) {
    float scale = 1 / cells / noise;
    UNROLL for (uint n = 0; n < PAIRS_EACH; n++) {
        uint pair = n * SIZE + member;
        float4 loaded = scale * sums[n] + loading * white[min(pair, PAIRS - 1u)];
        if (pair < PAIRS)
            vstore4(loaded, pair, (local float *)space->matrix);
    }
}

// 1 / (s^H R^-1 s) for each block's own cells, in units of the noise.
KERNEL_OF(TEAM_ITEMS)
stap_capon(global const float4 *restrict triangles, StapRule rule, uint lines, global const cfloat *restrict steering,
           global const cfloat *restrict whitening, global const float4 *restrict white,
           global const float *restrict noises, global float *restrict powers) {
    local Workspace spaces[TEAMS];
    local Workspace *space = spaces + get_local_id(0) / SIZE;
    Task task = task_of(rule, lines);
    float4 sums[PAIRS_EACH] = {(float4)0};
    cfloat s = whitened_steering(task, rule, steering, whitening);
    add_block(sums, triangles + ((size_t)task.line * rule.blocks + task.block) * PAIRS, 1, task.member);
    store_loaded(space, sums, stap_cells_in(rule, task.block), noises[task.line], STAP_SCREEN_LOADING,
                 white + (size_t)task.line * PAIRS, task.member);
    factor_and_solve(space, rule.channels, task.member, s);
    if (task.member || task.is_spare)
        return;
    float gain = 0;
    for (uint i = 0; i < rule.channels; i++)
        gain += power_of(space->vector[i]);
    powers[task.index] = fmin(1 / gain, FLT_MAX);
}

// A group for each beam of each line: its blocks' shares in training.
KERNEL_OF(STAP_ITEMS) stap_screen(global const float *restrict powers, StapRule rule, global float *restrict shares) {
    local float clean;
    powers += (size_t)get_group_id(0) * rule.blocks;
    shares += (size_t)get_group_id(0) * rule.blocks;
    for (uint block = get_local_id(0); block < rule.blocks; block += STAP_ITEMS) {
        uint rank = 0;
        for (uint other = 0; other < rule.blocks; other++)
            rank += powers[other] < powers[block] || (powers[other] == powers[block] && other < block);
        if (rank == rule.clean_blocks - 1)
            clean = powers[block];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint block = get_local_id(0); block < rule.blocks; block += STAP_ITEMS) {
        float ramp = (STAP_TARGET_RATIO - powers[block] / clean) / (STAP_TARGET_RATIO - STAP_CLEAN_RATIO);
        shares[block] = pown(fmin(fmax(ramp, 0), 1), 2);
    }
}

// First finds how far the training reaches, and what part of the blocks there it takes.
INLINE float gather_training(float4 *sums, Task task, StapRule rule, global const float4 *triangles,
                             global const float *shares) {
    triangles += (size_t)task.line * rule.blocks * PAIRS;
    shares += task.index - task.block;
    int block = task.block, last = rule.blocks - 1, reach = rule.train < rule.columns ? rule.guard_blocks : last;
    float cells = 0, part = 1;
    while (reach < last && cells < rule.train) {
        reach++;
        float offered = shares[max(block - reach, 0)] * stap_cells_in(rule, block - reach) +
                        shares[min(block + reach, last)] * stap_cells_in(rule, block + reach);
        part = offered > rule.train - cells ? (rule.train - cells) / offered : 1;
        cells += offered;
    }
    cells = 0;
#pragma unroll 2
    for (int other = max(block - reach, 0); other <= min(block + reach, last); other++) {
        uint distance = abs(other - block);
        float share = shares[other] * (distance <= rule.guard_blocks ? 0 : distance == reach ? part : 1);
        add_block(sums, triangles + (size_t)other * PAIRS, share, task.member);
        cells += share * stap_cells_in(rule, other);
    }
    return fmax(cells, 1);
}

// The conjugates of each block's weights, of unit energy.
KERNEL_OF(TEAM_ITEMS)
stap_weights(global const float4 *restrict triangles, StapRule rule, uint lines, global const cfloat *restrict steering,
             global const cfloat *restrict whitening, global const float4 *restrict white,
             global const float *restrict noises, global const float *restrict shares,
             global cfloat *restrict weights) {
    local Workspace spaces[TEAMS];
    local Workspace *space = spaces + get_local_id(0) / SIZE;
    Task task = task_of(rule, lines);
    float4 sums[PAIRS_EACH] = {(float4)0};
    cfloat s = whitened_steering(task, rule, steering, whitening);
    float cells = gather_training(sums, task, rule, triangles, shares), energy = 0;
    store_loaded(space, sums, cells, noises[task.line], rule.loading, white + (size_t)task.line * PAIRS, task.member);
    factor_and_solve(space, rule.size, task.member, s);
    substitute_back(space, rule.size, task.member);
    whitening += ((size_t)task.line * SIZE + task.member) * SIZE;
    cfloat weight = conjugate(space->vector[task.member]);
#pragma unroll 16
    for (uint i = 0; i < rule.size; i++)
        weight = add_product(weight, whitening[i], conjugate(space->vector[i]));
    space->scales[task.member] = power_of(weight);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < rule.size; i++)
        energy += space->scales[i];
    if (!task.is_spare)
        weights[task.index * SIZE + task.member] = weight * rsqrt(fmax(energy, FLT_MIN));
}
