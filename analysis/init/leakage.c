#include "analysis/init/leakage.h"

#include "analysis/leakage.h"
#include "pipeline/base/numeric.h"

// Noise alone reaches about 2 over 32 pulses, and 12 in a single one.
#define LEAST_PROMINENCE 20.0
#define LEAST_STEADINESS 0.5
#define SAME_SAMPLE 0.05 // an edge is not measured more finely

// NAN unless the samples are a stream whose PRI is known.
static double samples_per_pri(const Starter *starter) {
    return cJSON_GetNumberValue(json_get(json_get(starter->config, "input"), "samples_per_pri"));
}

// Leakage that straddles the ends of a stream's rows is whole in those of a cut half a PRI later. That also places
// a peak in the first sample, which cannot be interpolated.
static Status measure(const Starter *starter, Leakage *best, Error *error) {
    double period = starter->is_stream ? samples_per_pri(starter) : INFINITY;
    for (int half = 0; half <= starter->is_stream; half++) {
        SCOPED Pool scratch = {0};
        Chain chain;
        Leakage leakage;
        double start = half ? floor(period / 2) : 0;
        TRY(starter_open_pulses(starter, true, start, &scratch, &chain, error));
        TRY(leakage_measure(chain.modes->plan, chain.modes->source, &leakage, error));
        leakage.sample = fmod(start + leakage.sample, period);
        if (half == 0 || leakage.power > (best->sample < 0 ? 0.5 : 1) * best->power)
            *best = leakage;
    }
    return OK;
}

static Status find_leakage(const Starter *starter, Leakage *leakage, Error *error) {
    const Radar *radar = &starter->radar;
    if (starter->kind == STARTER_DECHIRPED)
        return FAIL(error, "dechirped sweeps have no leakage to find; give the sample at which one starts, which is 0 "
                           "if the recording starts with a sweep");
    if (isnan(radar->sample_rate_hz + radar->bandwidth_hz + radar->pulse_width_s) ||
        (starter->is_stream && isnan(samples_per_pri(starter))))
        return FAIL(error, "give the pulse and the PRF with --set, and init looks for it");
    if (*starter->obstacles.message) // a pulse that is compressed wrongly is a smear, whose peak is no start
        return FAIL(error, "the config does not suit the echoes");
    TRY(measure(starter, leakage, error));
    if (leakage->prominence >= LEAST_PROMINENCE / 4 && leakage->steadiness < LEAST_STEADINESS)
        return FAIL(error, "the strongest copy of the pulse moves from one PRI to the next; check the PRF");
    if (!(leakage->prominence >= LEAST_PROMINENCE))
        return FAIL(error, "no copy of the pulse stands out in each PRI; check the pulse, its sweep and the PRF");
    return OK;
}

static void propose_start(Starter *starter) {
    cJSON *input = json_get(starter->config, "input"), *radar = json_get(starter->config, "radar");
    double period = samples_per_pri(starter);
    Leakage leakage = {0};
    Error obstacle;
    if (find_leakage(starter, &leakage, &obstacle) != OK) {
        cJSON_AddNullToObject(input, "start_sample");
        error_append(&starter->notes, "input.start_sample is not known: %s.\n", obstacle.message);
        return;
    }
    // Whole samples spare the interpolation, where the PRI allows. The first then comes a little after range 0.
    double start = fmod(period, 1) > 0 ? round(100 * leakage.sample) / 100 : ceil(leakage.sample - SAME_SAMPLE);
    start = start <= 0 || start >= period ? 0 : start;
    double late = fold(start - leakage.sample, period);
    double start_m = fabs(late) < SAME_SAMPLE ? 0 : late * SPEED_OF_LIGHT_MPS / (2 * starter->radar.sample_rate_hz);
    cJSON_AddNumberToObject(input, "start_sample", start);
    if (starter->radar.range_start_m != start_m && !json_get(radar, "range_start_m")) // the file's is of another sample
        cJSON_AddNumberToObject(radar, "range_start_m", round(100 * start_m) / 100);
    error_append(&starter->notes,
                 "input.start_sample is %s: the strongest copy of the pulse, %.0f dB over the median in %zu PRIs, is "
                 "taken for the leakage.\n",
                 exact_digits(start).text, fmin(decibels(leakage.prominence), 999), leakage.pulses);
}

// A receiver that records a part of each PRI may well miss the leakage, and then this is the strongest echo.
static void suggest_range_start(Starter *starter) {
    Leakage leakage = {0};
    Error ignored;
    if (find_leakage(starter, &leakage, &ignored) == OK && leakage.sample >= 0.5)
        error_append(&starter->notes,
                     "The strongest copy of the pulse starts at sample %.2f of each. If that is the transmit leakage, "
                     "set radar.range_start_m to %.1f.\n",
                     leakage.sample, -leakage.sample * SPEED_OF_LIGHT_MPS / (2 * starter->radar.sample_rate_hz));
}

void propose_from_leakage(Starter *starter) {
    if (starter->is_stream && !json_get(json_get(starter->config, "input"), "start_sample"))
        propose_start(starter);
    else if (!starter->is_stream && starter->kind == STARTER_PULSED && starter->radar.range_start_m == 0)
        suggest_range_start(starter);
}
