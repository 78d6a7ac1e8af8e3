// MTI, the Doppler FFT and the square law on the host, for a tile of neighbouring range bins at a time, one in each
// lane of a vector. The cubes between them never leave the cache. MTI and the square law round as their twins do.
#include "pipeline/base/lane_fft.h"
#include "stages/mtd/mtd.h"
#include "stages/square_law/square_law.h"

#include <string.h>

// No hardware prefetcher follows a walk down columns, so each row asks for what a later tile will need.
enum { PREFETCH_BYTES = 128 };

typedef struct {
    const Mti *mti;
    const Mtd *mtd;
    bool square;
    LaneFft fft;
} State;

Status mtd_cpu_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    size_t size = ((const Mtd *)mtd_among(stages)->settings)->fft_size;
    TRY(mtd_takes_neighbours(stages, count, limits, why_not));
    if (size != power_of_two(size) || size > LONGEST_LANE_FFT)
        return FAIL(why_not, "fft_size %zu is not a power of two up to %d", size, LONGEST_LANE_FFT);
    if (stages->in[0]->cube.columns.length < SIMD_LANES)
        return FAIL(why_not, "a row has fewer than %d cells", SIMD_LANES);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    self->mti = mti_among(setup->stages);
    self->mtd = mtd_among(setup->stages)->settings;
    self->square = setup->stages[setup->stage_count - 1].type == &square_law_stage;
    return lane_fft_create(self->mtd->fft_size, setup->pool, &self->fft, error);
}

// The weights are real, so I and Q are parted only at the end.
WIDE_VECTORS static void cancel_and_taper(const State *self, const float complex *in, size_t columns) {
    ComplexLanes *signal = lane_fft_buffer(&self->fft);
    const float *taps = self->mti->weights, *window = self->mtd->weights;
    size_t tap_count = self->mti->weight_count, pulses = self->mtd->pulses;
    for (size_t p = 0; p < pulses; p++, in += columns) {
        const Lanes *pairs = (const Lanes *)in;
        Lanes near = taps[0] * pairs[0], far = taps[0] * pairs[1];
        for (size_t k = 1; k < tap_count; k++) {
            pairs = (const Lanes *)(in + k * columns);
            near += taps[k] * pairs[0], far += taps[k] * pairs[1];
        }
        __builtin_prefetch((const char *)pairs + PREFETCH_BYTES, 0, 2);
        signal[p].real = window[p] * LANES_PICK(near, far, 0, 2, 4, 6, 8, 10, 12, 14);
        signal[p].imaginary = window[p] * LANES_PICK(near, far, 1, 3, 5, 7, 9, 11, 13, 15);
    }
    memset(signal + pulses, 0, (self->fft.length - pulses) * sizeof *signal);
}

// Writes the last `width` lanes of each bin. Zero Doppler goes to the middle row.
WIDE_VECTORS static void write_rows(const State *self, char *out, size_t row_bytes, size_t width) {
    const ComplexLanes *spectrum = lane_fft_buffer(&self->fft);
    const size_t size = self->fft.length, *place = self->fft.place;
    const bool square = self->square;
    for (size_t row = 0; row < size; row++, out += row_bytes) {
        const ComplexLanes *z = &spectrum[place[row ^ size / 2]];
        __builtin_prefetch(out + PREFETCH_BYTES, 1, 2);
        if (width < SIMD_LANES) {
            for (size_t c = 0, lane = SIMD_LANES - width; c < width; c++, lane++)
                if (square)
                    ((float *)out)[c] = LANES_POWER(*z)[lane];
                else
                    ((float *)out)[2 * c] = z->real[lane], ((float *)out)[2 * c + 1] = z->imaginary[lane];
        } else if (square) {
            *(Lanes *)out = LANES_POWER(*z);
        } else {
            ((Lanes *)out)[0] = LANES_PICK(z->real, z->imaginary, 0, 8, 1, 9, 2, 10, 3, 11);
            ((Lanes *)out)[1] = LANES_PICK(z->real, z->imaginary, 4, 12, 5, 13, 6, 14, 7, 15);
        }
    }
}

// A row's last tile reaches back, so as to be whole.
static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Cube *from = &job->stage->in[0]->cube;
    const float complex *in = job->in[0].host;
    char *out = job->out[0].host;
    size_t columns = from->columns.length, cell_bytes = self->square ? sizeof(float) : sizeof(float complex);
#pragma omp parallel for collapse(2) num_threads(self->fft.threads)
    for (size_t map = 0; map < job->cpis * from->channels; map++) {
        for (size_t first = 0; first < columns; first += SIMD_LANES) {
            size_t width = min_size(SIMD_LANES, columns - first);
            cancel_and_taper(self, in + map * cube_map_cells(from) + first + width - SIMD_LANES, columns);
            lane_fft_forward(&self->fft);
            write_rows(self, out + (map * self->fft.length * columns + first) * cell_bytes, columns * cell_bytes,
                       width);
        }
    }
    return OK;
}

const Implementation mtd_cpu_fused = {
    .method = "fused: range bins in vectors", .state_size = sizeof(State), .prepare = prepare, .run = run};
