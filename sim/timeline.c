#include "sim/timeline.h"

#include "pipeline/base/numeric.h"

#define PERIOD_ROUNDING 1e-5

static size_t round_length(const Scene *scene) {
    return max_size(max_size(scene->radar.prf_cycle_hz.count, scene->pulse_cycle.count), 1);
}

static SceneCpi burst_of(const Scene *scene, size_t number) {
    return (SceneCpi){number, (size_t)cycle_item(scene->pulse_cycle, (double)scene->pulses, number),
                      cycle_item(scene->radar.prf_cycle_hz, scene->radar.prf_hz, number)};
}

SceneCpi scene_cpi(const Scene *scene, size_t number) {
    SceneCpi cpi = burst_of(scene, number);
    if (scene->radar.cpi_period_s > 0) {
        cpi.earlier_s = (double)number * scene->radar.cpi_period_s;
        return cpi;
    }
    size_t length = round_length(scene);
    for (size_t place = 0; place < length; place++) {
        SceneCpi burst = burst_of(scene, place);
        size_t pulses = (number / length + (place < number % length)) * burst.pulses;
        cpi.first_pulse += pulses;
        if (burst.prf_hz == cpi.prf_hz)
            cpi.earlier_pulses += (double)pulses;
        else
            cpi.earlier_s += (double)pulses / burst.prf_hz;
    }
    return cpi;
}

double transmitter_turn(const Scene *scene, double prf_hz, size_t transmitter) {
    double step_s = scene->radar.transmitter_step_s;
    return (double)transmitter * (isnan(step_s) ? 1 / (double)scene_transmitters(scene) : step_s * prf_hz);
}

SentPulse scene_slot(const Scene *scene, const SceneCpi *cpi, size_t slot) {
    return (SentPulse){*cpi, slot % cpi->pulses, .turn = transmitter_turn(scene, cpi->prf_hz, slot / cpi->pulses)};
}

bool scene_earlier_pulse(const Scene *scene, SentPulse *sent) {
    if (!scene->second_time_around || (sent->pulse == 0 && (sent->cpi.number == 0 || scene->restart)))
        return false;
    double gap_s = 0;
    if (sent->pulse == 0) {
        sent->cpi = scene_cpi(scene, sent->cpi.number - 1);
        sent->pulse = sent->cpi.pulses;
        if (scene->radar.cpi_period_s > 0)
            gap_s = scene->radar.cpi_period_s - (double)sent->cpi.pulses / sent->cpi.prf_hz;
    }
    sent->pulse--;
    sent->since_s += gap_s + 1 / sent->cpi.prf_hz;
    return true;
}

double scene_highest_prf_hz(const Scene *scene) {
    double highest_hz = 0;
    for (size_t place = 0; place < round_length(scene); place++)
        highest_hz = fmax(highest_hz, burst_of(scene, place).prf_hz);
    return highest_hz;
}

size_t scene_cpis_before(const Scene *scene, double time_s, size_t most) {
    size_t low = 0, high = most;
    while (low < high) {
        SceneCpi cpi = scene_cpi(scene, low + (high - low) / 2);
        if (pulse_time_s(&cpi, 0.5) < time_s) // half a pulse on, so that rounding does not add a CPI
            low = cpi.number + 1;
        else
            high = cpi.number;
    }
    return low;
}

static Status number_cpis(const Scene *scene, Cpis round, size_t mode, Pool *pool, Scene *of_mode, Error *error) {
    Vector numbers = {0};
    for (int number = 0; number < (int)scene->cpis; number++)
        if ((size_t)round.items[(size_t)number % round.count].mode == mode)
            TRY(vector_append(&numbers, &number, 1, sizeof number, pool, error));
    of_mode->cpis = numbers.count;
    of_mode->numbers = numbers.items;
    return OK;
}

Status scene_modes(const Scene *scene, Pool *pool, SceneModes *modes, Error *error) {
    ModeShapes shapes;
    TRY(modes_of_cycle(&scene->radar, scene->pulse_cycle, scene->pulses, pool, &modes->round, &shapes, error));
    modes->count = shapes.count;
    for (size_t m = 0; m < shapes.count; m++) {
        Scene *of_mode = &modes->items[m];
        *of_mode = *scene;
        of_mode->radar.prf_hz = shapes.items[m].prf_hz;
        of_mode->pulses = (size_t)shapes.items[m].pulses;
        if (shapes.count > 1)
            TRY(number_cpis(scene, modes->round, m, pool, of_mode, error));
    }
    return OK;
}

