#include "io/capture/framing/framing.h"

#include "pipeline/base/numeric.h"

#include <stdlib.h>

// A gate that was copied from a range axis keeps the samples at its ends, though its digits were rounded.
#define GATE_SLACK_SAMPLES 1e-6

const char *const role_names[] = {"cpi", "channel", "pulse", "sample", "transmitter", "fixed", NULL};

bool framing_is_stream(const Framing *framing) {
    return !isnan(framing->samples_per_pri);
}

bool framing_is_timed(const Framing *framing) {
    return !framing->ignore_timing && framing->strip == STRIP_NONE;
}

bool framing_interpolates(const Framing *framing) {
    return framing_is_stream(framing) && framing->alignment != ALIGN_NEAREST &&
           (fmod(framing->samples_per_pri, 1) > 0 || fmod(framing->start_sample, 1) > 0);
}

static bool mixes(const Framing *framing) {
    return fabs(framing->frequency_offset_hz) > 0;
}

bool framing_tunes(const Framing *framing) {
    return framing_interpolates(framing) || mixes(framing) || !isnan(framing->scale) ||
           (framing->strip == STRIP_FRAMED && framing->zero_is_coded);
}

static Status check_stream(const Framing *framing, Radar *radar, Error *error) {
    if (!framing_is_stream(framing) && (!isnan(framing->start_sample) || framing->alignment != NO_CHOICE))
        return FAIL(error, ".%s: applies to a stream, which samples_per_pri cuts",
                    isnan(framing->start_sample) ? "alignment" : "start_sample");
    double by_radar = radar->sample_rate_hz / radar->prf_hz;
    if (fabs(framing->samples_per_pri - by_radar) > 0.5)
        return FAIL(
            error,
            ".samples_per_pri: %.10g is not the %.10g that radar.sample_rate_hz and radar.prf_hz give. If only a "
            "part of each PRI was recorded, use input.shape",
            framing->samples_per_pri, by_radar);
    if (isnan(radar->prf_hz))
        radar->prf_hz = radar->sample_rate_hz / framing->samples_per_pri;
    return OK;
}

static Status check_offset(const Framing *framing, const Radar *radar, Error *error) {
    if (framing->real)
        return FAIL(error, "mixing alone would keep the mirror image of real samples; use the stage ddc");
    TRY(RADAR_REQUIRE(radar, sample_rate_hz, error));
    TRY(RADAR_REQUIRE(radar, prf_hz, error));
    if (fabs(framing->frequency_offset_hz) > radar->sample_rate_hz)
        return FAIL(error, "%g is beyond radar.sample_rate_hz (%g)", framing->frequency_offset_hz,
                    radar->sample_rate_hz);
    return OK;
}

static Status check_ends(const List *gate, Error *error) {
    if (gate->count && (gate->count != 2 || gate->items[0] > gate->items[1]))
        return FAIL(error, "expected its two ends, the lower first");
    return OK;
}

static Status check_cycles(const Framing *framing, const Radar *radar, Error *error) {
    size_t lengths = framing->pulse_cycle.count, prfs = radar->prf_cycle_hz.count;
    if (framing->ignore_timing)
        return OK;
    if (lengths && prfs && lengths != prfs)
        return FAIL(error, ".pulses_per_cpi: lists %zu bursts, but radar.prf_hz lists %zu", lengths, prfs);
    if ((lengths || prfs) && framing_is_stream(framing))
        return FAIL(error, ".samples_per_pri: a stream is cut evenly, so %s cannot be a list",
                    prfs ? "radar.prf_hz" : "pulses_per_cpi");
    if ((lengths || prfs || radar->cpi_period_s > 0) && framing->strip != STRIP_NONE)
        return FAIL(error, ".pulses_per_cpi: the blocks of a strip have one length and one PRF, and no gaps");
    if ((lengths || prfs) && framing->overlap_pulses != UNSET && framing->overlap_pulses > 0)
        return FAIL(error, ".overlap_pulses: bursts that differ cannot overlap");
    return OK;
}

Status framing_check(const Framing *framing, Radar *radar, Error *error) {
    TRY(check_cycles(framing, radar, error));
    TRY(check_stream(framing, radar, error));
    if (mixes(framing))
        TRY_AT(check_offset(framing, radar, error), error, ".frequency_offset_hz: ");
    TRY_AT(check_ends(&framing->gate_samples, error), error, ".gate_samples: ");
    TRY_AT(check_ends(&framing->range_gate_m, error), error, ".range_gate_m: ");
    if (framing->range_gate_m.count && framing->gate_samples.count)
        return FAIL(error, ".range_gate_m: give either that or gate_samples");
    if (framing->gate_samples.count && radar->sweep == SWEEP_TRIANGLE && isnan(radar->pulse_width_s) &&
        isnan(radar->bandwidth_hz))
        return FAIL(error, ".gate_samples: with a triangle, needs radar.pulse_width_s, the length of one ramp");
    if (framing->range_gate_m.count)
        TRY_AT(RADAR_REQUIRE(radar, sample_rate_hz, error), error, ".range_gate_m: ");
    return OK;
}

Status framing_divide_channels(Framing *framing, size_t channels, Error *error) {
    size_t transmitters = framing->transmitters, receivers = framing->receivers;
    if (transmitters == UNSET && receivers == UNSET)
        return OK;
    transmitters = transmitters == UNSET ? divide_up(channels, receivers) : transmitters;
    receivers = receivers == UNSET ? divide_up(channels, transmitters) : receivers;
    if (transmitters * receivers != channels)
        return FAIL(error, ".%s: %zu transmitters by %zu receivers are not the %zu channels of a CPI",
                    framing->transmitters == UNSET ? "receivers" : "transmitters", transmitters, receivers, channels);
    framing->transmitters = transmitters;
    framing->receivers = receivers;
    return OK;
}

