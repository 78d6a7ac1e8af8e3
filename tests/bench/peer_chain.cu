// The CuPy chain's kernels: what lies between its calls to cuFFT or cuBLAS. Each thread makes one cell.
//
// A grid's x runs along range, y over pulses or Doppler bins, and z over maps. After compression, arrays are
// [pulse or bin][map][range], so that one strided FFT or one matrix product filters all the maps.
// The script defines METHOD, RANK, GUARD, REACH, DOPPLER_GUARD and DOPPLER_REACH.

#define KERNEL extern "C" __global__ void
#define COLUMN ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define ROW ((int)blockIdx.y)
#define MAP ((int)blockIdx.z)
#define ROWS ((int)gridDim.y)
#define MAPS ((int)gridDim.z)

enum { OS, CA, GO, SO };

// Overlap-save: a row becomes blocks of `size` samples, `step` apart, which are `width` samples in all.
KERNEL cut_blocks(const float2 *__restrict__ iq, float2 *blocks, int samples, int size, int step, int width) {
    int line = MAP * ROWS + ROW, sample = COLUMN / size * step + COLUMN % size;
    if (COLUMN < width)
        blocks[line * width + COLUMN] = sample < samples ? iq[line * samples + sample] : make_float2(0, 0);
}

KERNEL match(float2 *blocks, const float2 *__restrict__ spectrum, int size, int width) {
    if (COLUMN >= width)
        return;
    float2 *cell = blocks + (MAP * ROWS + ROW) * width + COLUMN, a = *cell, b = spectrum[COLUMN % size];
    *cell = make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// The 3-pulse canceller and the Doppler window, straight from the blocks.
KERNEL cancel(const float2 *__restrict__ blocks, const float *__restrict__ window, float2 *moving, int samples, int size,
              int step, int width) {
    if (COLUMN >= samples)
        return;
    const float2 *echo = blocks + (MAP * (ROWS + 2) + ROW) * width + COLUMN / step * size + COLUMN % step;
    float2 a = echo[0], b = echo[width], c = echo[2 * width];
    moving[(ROW * MAPS + MAP) * samples + COLUMN] =
        make_float2(window[ROW] * (a.x - 2 * b.x + c.x), window[ROW] * (a.y - 2 * b.y + c.y));
}

// Also levels the rows' noise, as a 2-D window needs after MTI.
KERNEL square_law(const float2 *__restrict__ spectra, const float *__restrict__ levels, float *power, int samples) {
    int cell = (ROW * MAPS + MAP) * samples + COLUMN;
    if (COLUMN < samples) {
        float2 z = spectra[cell];
        power[cell] = levels[ROW] * (z.x * z.x + z.y * z.y);
    }
}

// This thread's column, some rows away. Doppler wraps round.
__device__ const float *row_at(const float *map, int rows_away, int samples) {
    int row = ROW + rows_away;
    row += row < 0 ? ROWS : row >= ROWS ? -ROWS : 0;
    return map + (row * MAPS + MAP) * samples + COLUMN;
}

__device__ bool is_guard(int away, int guard) {
    return -guard <= away && away <= guard;
}

// A 2-D sum is separable. This is its part down a column: over all the window's rows, and over those with no guard.
KERNEL sum_columns(const float *__restrict__ power, float *whole, float *outer, int samples) {
    if (COLUMN >= samples)
        return;
    float guarded = 0, training = 0;
#pragma unroll
    for (int r = -DOPPLER_REACH; r <= DOPPLER_REACH; r++)
        (is_guard(r, DOPPLER_GUARD) ? guarded : training) += *row_at(power, r, samples);
    whole[(ROW * MAPS + MAP) * samples + COLUMN] = guarded + training;
    outer[(ROW * MAPS + MAP) * samples + COLUMN] = training;
}

// The rank-th smallest training cell is under a level if that many are. Most cells are out after a part of the count.
__device__ bool exceeds_by_counting(const float *power, float level, int samples) {
    const int cells = (2 * REACH + 1) * (2 * DOPPLER_REACH + 1) - (2 * GUARD + 1) * (2 * DOPPLER_GUARD + 1);
    int over = 0;
#pragma unroll
    for (int r = -DOPPLER_REACH; r <= DOPPLER_REACH; r++) {
        const float *line = row_at(power, r, samples);
#pragma unroll
        for (int c = -REACH; c <= REACH; c++) {
            if (!is_guard(r, DOPPLER_GUARD) || !is_guard(c, GUARD))
                over += line[c] >= level;
            if ((c == 0 || c == REACH) && over > cells - RANK)
                return false;
        }
    }
    return true;
}

// The halves are nearer and farther in range. The cell's own column is split between them.
__device__ float sum_of_halves(const float *power, const float *whole, const float *outer, int samples) {
    float nearer = 0, farther = 0;
#pragma unroll
    for (int c = DOPPLER_REACH ? 1 : GUARD + 1; c <= REACH; c++) {
        const float *line = row_at(c > GUARD ? whole : outer, 0, samples);
        nearer += line[-c], farther += line[c];
    }
    if (METHOD == CA)
        return nearer + farther + (DOPPLER_REACH ? *row_at(outer, 0, samples) : 0);
#pragma unroll
    for (int r = DOPPLER_GUARD + 1; r <= DOPPLER_REACH; r++)
        nearer += *row_at(power, -r, samples), farther += *row_at(power, r, samples);
    return METHOD == GO ? fmaxf(nearer, farther) : fminf(nearer, farther);
}

// Lists each detection's cell and power, in no order. With a 1-D window, `whole` is the power itself.
KERNEL detect(const float *__restrict__ power, const float *__restrict__ whole, const float *__restrict__ outer,
              int *count, int2 *found, int capacity, float per_scale, int samples) {
    if (COLUMN < REACH || COLUMN >= samples - REACH)
        return;
    int cell = (ROW * MAPS + MAP) * samples + COLUMN;
    float level = per_scale * power[cell];
    if (METHOD == OS ? exceeds_by_counting(power, level, samples) : sum_of_halves(power, whole, outer, samples) < level) {
        int place = atomicAdd(count, 1);
        if (place < capacity)
            found[place] = make_int2(cell, __float_as_int(power[cell]));
    }
}
