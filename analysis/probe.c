#include "analysis/probe.h"

#include "analysis/cell_json.h"
#include "analysis/diagnosis.h"
#include "analysis/runner.h"
#include "stages/cfar/cfar.h"
#include "stages/cfar/detection_table.h"

const Value *probed_value(const Plan *plan) {
    const Value *power = plan_newest(plan, QUANTITY_POWER);
    return power ? power : plan_newest(plan, QUANTITY_IQ);
}

static Status locate_range(Probe *probe, const Question *question, Error *error) {
    const Radar *radar = &probe->plan->radar;
    const Axis *columns = &probe->map->columns;
    probe->range_bin = question->range_bin;
    if (isnan(question->range_m))
        return question->range_bin >= 0 && question->range_bin < (double)columns->length
                   ? OK
                   : FAIL(error, "range bin %g is not among the %zu", question->range_bin, columns->length);
    TRY(RADAR_REQUIRE(radar, sample_rate_hz, error));
    double bin = axis_index(columns, question->range_m),
           period = SPEED_OF_LIGHT_MPS / (2 * probe->cpi.prf_hz * columns->step);
    double ambiguities = bin < -0.5 || bin >= (double)columns->length - 0.5 ? floor((bin + 0.5) / period) : 0;
    // An echo cannot arrive before its pulse, and does not focus at another range than its own.
    probe->range_folded = ambiguities > 0 && probe->map->rows.kind != AXIS_AZIMUTH;
    probe->range_bin = (probe->range_folded ? bin - ambiguities * period : bin);
    if (!isnan(question->doppler_hz))
        probe->range_bin -= probe->map->coupling_m_per_hz * question->doppler_hz / columns->step;
    return OK;
}

static Status locate_doppler(Probe *probe, const Question *question, Error *error) {
    const Axis *rows = &probe->map->rows;
    bool has_bins = rows->kind == AXIS_DOPPLER;
    double frequency = question->doppler_bin / (double)rows->length;
    if (!isnan(question->azimuth_m))
        return FAIL(error, "the chain makes no image, so the target has no azimuth");
    if (!isnan(question->doppler_bin) && !has_bins)
        return FAIL(error, "the chain has no Doppler bins");
    if (!isnan(question->doppler_hz)) {
        TRY(RADAR_REQUIRE(&probe->plan->radar, prf_hz, error));
        frequency = question->doppler_hz / probe->cpi.prf_hz;
    }
    if (isnan(frequency) && has_bins && !question->doppler_is_open)
        return FAIL(error, "the chain has Doppler bins, so the target needs a range rate, a Doppler or a Doppler bin");
    probe->doppler_hz = question->doppler_hz;
    probe->doppler_is_open = question->doppler_is_open;
    probe->frequency = fold(frequency, 1);
    probe->doppler_folded = fabs(probe->frequency - frequency) > 0.5;
    return OK;
}

static bool holds_row(const Cube *image, int cpi, double row) {
    return row > -0.5 && row < (double)image->rows.length - 0.5 &&
           cube_owns(image, (Cell){.cpi = cpi, .doppler_bin = (int)lround(row)});
}

// Finds the row, and the block that owns it. The row is NAN if none does.
static Status locate_azimuth(Probe *probe, const Question *question, Numbering cpis, size_t *cpi, Error *error) {
    const Cube *image = probe->map;
    probe->frequency = probe->azimuth_bin = NAN;
    if (!isnan(question->doppler_hz) || isnan(question->azimuth_m) == isnan(question->doppler_bin))
        return FAIL(error, "the chain makes an image, so the target needs --azimuth-m, or its row as --doppler-bin");
    if (isnan(question->azimuth_m)) {
        probe->azimuth_bin = question->doppler_bin;
        return question->doppler_bin >= 0 && question->doppler_bin <= (double)image->rows.length - 1
                   ? OK
                   : FAIL(error, "azimuth bin %g is not among the %zu", question->doppler_bin, image->rows.length);
    }
    for (size_t c = *cpi, end = question->cpi_is_open ? cpis.count : c + 1; c < end; c++) {
        Axis rows = cube_rows_at(image, numbering_number(cpis, c));
        if (holds_row(image, numbering_number(cpis, c), axis_index(&rows, question->azimuth_m))) {
            probe->azimuth_bin = axis_index(&rows, question->azimuth_m);
            probe->cell.cpi = numbering_number(cpis, *cpi = c);
            break;
        }
    }
    return OK;
}

// The Doppler at which the cells around the target's range come nearest to their thresholds; with none, the strongest.
static double best_frequency(const Probe *probe, const void *map, const float *thresholds) {
    const Cube *cube = probe->map;
    long column = lround(probe->range_bin), best_row = -cube->rows.first_bin;
    double best = 0;
    for (long row = 0; row < (long)cube->rows.length; row++) {
        for (long c = column ? column - 1 : 0; c <= column + 1 && c < (long)cube->columns.length; c++) {
            size_t cell = (size_t)row * cube->columns.length + (size_t)c;
            double margin = cube_power(cube, map, cell) / (thresholds ? thresholds[cell] : 1);
            best_row = margin > best ? row : best_row;
            best = fmax(best, margin);
        }
    }
    return (double)(best_row + cube->rows.first_bin) / (double)cube->rows.length;
}