Status framing_step(const Framing *framing, size_t pulses, size_t *step, Error *error) {
    size_t overlap = framing->overlap_pulses == UNSET ? 0 : framing->overlap_pulses;
    if (overlap && framing->pulses_per_cpi == UNSET)
        return FAIL(error, ".overlap_pulses: needs pulses_per_cpi");
    if (overlap >= pulses)
        return FAIL(error, ".overlap_pulses: %zu is not less than the %zu pulses of a CPI", overlap, pulses);
    *step = pulses - overlap;
    return OK;
}

Status framing_make_strip(Framing *framing, size_t reach, Error *error) {
    if (framing->pulses_per_cpi <= 2 * reach)
        return FAIL(error, ".pulses_per_cpi: the stages need blocks that overlap by %zu pulses, so %zu are too few",
                    2 * reach, framing->pulses_per_cpi);
    if (framing->overlap_pulses == UNSET)
        framing->overlap_pulses = 2 * reach;
    if (framing->overlap_pulses < 2 * reach)
        return FAIL(error, ".overlap_pulses: %zu would leave seams; the stages need %zu, which is the default",
                    framing->overlap_pulses, 2 * reach);
    framing->strip = STRIP_FRAMED;
    return OK;
}

// The first (0) or last (1) sample within the gate, if pulses went on for ever.
static double gate_end(const Framing *framing, const Axis *ranges, int end) {
    if (!framing->range_gate_m.count)
        return framing->gate_samples.count ? framing->gate_samples.items[end] : end ? INFINITY : 0;
    double sample = axis_index(ranges, framing->range_gate_m.items[end]);
    return end ? floor(sample + GATE_SLACK_SAMPLES) : fmax(0, ceil(sample - GATE_SLACK_SAMPLES));
}

Status framing_gate(const Framing *framing, const Radar *radar, size_t samples, Gate *gate, Error *error) {
    Axis ranges = cube_recorded(radar, ELEMENT_COMPLEX64, 1, 1, samples).columns;
    double first = gate_end(framing, &ranges, 0), last = gate_end(framing, &ranges, 1), most = (double)samples - 1;
    if (framing->gate_samples.count && last > most)
        return FAIL(error, ".gate_samples: a pulse has samples 0 to %.0f, and no %.0f", most, last);
    if (first > fmin(last, most))
        return FAIL(error, ".range_gate_m: holds none of the samples, which run from %.8g to %.8g m in steps of %.6g",
                    ranges.origin, axis_position(&ranges, most), ranges.step);
    *gate = (Gate){(size_t)first, (size_t)(fmin(last + (double)framing->gate_tail, most) - first) + 1};
    return OK;
}

// Of a list that numbering_choose has accepted.
static bool list_ascends(const char *list) {
    long previous = 0;
    for (char *next = (char *)list; *next; next += *next != 0) {
        long number = strtol(next, &next, 10);
        if (number < previous)
            return false;
        previous = number;
    }
    return true;
}

// Where channels have been chosen, only the settings still know the whole array.
static Status describe_array(Framing framing, Cube *cube, Error *error) {
    if (!framing.channels || framing.transmitters == UNSET || framing.receivers == UNSET)
        TRY(framing_divide_channels(&framing, cube->channels, error));
    if (framing.transmitters != UNSET)
        cube->array = (ArrayLayout){framing.transmitters, framing.receivers, cube->array.spacing_m};
    return OK;
}

Status framing_cube(const Framing *framing, const Radar *radar, Element element, const size_t shape[3], Pool *pool,
                    Cube *cube, Error *error) {
    *cube =
        cube_recorded(radar, framing->real ? element_with_parts(element, 1) : element, shape[0], shape[1], shape[2]);
    TRY(describe_array(*framing, cube, error));
    double first = gate_end(framing, &cube->columns, 0), gated = gate_end(framing, &cube->columns, 1) - first + 1;
    cube->gate_columns = framing->range_gate_m.count && gated > 0 && gated < (double)shape[2] ? (size_t)gated : 0;
    cube->columns.origin = axis_position(&cube->columns, first);
    if (framing_is_stream(framing))
        cube->stream = (StreamCut){framing->samples_per_pri, framing_interpolates(framing),
                                   framing->alignment == ALIGN_NEAREST && fmod(framing->samples_per_pri, 1) > 0};
    if (framing->strip == STRIP_FRAMED) {
        cube->strip = (Strip){.in_blocks = true, .margin = framing->overlap_pulses / 2};
        cube->rows.origin = axis_position(&cube->rows, -(double)cube->strip.margin);
    }
    if (framing->channels) {
        Numbering chosen;
        TRY_AT(numbering_choose((Numbering){INT32_MAX}, framing->channels, pool, &chosen, error), error, ".channels: ");
        if (!list_ascends(framing->channels))
            return FAIL(error, ".channels: cannot be reordered; list them, and any stations or weights that go with "
                               "them, in ascending order");
        if (chosen.count != shape[0])
            return FAIL(error, ".channels: lists %zu, but a CPI has %zu", chosen.count, shape[0]);
        cube->channel_set.held = chosen.numbers;
        if (cube->array.transmitters == 1 && framing->receivers == UNSET) // at least these many
            cube->array.receivers = (size_t)numbering_number(chosen, chosen.count - 1) + 1;
    }
    return framing_step(framing, shape[1], &cube->cpi_step, error);
}
