// What users are told of each fault: where it is, what it does to the result, and what to do.
#include "io/capture/health/health.h"

#include "pipeline/base/numeric.h"

static void append_place(Error *words, const FaultPlace *place) {
    error_append(words, "CPI %d, channel %d, pulse %zu, sample %zu", place->cpi, place->channel, place->pulse,
                 place->sample);
}

// "channel 2, channel 5 and 3 more"
static void append_channels(Error *words, const FaultTally *tally) {
    size_t count = 0;
    for (int channel = 0; channel < LISTED_CHANNELS; channel++)
        if (tally_has_channel(tally, channel) && count++ < LISTED_PLACES)
            error_append(words, count > 1 ? ", channel %d" : "channel %d", channel);
    if (!count)
        error_append(words, "channel %d", tally->places[0].channel);
    if (count > LISTED_PLACES)
        error_append(words, " and %zu more", count - LISTED_PLACES);
}

static void append_cpis(Error *words, const FaultTally *tally) {
    if (tally->cpis > 1)
        error_append(words, " in %zu CPIs, from CPI %d", tally->cpis, tally->places[0].cpi);
    else
        error_append(words, " in CPI %d", tally->places[0].cpi);
}

// The places after the first. The last that is kept only shows that there are more.
static void append_others(Error *words, const FaultTally *tally) {
    for (size_t p = 1; p < min_size(tally->place_count, LISTED_PLACES - 1); p++)
        error_append(words, "%s CPI %d, pulse %zu", p == 1 ? "; also at" : ";", tally->places[p].cpi,
                     tally->places[p].pulse);
    if (tally->place_count == LISTED_PLACES)
        error_append(words, "; and more, in %zu CPI%s in all", tally->cpis, plural(tally->cpis));
}

static void describe_numbers(const FaultTally *tally, SampleFault fault, Error *words) {
    const FaultPlace *first = tally->places;
    if (fault == FAULT_FLOATS_AS_INTEGERS) {
        error_set(words,
                  "the samples look like floats that are read as integers, from CPI %d. If the file is raw, try "
                  "input.raw_type \"float32\"",
                  first->cpi);
        return;
    }
    error_set(words,
              "the samples look like unsigned codes, from CPI %d, channel %d. Unless they index a table, try "
              "input.unsigned_codes \"%s\" with input.code_bits %.0f",
              first->cpi, first->channel, fault == FAULT_OFFSET_BINARY ? "offset_binary" : "twos_complement",
              first->value);
}

static void describe_limit(const FaultTally *tally, SampleFault fault, Error *words) {
    const FaultPlace *first = tally->places;
    bool is_fill = fault == FAULT_FILL, is_one = first->extent == 1;
    error_set(words, "%s, first at ", is_fill ? "fill values" : "clipping");
    append_place(words, first);
    error_append(words, ": %zu sample%s of that CPI and channel ", first->extent, plural(first->extent));
    if (is_fill)
        error_append(words, "%s %.10g", is_one ? "has" : "have", first->value);
    else
        error_append(words, "reach the limit of %.10g", first->value);
    if (tally->samples > first->extent)
        error_append(words, ", and at least %zu in all, in %zu CPI%s", tally->samples, tally->cpis,
                     plural(tally->cpis));
    if (is_fill)
        error_append(words, ". They mark missing data, but are processed as strong echoes: leave them out with "
                            "input.cpis or input.gate_samples");
    else
        error_append(words, ". Clipping makes false targets and hides weak ones: lower the receiver's gain, or leave "
                            "those ranges out with input.gate_samples");
}

static void describe_channels(const FaultTally *tally, SampleFault fault, Error *words) {
    bool is_stuck = fault == FAULT_STUCK_CHANNEL;
    error_set(words, is_stuck ? "stuck at one value: " : "a dead %s: ", fault == FAULT_DEAD_I ? "I" : "Q");
    append_channels(words, tally);
    error_append(words, ",");
    append_cpis(words, tally);
    if (is_stuck)
        error_append(words, ". Check the receiver, or choose the other channels with input.channels");
    else
        error_append(
            words,
            ". With only one of I and Q, every target has a mirror image: check the receiver, and that "
            "input.dataset and input.q_dataset name both parts. If the samples are real, set input.real to true");
}

static void describe_run(const FaultTally *tally, SampleFault fault, Error *words) {
    const FaultPlace *first = tally->places;
    if (fault == FAULT_LOST_PULSES) {
        error_set(words, "lost pulses: CPI %d, channel %d has only zeros in pulse %zu", first->cpi, first->channel,
                  first->pulse);
        if (first->extent > 1)
            error_append(words, " and the %zu after it", first->extent - 1);
    } else {
        error_set(words, "a run of %zu %s, as if samples had been lost, starts at ", first->extent,
                  fault == FAULT_ZEROS ? "zeros" : "equal samples");
        append_place(words, first);
    }
    append_others(words, tally);
    error_append(words, ". A gap spreads strong echoes over the map, where they hide weak ones: check the recorder's "
                        "link, and leave such CPIs out with input.cpis");
}