// Among pulses, any may hold the strongest cell.
static void choose_cell(Probe *probe, const Question *question, const void *map) {
    const Cube *cube = probe->map;
    long column = lround(probe->range_bin), range_slack = isnan(question->range_bin) ? 1 : 0;
    long first_row = 0, last_row = (long)cube->rows.length - 1;
    if (cube->rows.kind == AXIS_DOPPLER) {
        long row = lround(probe->frequency * (double)cube->rows.length) - cube->rows.first_bin;
        long slack = isnan(question->doppler_bin) ? 1 : 0;
        first_row = row - slack;
        last_row = row + slack;
    } else if (cube->rows.kind == AXIS_AZIMUTH) {
        long row = lround(probe->azimuth_bin), slack = isnan(question->doppler_bin) ? 1 : 0;
        first_row = row > 0 ? row - slack : row;
        last_row = row < last_row ? row + slack : row;
    }
    probe->power = -1;
    for (long c = column - range_slack; c <= column + range_slack; c++) {
        for (long r = first_row; r <= last_row && c >= 0 && c < (long)cube->columns.length; r++) {
            size_t row = wrap_index(r, cube->rows.length);
            double power = cube_power(cube, map, row * cube->columns.length + (size_t)c);
            if (power > probe->power || probe->power < 0) {
                probe->power = power;
                probe->cell.range_bin = (int)c;
                probe->cell.doppler_bin = (int)row + cube->rows.first_bin;
            }
        }
    }
}

static Status measure_level(Probe *probe, const Value *value, const void *map, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &value->cube;
    size_t columns = cube->columns.length, first = 0, rows = cube->rows.length;
    double *profile;
    TRY(NEW(profile, columns, &scratch, error));
    if (cube->rows.kind != AXIS_PULSE) {
        first = (size_t)(probe->cell.doppler_bin - cube->rows.first_bin);
        rows = 1;
    }
    size_t maps = cube_same_channels(cube, probe->map) ? 1 : cube->channels;
    for (size_t m = 0; m < maps; m++)
        for (size_t i = 0; i < rows * columns; i++)
            profile[i % columns] +=
                cube_power(cube, map, m * cube_map_cells(cube) + first * columns + i) / (double)(maps * rows);
    Level *level = &probe->levels[probe->level_count++];
    // A beat is in every sample, and a raw SAR echo in very many.
    bool spread =
        cube->columns.kind == AXIS_SAMPLE || (cube->rows.kind == AXIS_PULSE && probe->map->rows.kind == AXIS_AZIMUTH);
    size_t decimation = (size_t)fmax(round(probe->map->columns.step / cube->columns.step), 1); // since this value
    *level = (Level){value, spread ? 0 : profile[min_size((size_t)probe->cell.range_bin * decimation, columns - 1)]};
    for (size_t c = 0; c < columns && spread; c++)
        level->power += profile[c] / (double)columns;
    level->background = median(profile, columns);
    return OK;
}

static Status diagnose(Probe *probe, const void *const data[MAX_VALUES], Error *error) {
    SCOPED Pool scratch = {0};
    Diagnosis diagnosis = {probe, data, &scratch};
    if (!probe->detector) {
        CONCLUDE(probe, FATE_UNJUDGED, NULL, "the chain ends before CFAR");
        return OK;
    }
    Rows detections = rows_in_map(&diagnosis, probe->detector->out[CFAR_DETECTIONS]);
    bool detected = rows_between(detections, &detection_table, probe->cell, probe->cell).count;
    return (detected ? explain_detection : explain_miss)(&diagnosis, error);
}

static Status examine(Probe *probe, const Question *question, const void *const data[MAX_VALUES], Error *error) {
    const Plan *plan = probe->plan;
    const Value *detections = plan_batch_table(plan, &detection_table), *named;
    const void *map = data[probed_value(plan)->index];
    const float *thresholds = detections ? data[detections->producer->out[CFAR_THRESHOLD]->index] : NULL;
    if (question->doppler_is_open && probe->map->rows.kind == AXIS_DOPPLER)
        probe->frequency = best_frequency(probe, map, thresholds);
    choose_cell(probe, question, map);
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        TRY(plan_find(plan, value->name, &named, error));
        if (value == named && data[value->index] && !value->table && !value->is_reduced)
            TRY(measure_level(probe, value, data[value->index], error));
    }
    if (thresholds) {
        size_t cell = cube_offset(probe->map, probe->cell);
        probe->detector = detections->producer;
        probe->noise = ((const float *)data[probe->detector->out[CFAR_NOISE]->index])[cell];
        probe->threshold = thresholds[cell];
    }
    return diagnose(probe, data, error);
}

static Status find_number(Numbering numbering, const char *owner, const char *what, int number, size_t *index,
                          Error *error) {
    if (numbering_find(numbering, number, index))
        return OK;
    return FAIL(error, "%s has no %s %d; its %zu run from %d to %d", owner, what, number, numbering.count,
                numbering_number(numbering, 0), numbering_number(numbering, numbering.count - 1));
}

