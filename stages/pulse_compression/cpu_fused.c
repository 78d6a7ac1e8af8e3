// Overlap-save on the host for several rows at once, one in each lane of a vector. A block stays in the cache from its
// FFT, through the product, to the inverse.
#include "pipeline/base/lane_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

#include <string.h>

// Samples of one row that a vector holds.
enum { RUN = SIMD_LANES / 2 };

typedef struct {
    Blocks blocks;
    size_t lead;
    LaneFft fft;
    float complex *factors;
} State;

Status pulse_compression_cpu_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count, (void)limits;
    const Cube *cube = &stages->in[0]->cube;
    if (((const PulseCompression *)stages->settings)->length > LONGEST_LANE_FFT / 2)
        return FAIL(why_not, "the filter has over %d samples", LONGEST_LANE_FFT / 2);
    if (cube->channels * cube->rows.length < SIMD_LANES)
        return FAIL(why_not, "a CPI has fewer than %d rows", SIMD_LANES);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    SCOPED Pool scratch = {0};
    State *self = state;
    float complex *spectrum;
    self->blocks = blocks_choose(setup->stages, LONGEST_LANE_FFT, 1);
    self->lead = ((const PulseCompression *)setup->stages->settings)->lead;
    TRY(lane_fft_create(self->blocks.size, setup->pool, &self->fft, error));
    TRY(blocks_spectrum(setup->stages, self->blocks, &scratch, &spectrum, error));
    TRY(NEW(self->factors, self->blocks.size, setup->pool, error));
    for (size_t bin = 0; bin < self->blocks.size; bin++)
        self->factors[self->fft.place[bin]] = spectrum[bin];
    return OK;
}

// Puts `count` samples of each of the rows into the lanes. Spare lanes get zeros.
WIDE_VECTORS static void gather(const float complex *in, size_t pitch, size_t rows, size_t count, ComplexLanes *block) {
    size_t n = 0;
    for (; rows == SIMD_LANES && n + RUN <= count; n += RUN) {
        Lanes square[SIMD_LANES];
#pragma GCC unroll 8
        for (size_t r = 0; r < SIMD_LANES; r++)
            square[r] = *(const Lanes *)(in + r * pitch + n);
        lanes_transpose(square);
#pragma GCC unroll 8
        for (size_t r = 0; r < SIMD_LANES; r++)
            ((Lanes *)(block + n))[r] = square[r];
    }
    memset(block + n, 0, (count - n) * sizeof *block);
    for (; n < count; n++)
        for (size_t r = 0; r < rows; r++)
            block[n].real[r] = crealf(in[r * pitch + n]), block[n].imaginary[r] = cimagf(in[r * pitch + n]);
}

WIDE_VECTORS static void scatter(const ComplexLanes *block, size_t count, float complex *out, size_t pitch,
                                 size_t rows) {
    size_t n = 0;
    for (; rows == SIMD_LANES && n + RUN <= count; n += RUN) {
        Lanes square[SIMD_LANES];
#pragma GCC unroll 8
        for (size_t r = 0; r < SIMD_LANES; r++)
            square[r] = ((const Lanes *)(block + n))[r];
        lanes_transpose(square);
#pragma GCC unroll 8
        for (size_t r = 0; r < SIMD_LANES; r++)
            *(Lanes *)(out + r * pitch + n) = square[r];
    }
    for (; n < count; n++)
        for (size_t r = 0; r < rows; r++)
            memcpy(&out[r * pitch + n], (float[]){block[n].real[r], block[n].imaginary[r]}, sizeof *out);
}

// The input for the outputs from `first` on, with zeros beyond either end of the rows.
static void cut_block(const State *self, const float complex *in, size_t samples, size_t rows, size_t first) {
    ComplexLanes *block = lane_fft_buffer(&self->fft);
    size_t size = self->blocks.size, zeros = self->lead - min_size(self->lead, first);
    size_t start = first + zeros - self->lead, taken = min_size(size - zeros, samples - start);
    memset(block, 0, zeros * sizeof *block);
    gather(in + start, samples, rows, taken, block + zeros);
    memset(block + zeros + taken, 0, (size - zeros - taken) * sizeof *block);
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t samples = cube->columns.length, columns = job->stage->out[0]->cube.columns.length;
    size_t all_rows = job->cpis * cube->channels * cube->rows.length, step = self->blocks.step;
#pragma omp parallel for collapse(2) num_threads(self->fft.threads)
    for (size_t row = 0; row < all_rows; row += SIMD_LANES) {
        for (size_t first = 0; first < columns; first += step) {
            size_t rows = min_size(SIMD_LANES, all_rows - row);
            cut_block(self, in + row * samples, samples, rows, first);
            lane_fft_filter(&self->fft, self->factors);
            scatter(lane_fft_buffer(&self->fft), min_size(step, columns - first), out + row * columns + first, columns,
                    rows);
        }
    }
    return OK;
}

const Implementation pulse_compression_cpu_fused = {
    .method = "fused: overlap-save, rows in vectors", .state_size = sizeof(State), .prepare = prepare, .run = run};
