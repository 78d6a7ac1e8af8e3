// Adaptive weights in float32. stages/stap/cpu.c has the formulas.
//
// Beside a jammer that is 60 dB up, the noise in a plain covariance is no more than its rounding error. So a few cells
// of each line first give a matrix T that roughly whitens it, and covariances are summed from z = T x. Then
//
//     (R + loading I)^-1 s = T^H (Rz + loading T T^H)^-1 T s
//
// holds for any T, and the matrix that is factored is well conditioned.
#include "kernels/stap_covariance.cl"

#define PILOT_LOADING 1e-4f // of the mean power: well above the pilot's rounding error
#define LEAST_PIVOT 1e-6f   // of its diagonal entry: any less is rounding error

// A team of SIZE work-items works on one matrix, with a member for each row.
#define TEAMS (STAP_ITEMS / SIZE)
#define TEAM_ITEMS (TEAMS * SIZE)
#define ENTRIES_EACH ((ENTRIES + SIZE - 1) / SIZE)

typedef struct {
    cfloat matrix[ENTRIES], vector[SIZE];
    float scales[SIZE]; // the reciprocals of the factor's diagonal
} Workspace;

// Replaces the first `size` rows of the matrix, below its diagonal, by their Cholesky factor L.
INLINE void factor(local Workspace *space, uint size, uint member) {
    local cfloat *own = space->matrix + TRIANGLE(member);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < size; j++) {
        if (member >= j && member < size) {
            local const cfloat *above = space->matrix + TRIANGLE(j);
            cfloat sum = own[j];
            float diagonal = above[j].x, pivot = diagonal;
            for (uint k = 0; k < j; k++) {
                sum = add_product(sum, -own[k], conjugate(above[k]));
                pivot -= power_of(above[k]);
            }
            float scale = rsqrt(fmax(pivot, fmax(LEAST_PIVOT * diagonal, FLT_MIN)));
            if (member == j)
                space->scales[j] = scale;
            else
                own[j] = sum * scale;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Each member gives its element of b, and the vector becomes L^-1 b.
INLINE void solve_lower(local Workspace *space, uint size, uint member, cfloat b) {
    for (uint j = 0; j < size; j++) {
        if (member == j)
            space->vector[j] = b * space->scales[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member > j && member < size)
            b = add_product(b, -space->matrix[TRIANGLE(member) + j], space->vector[j]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Replaces the vector b by L^-H b.
INLINE void solve_upper(local Workspace *space, uint size, uint member) {
    cfloat b = member < size ? space->vector[member] : 0;
    for (uint j = size; j-- > 0;) {
        if (member == j)
            space->vector[j] = b * space->scales[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < j)
            b = add_product(b, -conjugate(space->matrix[TRIANGLE(j) + member]), space->vector[j]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Replaces L by its inverse, diagonal and all. Each member finds a column.
INLINE void invert_lower(local Workspace *space, uint size, uint member) {
    for (uint i = 0; i < size; i++) {
        cfloat sum = (cfloat)(i == member, 0);
        for (uint k = member; k < i; k++)
            sum = add_product(sum, -space->matrix[TRIANGLE(i) + k], space->matrix[TRIANGLE(k) + member]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member <= i)
            space->matrix[TRIANGLE(i) + member] = sum * space->scales[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The whole group makes the matrix the covariance of a line's `blocks` triangles.
INLINE void average_blocks(local Workspace *space, global const cfloat *restrict triangles, uint blocks, float cells) {
    triangles += (size_t)get_group_id(0) * blocks * ENTRIES;
    for (uint e = get_local_id(0); e < ENTRIES; e += GROUP) {
        cfloat sum = 0;
        for (uint block = 0; block < blocks; block++)
            sum += triangles[block * ENTRIES + e];
        space->matrix[e] = sum / cells;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A group for each line. It gives T, and T T^H, which is what white noise becomes.
KERNEL stap_whiten(global const cfloat *restrict pilots, StapRule rule, uint blocks, float cells,
                   global cfloat *restrict whitening, global cfloat *restrict white) {
    local Workspace space;
    uint item = get_local_id(0);
    size_t line = get_group_id(0);
    average_blocks(&space, pilots, blocks, cells);
    float power = 0;
    for (uint i = 0; i < rule.size; i++)
        power += space.matrix[TRIANGLE(i) + i].x / rule.size;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < rule.size)
        space.matrix[TRIANGLE(item) + item].x += power > STAP_LEAST_POWER ? PILOT_LOADING * power : 1;
    factor(&space, rule.size, item);
    invert_lower(&space, rule.size, item);
    for (uint n = item; n < SIZE * SIZE; n += GROUP) {
        uint i = n % SIZE, j = n / SIZE;
        whitening[line * SIZE * SIZE + n] = j <= i ? space.matrix[TRIANGLE(i) + j] : 0; // the padding is still zero
        cfloat sum = 0;
        for (uint k = 0; j <= i && k <= j; k++)
            sum = add_product(sum, space.matrix[TRIANGLE(i) + k], conjugate(space.matrix[TRIANGLE(j) + k]));
        if (j <= i)
            white[line * ENTRIES + TRIANGLE(i) + j] = sum;
    }
}

// 1 / R^-1[k][k], from the inverse of Rz's factor and column k of T.
INLINE float residual_power(local const Workspace *space, uint channels, uint k, global const cfloat *restrict column) {
    float inverse = 0;
    for (uint i = k; i < channels; i++) {
        cfloat sum = 0;
        for (uint j = k; j <= i; j++)
            sum = add_product(sum, space->matrix[TRIANGLE(i) + j], column[j]);
        inverse += power_of(sum);
    }
    return fmax(1 / inverse, 0);
}

// A group for each line. T is triangular, so it has scaled each pivot of R by the square of its own diagonal.
KERNEL stap_noise(global const cfloat *restrict triangles, StapRule rule, global const cfloat *restrict whitening,
                  global float *restrict noises) {
    local Workspace space;
    local float pivots[SIZE], residuals[SIZE];
    uint item = get_local_id(0);
    size_t line = get_group_id(0);
    average_blocks(&space, triangles, rule.blocks, rule.columns);
    factor(&space, rule.channels, item);
    invert_lower(&space, rule.channels, item);
    if (item < rule.channels) {
        whitening += (line * SIZE + item) * SIZE;
        pivots[item] = 1 / power_of(space.scales[item] * whitening[item]);
        residuals[item] = residual_power(&space, rule.channels, item, whitening);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= rule.channels || stap_is_dead(rule, item))
        return;
    uint rank = 0, live = 0, empty = 0;
    float least = 0;
    for (uint i = 0; i < rule.channels; i++)
        least = fmax(least, STAP_LEAST_NOISE_SHARE * pivots[i]);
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
INLINE cfloat whitened_steering(Task task, StapRule rule, global const cfloat *restrict steering,
                                global const cfloat *restrict whitening) {
    steering += ((size_t)(task.line % rule.rows) * rule.beams + task.beam) * rule.channels;
    whitening += (size_t)task.line * SIZE * SIZE + task.member;
    cfloat sum = 0;
    UNROLL for (uint k = 0; k < SIZE; k++) {
        if (k < rule.channels)
            sum = add_product(sum, whitening[k * SIZE], steering[k]);
    }
    return sum;
}

// Each member keeps every SIZE-th entry of a sum of triangles in registers.
INLINE void add_block(cfloat *sums, global const cfloat *restrict triangle, float share, uint member) {
    UNROLL for (uint n = 0; n < ENTRIES_EACH; n++) {
        if (share > 0 && n * SIZE + member < ENTRIES)
            sums[n] += share * triangle[n * SIZE + member];
    }
}

// The matrix becomes sums / cells + loading x noise x T T^H, in units of the noise.
INLINE void store_loaded(local Workspace *space, const cfloat *sums, float cells, float noise, float loading,
                         global const cfloat *restrict white, uint member) {
    float scale = 1 / cells / noise;
    UNROLL for (uint n = 0; n < ENTRIES_EACH; n++) {
        uint e = n * SIZE + member;
        if (e < ENTRIES)
            space->matrix[e] = scale * sums[n] + loading * white[e];
    }
}

// 1 / (s^H R^-1 s) for each block's own cells, in units of the noise.
KERNEL_OF(TEAM_ITEMS)
stap_capon(global const cfloat *restrict triangles, StapRule rule, uint lines, global const cfloat *restrict steering,
           global const cfloat *restrict whitening, global const cfloat *restrict white,
           global const float *restrict noises, global float *restrict powers) {
    local Workspace spaces[TEAMS];
    local Workspace *space = spaces + get_local_id(0) / SIZE;
    Task task = task_of(rule, lines);
    cfloat sums[ENTRIES_EACH] = {(cfloat)0}, s = whitened_steering(task, rule, steering, whitening);
    add_block(sums, triangles + ((size_t)task.line * rule.blocks + task.block) * ENTRIES, 1, task.member);
    store_loaded(space, sums, stap_cells_in(rule, task.block), noises[task.line], STAP_SCREEN_LOADING,
                 white + (size_t)task.line * ENTRIES, task.member);
    factor(space, rule.channels, task.member);
    solve_lower(space, rule.channels, task.member, s);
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

INLINE float gather_training(cfloat *sums, Task task, StapRule rule, global const cfloat *restrict triangles,
                             global const float *restrict shares) {
    triangles += (size_t)task.line * rule.blocks * ENTRIES;
    shares += task.index - task.block;
    int block = task.block, furthest = max(block, (int)rule.blocks - 1 - block);
    float cells = 0;
    for (int distance = rule.guard_blocks + 1; distance <= furthest && cells < rule.train; distance++) {
        int nearer = block - distance, farther = block + distance;
        float2 pair = (float2)(nearer >= 0 ? shares[nearer] : 0, farther < rule.blocks ? shares[farther] : 0);
        float offered = pair.x * stap_cells_in(rule, nearer) + pair.y * stap_cells_in(rule, farther);
        pair *= offered > rule.train - cells ? (rule.train - cells) / offered : 1;
        add_block(sums, triangles + (long)nearer * ENTRIES, pair.x, task.member);
        add_block(sums, triangles + (long)farther * ENTRIES, pair.y, task.member);
        cells = fmin(cells + offered, rule.train);
    }
    return fmax(cells, 1);
}

// The conjugates of each block's weights, of unit energy.
KERNEL_OF(TEAM_ITEMS)
stap_weights(global const cfloat *restrict triangles, StapRule rule, uint lines, global const cfloat *restrict steering,
             global const cfloat *restrict whitening, global const cfloat *restrict white,
             global const float *restrict noises, global const float *restrict shares,
             global cfloat *restrict weights) {
    local Workspace spaces[TEAMS];
    local Workspace *space = spaces + get_local_id(0) / SIZE;
    Task task = task_of(rule, lines);
    cfloat sums[ENTRIES_EACH] = {(cfloat)0}, s = whitened_steering(task, rule, steering, whitening), weight = 0;
    float cells = gather_training(sums, task, rule, triangles, shares), energy = 0;
    store_loaded(space, sums, cells, noises[task.line], rule.loading, white + (size_t)task.line * ENTRIES, task.member);
    factor(space, rule.size, task.member);
    solve_lower(space, rule.size, task.member, s);
    solve_upper(space, rule.size, task.member);
    whitening += ((size_t)task.line * SIZE + task.member) * SIZE;
    UNROLL for (uint i = 0; i < SIZE; i++) {
        if (i < rule.size)
            weight = add_product(weight, whitening[i], conjugate(space->vector[i]));
    }
    space->scales[task.member] = power_of(weight);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < rule.size; i++)
        energy += space->scales[i];
    if (!task.is_spare)
        weights[task.index * SIZE + task.member] = weight * rsqrt(fmax(energy, FLT_MIN));
}
