#include "stages/ddc/ddc.h"
#include "tests/unit/harness.h"

// Each sample is mixed at its own time. The harness has every CPI last a whole number of the carrier's cycles here, and
// tests/cli/test_ddc.py checks the phase from CPI to CPI, and the filter itself.
static void convert(const Stage *stage, const double complex *x, double complex *y) {
    const Ddc *ddc = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    long samples = (long)in->columns.length;
    size_t outputs = stage->out[0]->cube.columns.length;
    double carrier_hz = in->pulse_mirrored ? -ddc->frequency_hz : ddc->frequency_hz;
    for (size_t i = 0; i < in->rows.length * outputs; i++) {
        size_t pulse = i / outputs;
        double start_s = ddc->oscillator == OSCILLATOR_CONTINUOUS ? (double)pulse / stage->radar->prf_hz : 0;
        for (size_t k = 0; k < ddc->length; k++) {
            long late = (long)k - (long)ddc->lead, n = (long)(i % outputs * ddc->decimation) + late;
            double turns = carrier_hz * (start_s + (double)n / in->sample_rate_hz) + ddc->shift_turns * (double)late;
            if (n >= 0 && n < samples)
                y[i] += ddc->filter[k] * x[(long)pulse * samples + n] * phasor(-turns);
        }
    }
}

// With 4 pulses at 10 Hz, a CPI is a whole number of cycles of any multiple of 2.5 Hz.
#define DDC(hz, more) "{'type': 'ddc', 'frequency_hz': " #hz ", 'decimation': " more "}"
#define NARROW "'sample_rate_hz': 1e6, 'prf_hz': 10, 'bandwidth_hz': 0"

static const Case tiny[] = {
    {DDC(262502.5, "4"), 1, 1, {1, 2, 32}, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 1, {1, 2, 33}, .element = ELEMENT_INT8, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 1, {1, 2, 33}, .element = ELEMENT_INT16, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT8, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 1, {1, 2, 32}, .element = ELEMENT_REAL_INT16, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_FLOAT32, .radar = NARROW},
};

static const Case all[] = {
    {DDC(-123457.5, "4"), 1, 2, {2, 4, 1301}, .radar = NARROW},
    {DDC(262502.5, "4"), 2, 50, {1, 4, 9}, .element = ELEMENT_REAL_INT16, .radar = NARROW},
    {DDC(2762502.5, "7, 'oscillator': 'per_pulse'"),
     2,
     1,
     {1, 4, 9001},
     .element = ELEMENT_REAL_INT16,
     .radar = NARROW,
     .input = "'unsigned_codes': 'offset_binary', 'code_bits': 12, 'invert_doppler': true"},
    {DDC(100002.5, "4, 'passband_hz': 2e4"),
     2,
     1,
     {1, 4, 500},
     .element = ELEMENT_INT8,
     .radar = NARROW,
     .input = "'swap_iq': true, 'conjugate': true"},
    {DDC(20002.5, "4, 'passband_hz': 3.5e4"), 2, 1, {1, 4, 2000}, .element = ELEMENT_REAL_FLOAT32, .radar = NARROW},
    {DDC(262502.5, "8"), 2, 2, {1, 4, 804}, .element = ELEMENT_REAL_INT16, .radar = NARROW},
    {DDC(262502.5, "12"), 2, 1, {2, 4, 404}, .element = ELEMENT_INT16, .radar = NARROW},
    {DDC(2.5, "100"), 2, 1, {2, 4, 3333}, .element = ELEMENT_INT32, .radar = NARROW},
    {DDC(1002.5, "1"), 1, 1, {1, 4, 1}, .radar = NARROW},
};

const Suite ddc_suite = {&ddc_stage, .define_map = convert, .tiny = CASES(tiny), .all = CASES(all)};
