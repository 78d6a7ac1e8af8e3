#include "stages/beamform/beamform.h"
#include "tests/unit/harness.h"

// The kernels see only weights, so steering is left to test_channels.c.
static void form_beams(const Stage *stage, const double complex *x, double complex *y) {
    const Matrix *weights = &((const Beamform *)stage->settings)->weights;
    size_t cells = cube_map_cells(&stage->in[0]->cube);
    bool mirrored = stage->in[0]->cube.pulse_mirrored;
    for (size_t b = 0; b < weights->rows; b++) {
        for (size_t i = 0; i < cells; i++) {
            double complex sum = 0;
            for (size_t c = 0; c < weights->columns; c++)
                sum +=
                    weights->items[b * weights->columns + c] * (mirrored ? conj(x[c * cells + i]) : x[c * cells + i]);
            y[b * cells + i] = mirrored ? conj(sum) : sum;
        }
    }
}

#define BEAMFORM(weights) "{'type': 'beamform', 'weights': " weights "}"
#define TWO_OF_THREE BEAMFORM("{'real': [[1, 0.5, -2], [0, 1, 0.25]], 'imag': [[0, -1, 0.75], [3, 0, -1]]}")
#define NINE_OF_TWO BEAMFORM("[[1, 2], [3, -1], [0, 1], [1, 0], [-2, 1], [1, 1], [1, -1], [0.5, 3], [2, -3]]")
#define TWO_OF_NINE BEAMFORM("[[1, 2, 3, 4, 5, 6, 7, 8, 9], [1, -1, 1, -1, 1, -1, 1, -1, 1]]")

static const Case tiny[] = {
    {NINE_OF_TWO, 1, 2, {2, 3, 11}},
};

static const Case all[] = {
    {BEAMFORM("[2]"), 1, 1, {1, 1, 1}},
    {BEAMFORM("[1, -1, 2, 0.5, 3]"), 1, 3, {5, 4, 257}},
    {TWO_OF_THREE, 1, 2, {3, 7, 100}},
    {TWO_OF_THREE, 1, 2, {3, 2, 33}, .input = "'invert_doppler': true"},
    {NINE_OF_TWO, 1, 2, {2, 5, 301}}, // more beams than channels, and than the kernel sums at once
    {NINE_OF_TWO "," TWO_OF_NINE, 2, 2, {2, 3, 50}},
    {TWO_OF_THREE "," MTI("'pulses': 3"), 2, 2, {3, 6, 40}},
};

const Suite beamform_suite = {&beamform_stage, .define_map = form_beams, .tiny = CASES(tiny), .all = CASES(all)};