static void describe_shift(const FaultPlace *first, Error *words) {
    error_set(words,
              "pulses do not start alike: in CPI %d, channel %d, the leakage or strongest echo is %.0f sample%s "
              "%s in pulse %zu than in the one before. Ranges and Doppler are then wrong: check the recorder's "
              "trigger, and the length of a pulse in input.samples_per_pri or input.shape",
              first->cpi, first->channel, fabs(first->value), plural((size_t)fabs(first->value)),
              first->value > 0 ? "later" : "earlier", first->pulse);
}

static void describe_alternation(const FaultPlace *first, Error *words) {
    error_set(words,
              "sweeps seem to go up and down in turn: in CPI %d, channel %d, %s. Set radar.sweep to \"triangle\"",
              first->cpi, first->channel,
              first->value != 0 ? "a beat changes sign from each sweep to the next"
                                : "every second sweep looks like its neighbours read backwards");
    if (first->value <= 0)
        error_append(words, ", and make radar.slope_hz_per_s negative %s",
                     first->value < 0 ? "since the first seems to fall" : "if the first falls");
}

static void describe_mismatch(const FaultPlace *first, Error *words) {
    error_set(words, "a triangle's rising and falling sweeps do not match: in CPI %d, channel %d, the strongest beat ",
              first->cpi, first->channel);
    if (isnan(first->value))
        error_append(words, "is in only one of the two, so its target is reported wrongly. Either radar.sweep is not "
                            "a triangle, or the target's Doppler is far beyond half the PRF");
    else
        error_append(words,
                     "has another phase in each, which can put range rates out by half their span. A radar.adc_start_s "
                     "of %.4g would match it",
                     first->value);
    error_append(words, ". To keep one direction, give the sweeps an axis of 2 with input.shape, make it \"fixed\" in "
                        "input.axes, halve radar.prf_hz and set radar.sweep to that direction");
}

static void describe_level(const FaultTally *tally, SampleFault fault, Error *words) {
    const FaultPlace *first = tally->places;
    const char *have = tally->cpis == 1 ? "CPI has" : "CPIs have", *are = tally->cpis == 1 ? "CPI is" : "CPIs are";
    if (fault == FAULT_SILENT || fault == FAULT_CONSTANT)
        error_set(words, "%zu %s %s; the first is CPI %d. Check the recorder, or leave them out with input.cpis",
                  tally->cpis, fault == FAULT_SILENT ? are : have,
                  fault == FAULT_SILENT ? "all zeros" : "one value throughout", first->cpi);
    else
        error_set(words,
                  "%zu %s samples so %s float32, which loses targets; the first is CPI %d, whose peak is %.3g. "
                  "Scale the samples to bring that nearer 1, as input.scale does for a file",
                  tally->cpis, have,
                  fault == FAULT_LOUD ? "large that power may overflow" : "small that power may underflow", first->cpi,
                  first->value);
}

static void describe_not_finite(const FaultTally *tally, Error *words) {
    if (tally->samples == 1)
        error_set(words, "1 sample is not finite and was read as zero, at ");
    else
        error_set(words, "%zu samples are not finite and were read as zero; the first is at ", tally->samples);
    append_place(words, tally->places);
    error_append(words, ". That includes samples that the file marks as missing. If a CPI has many, leave it out with "
                        "input.cpis");
}

// Fill values and clipping also make runs, and the former a high peak.
static bool is_accounted_for(const Findings *findings, SampleFault fault) {
    const FaultTally *fill = &findings->of[FAULT_FILL], *clipping = &findings->of[FAULT_CLIPPING];
    double value = findings->of[fault].places[0].value;
    bool is_fill = fill->place_count && value == fabs(fill->places[0].value);
    bool is_limit = clipping->place_count && value >= clipping->places[0].value;
    return (fault == FAULT_HELD_VALUE && (is_fill || is_limit)) || (fault == FAULT_LOUD && is_fill);
}

bool findings_describe(const Findings *findings, SampleFault fault, Error *words) {
    const FaultTally *tally = &findings->of[fault];
    if (!tally->place_count || is_accounted_for(findings, fault))
        return false;
    switch (fault) {
    case FAULT_FLOATS_AS_INTEGERS:
    case FAULT_OFFSET_BINARY:
    case FAULT_TWOS_COMPLEMENT: describe_numbers(tally, fault, words); break;
    case FAULT_FILL:
    case FAULT_CLIPPING: describe_limit(tally, fault, words); break;
    case FAULT_STUCK_CHANNEL:
    case FAULT_DEAD_I:
    case FAULT_DEAD_Q: describe_channels(tally, fault, words); break;
    case FAULT_LOST_PULSES:
    case FAULT_ZEROS:
    case FAULT_HELD_VALUE: describe_run(tally, fault, words); break;
    case FAULT_SHIFTED_PULSES: describe_shift(tally->places, words); break;
    case FAULT_ALTERNATE_SWEEPS: describe_alternation(tally->places, words); break;
    case FAULT_UNMATCHED_SWEEPS: describe_mismatch(tally->places, words); break;
    case FAULT_NOT_FINITE: describe_not_finite(tally, words); break;
    default: describe_level(tally, fault, words);
    }
    return true;
}

bool source_non_finite(const Source *source, Error *words) {
    const FaultTally *tally = &(source->whole ? source->whole : source)->findings.of[FAULT_NOT_FINITE];
    error_set(words, "%zu samples of the input are not finite, the first at ", tally->samples);
    append_place(words, tally->places);
    return tally->samples > 0;
}
