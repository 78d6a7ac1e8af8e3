#include "config/timing_survey.h"

#include "config/params.h"
#include "io/capture/framing/bursts.h"
#include "io/capture/framing/timing.h"
#include "pipeline/base/numeric.h"
#include "stages/registry.h"

enum { FEWEST_BURST_PULSES = 4 }; // shorter runs of even times are taken for chance

static double interval_s(const Series *time, size_t pulse) {
    return creal(time->values[pulse + 1] - time->values[pulse]);
}

// A burst's last pulse is followed by a gap, or else by a whole interval of its own.
static size_t burst_length(const Series *time, size_t first) {
    size_t end = first + 1;
    while (end + 1 < time->count && fabs(interval_s(time, end) / interval_s(time, first) - 1) <= PRF_CHANGE)
        end++;
    bool starts_next =
        end + 2 < time->count && fabs(interval_s(time, end + 1) / interval_s(time, end) - 1) <= PRF_CHANGE;
    return min_size(starts_next ? end : end + 1, time->count) - first;
}

// The last burst may have been cut short.
static bool repeats(const double *lengths, size_t count, size_t period) {
    for (size_t b = period; b < count; b++)
        if (b + 1 < count ? lengths[b] != lengths[b % period] : lengths[b] > lengths[b % period])
            return false;
    return true;
}

// The shortest cycle of the bursts that the times of one record's pulses show. Leaves it NULL if they show none.
static Status cycle_by_times(const Series *time, Pool *pool, cJSON **cycle, Error *error) {
    SCOPED Pool scratch = {0};
    Vector lengths = {0};
    for (size_t first = 0, length; first < time->count; first += length) {
        length = burst_length(time, first);
        if (length < FEWEST_BURST_PULSES && first + length < time->count)
            return OK;
        TRY(vector_append(&lengths, &(double){(double)length}, 1, sizeof(double), &scratch, error));
    }
    const double *found = lengths.items;
    size_t period = 1;
    while (period <= MAX_CYCLE && !repeats(found, lengths.count, period))
        period++;
    if (lengths.count < 2 || period > MAX_CYCLE)
        return OK;
    return json_hold(period > 1 ? cJSON_CreateDoubleArray(found, (int)period) : cJSON_CreateNumber(*found), pool, cycle,
                     error);
}

static Status find_bursts(RecordedTiming *timing, const Framing *framing, Layout layout, Pool *pool,
                          TimingSurvey *survey, Error *error) {
    size_t pulses = layout.records * layout.record_pulses;
    TRY(timing_cut(timing, framing, 0, pool, &layout, error));
    survey->has_own_cpis = layout.in_bursts || layout.records > 1;
    if (layout.in_bursts)
        return OK;
    if (timing->time.count == pulses && layout.records == 1) {
        survey->evidence = timing->time.name;
        return cycle_by_times(&timing->time, pool, &survey->pulses_per_cpi, error);
    }
    const Series *all[] = {&timing->prf, &timing->time, &timing->azimuth};
    for (size_t s = 0; s < COUNT(all); s++) {
        size_t cpis = all[s]->count, each = pulses / max_size(cpis, 1);
        if (cpis > layout.records && each > 1 && each * cpis == pulses && layout.record_pulses % each == 0) {
            survey->evidence = all[s]->name;
            return json_hold(cJSON_CreateNumber((double)each), pool, &survey->pulses_per_cpi, error);
        }
    }
    return OK;
}

static bool has_timing(const Recording *recording, const Framing *framing) {
    const Radar *radar = &recording->radar;
    const char *const usual[] = {PRF_SERIES, TIME_SERIES, AZIMUTH_SERIES, BURST_SERIES};
    const char *chosen[] = {framing->prf_dataset, framing->time_dataset, framing->azimuth_dataset,
                            framing->burst_dataset};
    for (size_t s = 0; s < COUNT(usual); s++)
        if (chosen[s] ? *chosen[s] != 0 : series_find(recording->capture, recording->array->name, usual[s]) != NULL)
            return true;
    return radar->prf_cycle_hz.count || !isnan(radar->cpi_period_s) || !isnan(radar->scan_s);
}

Status timing_survey(const cJSON *config, const char *label, Origin origin, Pool *pool, TimingSurvey *survey,
                     Error *error) {
    Recording recording;
    InputSettings input = {0};
    RecordedTiming timing;
    Layout layout;
    cJSON *cut;
    Framing *framing = &input.framing;
    *survey = (TimingSurvey){.first_prf_hz = NAN};
    TRY(chain_inspect(config, label, origin, &stage_registry, pool, &recording, error));
    TRY(params_parse(json_get(config, "input"), input_params, NULL, &input, pool, error));
    survey->has_timing = has_timing(&recording, framing);
    if (!survey->has_timing)
        return OK;
    TRY(timing_read(recording.capture, recording.array, framing, recording.config_gives_prf, pool, &timing, error));
    survey->first_prf_hz = timing_first_prf_hz(&timing);
    TRY_AT(layout_plan(framing, &recording.radar, recording.array, &layout, error), error, "%s: input", label);
    if (framing->pulses_per_cpi == UNSET && framing_is_timed(framing))
        TRY(find_bursts(&timing, framing, layout, pool, survey, error));
    TRY(json_hold(cJSON_Duplicate(config, true), pool, &cut, error));
    if (survey->pulses_per_cpi)
        json_set(json_get(cut, "input") ? json_get(cut, "input") : cJSON_AddObjectToObject(cut, "input"),
                 "pulses_per_cpi", cJSON_Duplicate(survey->pulses_per_cpi, true));
    Inputs framed;
    TRY(chain_frame(cut, label, origin, &stage_registry, pool, &framed, error));
    survey->framed = framed;
    return OK;
}

Cpi framed_cpi(const Inputs *framed, size_t index) {
    const Source *whole = framed->source;
    return cpi_describe(whole->listed, &framed->of_mode[0]->cube, &framed->radar, numbering_number(whole->cpis, index));
}

// Recorded azimuths come before the radar's own rate, which only tells how many whole turns lie between them.
AntennaPath antenna_path(const Inputs *framed) {
    AntennaPath path = {0};
    Rotation rotation = {0};
    double least_deg = 0, most_deg = 0;
    if (!framed->modes.count || isnan(framed_cpi(framed, 0).azimuth_deg))
        return path;
    for (size_t c = 0; c < framed->source->cpis.count; c++) {
        Cpi cpi = framed_cpi(framed, c);
        double step_deg = fabs(rotation_step(&rotation, &cpi, framed->radar.scan_s));
        path.travelled_deg += step_deg;
        path.longest_step_deg = fmax(path.longest_step_deg, step_deg);
        least_deg = fmin(least_deg, rotation.turned_deg);
        most_deg = fmax(most_deg, rotation.turned_deg);
    }
    path.turned_deg = rotation.turned_deg;
    path.elapsed_s = rotation.elapsed_s;
    path.span_deg = most_deg - least_deg;
    return path;
}
