#include "stages/tdoa_correlate/tdoa_correlate.h"

// Lags beyond the geometry's, so that a peak at the very end of a baseline still has a far side.
enum { SPARE_LAGS = 2 };
enum { LEAST_BINS = 8, LONGEST_FFT = 1 << 24 }; // clFFT has none longer

static const Param params[] = {
    {FIELD(TdoaCorrelate, weighting, CHOICE), .fallback = "\"plain\"", CHOICES("plain", "phat"),
     .help = "PHAT gives every frequency of the band the same weight, against narrow interference and multipath."},
    {FIELD(TdoaCorrelate, band_hz, REAL), .list_max = 2, .min = -1e15, .max = 1e15, .unit = "Hz",
     .help = "The signal's lowest and highest frequency in the I/Q. By default `radar.bandwidth_hz` about zero, or "
             "else all."},
    {FIELD(TdoaCorrelate, margin_s, REAL), .fallback = "0", .max = 1e3, .unit = "s",
     .help = "How far a delay may exceed the time that light takes between its stations, beyond two samples."},
    {FIELD(TdoaCorrelate, threshold_db, REAL), .fallback = "12", .min = -50, .max = 100, .unit = "dB",
     .help = "A peak must be this far above the correlation of unrelated signals, or its pair has no delay."},
    {0},
};

static Status bound_lags(Stage *stage, const Stations *network, Pool *pool, Error *error) {
    TdoaCorrelate *self = stage->settings;
    Correlator *correlator = &self->correlator;
    TRY(NEW(self->pairs, correlator->pairs, pool, error));
    StationPair *pair = self->pairs;
    for (size_t a = 0; a < network->count; a++) {
        for (size_t b = a + 1; b < network->count; b++, pair++) {
            double longest_s = stations_baseline_m(network, a, b) / SPEED_OF_LIGHT_MPS + self->margin_s;
            double reach = ceil(longest_s * stage->radar->sample_rate_hz) + SPARE_LAGS;
            if (reach >= correlator->samples)
                return FAIL(error, "the lag between stations %zu and %zu may be %.0f samples, but \"%s\" gives only %u",
                            a, b, reach, stage->in[0]->name, correlator->samples);
            *pair = (StationPair){(int)a, (int)b, (int)reach};
            correlator->reach = pair->reach > correlator->reach ? pair->reach : correlator->reach;
        }
    }
    size_t size = power_of_two(correlator->samples + (size_t)correlator->reach);
    if (size > LONGEST_FFT)
        return FAIL(error,
                    "%u samples and their lags are more than the limit of %d; input.shape can cut them into "
                    "pulses, whose correlations add",
                    correlator->samples, LONGEST_FFT);
    correlator->size = (unsigned)size;
    return OK;
}

static Status choose_band(Stage *stage, Error *error) {
    TdoaCorrelate *self = stage->settings;
    Correlator *correlator = &self->correlator;
    double rate_hz = stage->radar->sample_rate_hz, size = correlator->size;
    bool known = stage->radar->bandwidth_hz > 0;
    double high_hz = (known ? fmin(stage->radar->bandwidth_hz, rate_hz) : rate_hz) / 2, low_hz = -high_hz;
    if (self->band_hz.count) {
        low_hz = self->band_hz.items[0];
        high_hz = self->band_hz.items[self->band_hz.count - 1];
        if (low_hz >= high_hz || low_hz < -rate_hz / 2 || high_hz > rate_hz / 2)
            return FAIL(error, ".band_hz: expected [lowest, highest], from %g to %g", -rate_hz / 2, rate_hz / 2);
    } else if (!known && correlator->phat) {
        return FAIL(error, ".band_hz: PHAT needs the signal's band, from this or from radar.bandwidth_hz");
    }
    double first = ceil(low_hz / rate_hz * size), last = fmin(floor(high_hz / rate_hz * size), size / 2 - 1);
    if (last - first + 1 < LEAST_BINS)
        return FAIL(error, ".band_hz: %g to %g Hz is too narrow for %u samples to resolve", low_hz, high_hz,
                    correlator->samples);
    correlator->first_bin = (unsigned)wrap_index((long)first, correlator->size);
    correlator->bins = (unsigned)(last - first + 1);
    DESCRIBE(stage, "%u pairs, %s from %g to %g Hz, lags to %d samples, FFT of %u", correlator->pairs,
             correlator->phat ? "PHAT" : "plain", low_hz, high_hz, correlator->reach, correlator->size);
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    TdoaCorrelate *self = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    double rate_hz = stage->radar->sample_rate_hz;
    Stations network;
    TRY(RADAR_REQUIRE(stage->radar, sample_rate_hz, error));
    TRY(stage_require_pulses(stage, error));
    TRY(cube_require_iq(in, error));
    TRY(stage_require_all_channels(stage, error));
    TRY(stations_create(stage->radar, NULL, &network, error));
    if (network.count < 2)
        return FAIL(error, "needs at least 2 stations");
    if (network.count != in->channels)
        return FAIL(error, "needs a channel for each of the %zu stations, but \"%s\" gives %zu; see input.axes",
                    network.count, stage->in[0]->name, in->channels);
    self->correlator = (Correlator){
        .stations = (unsigned)network.count,
        .pairs = (unsigned)station_pairs(network.count),
        .rows = (unsigned)in->rows.length,
        .samples = (unsigned)in->columns.length,
        .phat = self->weighting == WEIGHTING_PHAT,
        .threshold_db = (float)self->threshold_db,
        .sample_m = (float)(SPEED_OF_LIGHT_MPS / rate_hz),
    };
    TRY(bound_lags(stage, &network, pool, error));
    TRY(choose_band(stage, error));

    Value *delays = stage->out[TDOA_DELAYS];
    Cube *correlation = &stage->out[TDOA_CORRELATION]->cube;
    delays->cube = delays_cube(network.count);
    delays->capacity = self->correlator.pairs;
    stage_form_channels(stage, 1, NULL);
    *correlation = delays->cube;
    correlation->quantity = QUANTITY_IQ;
    correlation->columns.length = correlation->whole_columns = 2 * (size_t)self->correlator.reach + 1;
    correlation->columns.origin = -self->correlator.reach / rate_hz;
    correlation->columns.step = 1 / rate_hz;
    return OK;
}

static void finish(const Stage *stage, Cpis cpis, Rows input, void *rows, size_t count) {
    (void)cpis;
    (void)input;
    for (Delay *delay = rows; count-- > 0; delay++) {
        if (delay->given)
            continue;
        delay->delay_s = delay->flags ? NAN : (delay->lag + (double)delay->fraction) / stage->radar->sample_rate_hz;
        delay->sigma_s = delay->flags ? NAN : delay->sigma_m / SPEED_OF_LIGHT_MPS;
    }
}

const StageType tdoa_correlate_stage = {
    .name = "tdoa_correlate",
    .summary = "Measures the delay between each pair of synchronised stations, which are the channels.",
    .params = params,
    .settings_size = sizeof(TdoaCorrelate),
    .inputs = {{"iq", QUANTITY_IQ}},
    .table = &delay_table,
    .traits = TRAIT_TIME_IS_NOT_RANGE | TRAIT_NO_NOISE_FLOOR,
    .parts = {"correlation"},
    .plan = plan,
    .finish = finish,
    .on = {&tdoa_correlate_cpu, &tdoa_correlate_opencl},
};
