#include "stages/ddc/ddc.h"

#include "pipeline/model/noise.h"

static const Param params[] = {
    {FIELD(Ddc, frequency_hz, REAL), .required = true, .min = -1e15, .max = 1e15, .unit = "Hz",
     .help = "The IF, before any aliasing by the sampler; for FMCW, the beat of `radar.range_start_m`. For real "
             "samples of an inverted spectrum it is negative."},
    {FIELD(Ddc, decimation, COUNT), .min = 1, .max = DDC_MOST_DECIMATION,
     .help = "Input samples for each output. By default the most that leave a rate of 1.25 times the passband."},
    {FIELD(Ddc, oscillator, CHOICE), .fallback = "\"continuous\"", CHOICES("continuous", "per_pulse"),
     .help = "Whether the IF's phase runs on from pulse to pulse, or starts anew with each."},
    {FIELD(Ddc, passband_hz, REAL), .min = 0, .max = 1e15, .exclusive = true, .unit = "Hz",
     .help = "Width of the band that is kept. By default `radar.bandwidth_hz`; for FMCW or a plain pulse, 80% of what "
             "the output has room for."},
    {FIELD(Ddc, rejection_db, REAL), .fallback = "80", .min = 50, .max = 120, .unit = "dB",
     .help = "Of all that would alias into the passband."},
    {0},
};

// The oscillator's phase is known only for rows and samples as they were recorded.
static Status check_input(const Stage *stage, Error *error) {
    for (const Value *value = stage->in[0]; value->producer; value = value->producer->in[0]) {
        const StageType *type = value->producer->type;
        if (type->trace_rows || type->respond || type == stage->type)
            return FAIL(error, "needs the samples as they were recorded, so it must come before \"%s\"", value->name);
    }
    return RADAR_REQUIRE(stage->radar, sample_rate_hz, error);
}

// Later stages take the output for the recording, and so its noise is measured after this stage. Where that has shown
// no correlation, or was not done, it is white noise as the filter leaves it.
static Status describe_noise(const Ddc *self, Pool *pool, Cube *out, Error *error) {
    RecordedNoise *noise;
    double complex *correlation;
    size_t lags = divide_up(self->length, self->decimation);
    if (noise_recorded(out)->range_correlation.columns > 1)
        return OK;
    TRY(NEW(noise, 1, pool, error));
    TRY(NEW(correlation, lags, pool, error));
    for (size_t lag = 0; lag < lags; lag++)
        for (size_t k = lag * self->decimation; k < self->length; k++)
            correlation[lag] += self->filter[k] * self->filter[k - lag * self->decimation];
    for (size_t lag = lags; lag-- > 0;)
        correlation[lag] /= correlation[0];
    *noise = *noise_recorded(out);
    noise->range_correlation = (Matrix){1, lags, correlation};
    out->noise.recorded = noise;
    return OK;
}

static void decimate_columns(size_t decimation, Cube *cube) {
    cube->columns.length = divide_up(cube->columns.length, decimation);
    cube->columns.step *= (double)decimation;
    cube->whole_columns = divide_up(cube->whole_columns, decimation);
    cube->gate_columns = divide_up(cube->gate_columns, decimation);
    cube->sample_rate_hz /= (double)decimation;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Ddc *self = stage->settings;
    Cube *out = &stage->out[0]->cube;
    TRY(check_input(stage, error));
    TRY(ddc_design(stage, pool, error));
    TRY(ddc_plan_oscillator(stage, pool, error));
    decimate_columns(self->decimation, out);
    out->real_samples = false;
    stage->column_reach = self->lead;
    return describe_noise(self, pool, out, error);
}

const StageType ddc_stage = {
    .name = "ddc",
    .summary = "Mixes real or complex samples down from an IF, filters them and decimates. Ranges stay as they were.",
    .params = params,
    .settings_size = sizeof(Ddc),
    .inputs = {{"iq", QUANTITY_IQ}},
    .cancels_clutter = true, // whatever lies outside the band
    .traits = TRAIT_FRONT_END,
    .plan = plan,
    .on = {&ddc_cpu, &ddc_opencl},
};