Status probe_chain(const Mode *mode, Request request, Device *device, const Question *question, Probe *probe,
                   Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = mode->plan;
    Source *source = mode->source;
    size_t cpi, channel;
    *probe = (Probe){plan, .map = &probed_value(plan)->cube, .cell = {question->cpi, question->channel}};
    probe->trusts_waveform = question->trusts_waveform;
    const char *maker = probe->map->channel_set.maker;
    TRY(find_number(source_whole(source)->cpis, "the input", "CPI", question->cpi, &cpi, error));
    numbering_find(source->cpis, question->cpi, &cpi);
    probe->cpi = source_cpi(source, plan, cpi);
    TRY(find_number(cube_channels(probe->map), maker ? maker : "the input", "channel", question->channel, &channel,
                    error));
    TRY(locate_range(probe, question, error));
    bool is_image = probe->map->rows.kind == AXIS_AZIMUTH;
    TRY(is_image ? locate_azimuth(probe, question, source->cpis, &cpi, error) : locate_doppler(probe, question, error));
    probe->cpi = source_cpi(source, plan, cpi); // an azimuth may have chosen another block
    if (is_image && isnan(probe->azimuth_bin)) {
        Axis rows = cube_rows_at(probe->map, question->cpi);
        CONCLUDE(probe, FATE_NOT_SAMPLED, NULL, "azimuth %.1f m is in %s; CPI %d starts at %.1f m", question->azimuth_m,
                 question->cpi_is_open ? "no CPI's image" : "none of this CPI's own rows", question->cpi,
                 axis_position(&rows, (double)probe->map->strip.margin));
        return OK;
    }
    const Axis *columns = &probe->map->columns;
    if (!(probe->range_bin > -0.5 && probe->range_bin < (double)columns->length - 0.5)) {
        CONCLUDE(probe, FATE_NOT_SAMPLED, NULL, "the echo appears at %.1f m, and the capture holds only %.1f to %.1f m",
                 axis_position(columns, probe->range_bin), columns->origin,
                 axis_position(columns, (double)columns->length - 1));
        return OK;
    }

    Runner runner;
    const void *data[MAX_VALUES] = {0};
    request.cpis = request.batch_cpis = 1;
    for (size_t s = request.first; s < request.end; s++)
        request.wanted |= stage_outputs(&plan->stages[s]);
    TRY(runner_create(plan, request, device, &scratch, &runner, error));
    TRY(runner_read(&runner, mode->start, source, cpi, error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        const char *all = runner.batch.data[value->index];
        bool one_map = all && !value->table && cube_same_channels(&value->cube, probe->map);
        data[value->index] = one_map ? all + channel * (value_bytes(value, 1) / value->cube.channels) : all;
    }
    return examine(probe, question, data, error);
}

const char *fate_name(Fate fate) {
    return (const char *[]){
        "no detector",   "reported", "not sampled", "blind speed",    "ignored zone",   "masked",
        "too weak",      "clutter",  "range walk",  "wrong sign",     "wrong waveform", "merged",
        "too few cells", "blanked",  "sidelobe",    "rounding error", "dropped",        "misplaced"}[fate];
}

void fate_add_json(cJSON *json, Fate fate, const Stage *culprit, const Error *explanation) {
    cJSON_AddStringToObject(json, "fate", fate_name(fate));
    json_set(json, "lost_in", culprit ? cJSON_CreateString(culprit->name) : cJSON_CreateNull());
    cJSON_AddStringToObject(json, "explanation", explanation->message);
}

void probe_add_json(cJSON *json, const Probe *probe) {
    fate_add_json(json, probe->fate, probe->culprit, &probe->explanation);
    cJSON_AddNumberToObject(json, "cpi", probe->cpi.number);
    cJSON_AddNumberToObject(json, "prf_hz", probe->cpi.prf_hz);
    cJSON_AddNumberToObject(json, "time_s", probe->cpi.time_s);
    cJSON_AddNumberToObject(json, "azimuth_deg", probe->cpi.azimuth_deg);
    if (probe->level_count)
        json_add_cell(cJSON_AddObjectToObject(json, "cell"), probe->map, probe->cell);
    cJSON *levels = cJSON_AddArrayToObject(json, "levels");
    for (const Level *level = probe->levels; level < probe->levels + probe->level_count; level++) {
        cJSON *entry = json_append_object(levels);
        cJSON_AddStringToObject(entry, "stage", level->value->name);
        cJSON_AddNumberToObject(entry, "level_db", decibels(level->power));
        cJSON_AddNumberToObject(entry, "background_db", decibels(level->background));
    }
    if (probe->detector) {
        cJSON_AddNumberToObject(json, "power_db", decibels(probe->power));
        cJSON_AddNumberToObject(json, "noise_db", decibels(probe->noise));
        cJSON_AddNumberToObject(json, "threshold_db", decibels(probe->threshold));
        cJSON_AddNumberToObject(json, "margin_db", decibels(probe->power / probe->threshold));
    }
}