// With a step of 0 the transmitters send at once, and their echoes are taken to have been told apart.
static Status check_transmitters(const Scene *scene, const Radar *radar, Error *error) {
    size_t count = scene_transmitters(scene);
    double step_s = transmitter_turn(scene, radar->prf_hz, 1) / radar->prf_hz;
    double lasts_s = radar->pulse_width_s * (1 - PERIOD_ROUNDING);
    if (count > 1 && step_s > 0 && (step_s < lasts_s || (double)(count - 1) * step_s + lasts_s > 1 / radar->prf_hz))
        return FAIL(error,
                    "transmitters: %zu pulses of %g s, %g s apart, cannot take turns in the %g s between one "
                    "transmitter's; see radar.transmitter_step_s and radar.prf_hz",
                    count, radar->pulse_width_s, step_s, 1 / radar->prf_hz);
    return OK;
}

static Status check_waveform(const Scene *scene, const Radar *radar, Error *error) {
    if (!scene->dechirped) {
        Status status = radar_check_pulse(radar, error);
        if (status != OK && (radar->bandwidth_hz > radar->sample_rate_hz || radar->sweep == SWEEP_TRIANGLE))
            error_append(error, "; an FMCW scene has \"dechirped\": true");
        return status;
    }
    TRY(radar_check_beats(radar, error));
    double sweep_samples = (radar->pulse_width_s - fmax(radar->adc_start_s, 0)) * radar->sample_rate_hz;
    if ((double)scene->samples > sweep_samples + 1)
        return FAIL(error, "samples: %zu are more than the %.6g that a sweep lasts", scene->samples, sweep_samples);
    return OK;
}

static Status check_burst(const Scene *scene, SceneCpi burst, Error *error) {
    Radar radar = radar_in_mode(&scene->radar, burst.prf_hz);
    double lasts_s = (double)burst.pulses / burst.prf_hz;
    TRY(radar_check(&radar, error));
    TRY(check_waveform(scene, &radar, error));
    TRY(check_transmitters(scene, &radar, error));
    if ((double)scene_channels(scene) * (double)burst.pulses * (double)scene->samples > (double)MAX_BATCH_CELLS)
        return FAIL(error, "a CPI of %zu x %zu x %zu samples is more than the limit of %zu", scene_channels(scene),
                    burst.pulses, scene->samples, MAX_BATCH_CELLS);
    if (radar.cpi_period_s > 0 && radar.cpi_period_s < lasts_s * (1 - PERIOD_ROUNDING))
        return FAIL(error, "radar.cpi_period_s (%g) is less than the %g s that %zu pulses take at %g Hz",
                    radar.cpi_period_s, lasts_s, burst.pulses, burst.prf_hz);
    return OK;
}

static size_t count_modes(const Scene *scene) {
    size_t count = 0;
    for (size_t place = 0; place < round_length(scene); place++) {
        SceneCpi burst = burst_of(scene, place);
        size_t first = 0;
        while (burst_of(scene, first).pulses != burst.pulses || burst_of(scene, first).prf_hz != burst.prf_hz)
            first++;
        count += first == place;
    }
    return count;
}

Status scene_check_timeline(const Scene *scene, Error *error) {
    size_t lengths = scene->pulse_cycle.count, prfs = scene->radar.prf_cycle_hz.count;
    if (lengths && prfs && lengths != prfs)
        return FAIL(error, "pulses: lists %zu bursts, but radar.prf_hz lists %zu", lengths, prfs);
    for (size_t place = 0; place < round_length(scene); place++)
        TRY(check_burst(scene, burst_of(scene, place), error));
    if (count_modes(scene) > MAX_MODES)
        return FAIL(error, "radar.prf_hz and pulses make %zu modes, more than the limit of %d", count_modes(scene),
                    MAX_MODES);
    return OK;
}

Status radar_refuse_timeline(const Radar *radar, const char *kind, Error *error) {
    if (radar->prf_cycle_hz.count)
        return FAIL(error, "radar.prf_hz: a %s scene cannot have a list of PRFs", kind);
    if (radar->cpi_period_s > 0)
        return FAIL(error, "radar.cpi_period_s: a %s scene cannot have gaps", kind);
    if (fabs(radar->scan_s) > 0)
        return FAIL(error, "radar.scan_s: a %s scene cannot have an antenna that turns", kind);
    return OK;
}
