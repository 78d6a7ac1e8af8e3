#include "analysis/score.h"

#include "pipeline/base/numeric.h"
#include "stages/angle/angle.h"
#include "stages/plots/truth.h"

enum { MOST_TARGETS = 1 << 20 };

Status score_create(const Value *plots, size_t target_count, Pool *pool, Score *score, Error *error) {
    *score = (Score){.channels = cube_channels(&plots->cube), .target_count = target_count};
    TRY(NEW(score->targets, target_count, pool, error));
    TRY(NEW(score->tried, target_count, pool, error));
    return NEW(score->nearest, target_count, pool, error);
}

double rate_resolution_mps(const Value *plots) {
    return -radar_range_rate_mps(plots->producer->radar, doppler_resolution_hz(plots));
}

void errors_add(Errors *errors, double error) {
    if (isnan(error))
        return;
    errors->count++;
    errors->sum += error;
    errors->squares += error * error;
}

double errors_bias(Errors errors) {
    return errors.count ? errors.sum / (double)errors.count : NAN;
}

double errors_rms(Errors errors) {
    return errors.count ? sqrt(errors.squares / (double)errors.count) : NAN;
}

// cJSON prints NAN as null.
void errors_add_json(cJSON *object, const char *key, Errors errors) {
    cJSON *json = cJSON_AddObjectToObject(object, key);
    cJSON_AddNumberToObject(json, "bias", errors_bias(errors));
    cJSON_AddNumberToObject(json, "rms", errors_rms(errors));
}

static void add_direction(TargetScore *target, const Value *plots, const Plot *plot, const Truth *truth) {
    Direction direction = truth_direction(truth, plots_have_elevations(plots));
    errors_add(&target->angle_deg, plot->angle_deg - direction_angle_deg(direction));
    errors_add(&target->angle_bound_deg, plot->sigma_angle_deg);
    if (!plots_have_elevations(plots))
        return;
    errors_add(&target->elevation_deg, plot->elevation_deg - truth->elevation_deg);
    errors_add(&target->elevation_bound_deg, plot_sigma_elevation_deg(plots, plot));
}

static void add_trial(TargetScore *target, const Value *plots, const Plot *plot, const Truth *truth) {
    target->trials++;
    if (!plot)
        return;
    PlotError error = plot_error(plots, plot, truth);
    target->detected++;
    errors_add(&target->range_m, error.range_m);
    errors_add(&target->range_cells, error.range_m / range_resolution_m(plots));
    double rate_mps = radar_range_rate_mps(plots->producer->radar, error.doppler_hz);
    errors_add(&target->range_rate_mps, rate_mps);
    errors_add(&target->range_rate_cells, rate_mps / rate_resolution_mps(plots));
    if (plots_have_angles(plots))
        add_direction(target, plots, plot, truth);
}

// A plot counts for its nearest target alone, so that two targets that are not resolved are one detection.
static void assign(Score *score, const Plot *plot, Rows tried, Rows all) {
    const Truth *target = truth_for_plot(score->plots, plot, tried);
    if (!target) {
        ++*(truth_for_plot(score->plots, plot, all) ? &score->extra_plots : &score->false_plots);
        return;
    }
    const Plot **nearest = &score->nearest[target->target];
    score->extra_plots += *nearest != NULL;
    if (!*nearest || plot_distance(score->plots, plot, target) < plot_distance(score->plots, *nearest, target))
        *nearest = plot;
}

static bool has_trial(const Score *score, int channel, const Truth *truth) {
    double off_s = fabs(score->cpi.time_s - truth->time_s);
    bool is_lit = !truth_is_pass(truth) || off_s <= radar_dwell_s(score->plots->producer->radar) / 2;
    return is_lit && (score->any_beam || truth_in_channel(&score->plots->cube, channel, truth));
}

static void score_map(Score *score, int channel, Rows plots, Rows truth) {
    size_t tried = 0;
    for (size_t r = 0; r < truth.count && tried < score->target_count; r++) {
        const Truth *row = (const Truth *)truth.rows + r;
        score->nearest[row->target] = NULL;
        if (has_trial(score, channel, row))
            score->tried[tried++] = truth_is_pass(row) ? truth_moved(row, score->cpi.number, score->cpi.time_s) : *row;
    }
    for (const Plot *plot = plots.rows; plots.count-- > 0; plot++)
        assign(score, plot, (Rows){score->tried, tried}, truth);
    for (const Truth *target = score->tried; target < score->tried + tried; target++) {
        add_trial(&score->targets[target->target], score->plots, score->nearest[target->target], target);
        add_trial(&score->modes[score->cpi.mode], score->plots, score->nearest[target->target], target);
        add_trial(&score->all, score->plots, score->nearest[target->target], target);
    }
    score->maps++;
}

void score_cpi(Score *score, const Cpi *cpi, const Value *value, Rows plots, Rows truth) {
    score->cpi = *cpi;
    score->plots = value;
    for (size_t c = 0; c < score->channels.count; c++) {
        int channel = numbering_number(score->channels, c);
        score_map(score, channel, rows_of_map(plots, &plot_table, cpi->number, channel), truth);
    }
}

static Status count_passing_targets(Rows truth, size_t *count, Error *error) {
    const Truth *rows = truth.rows;
    *count = 0;
    for (size_t i = 0; i < truth.count; i++) {
        if (!truth_is_pass(&rows[i]) || rows[i].target < 0 || rows[i].target >= MOST_TARGETS ||
            (i && rows[i].cpi < rows[i - 1].cpi))
            return FAIL(error, "/truth: row %zu is not a target's pass, in order of CPI", i);
        *count = max_size(*count, (size_t)rows[i].target + 1);
    }
    return OK;
}

Status truth_count_targets(Rows truth, size_t *count, Error *error) {
    const Truth *rows = truth.rows;
    if (!truth.count)
        return FAIL(error, "has no /truth, so it does not come from a simulated capture with targets");
    if (truth_has_passes(truth))
        return count_passing_targets(truth, count, error);
    for (*count = 1; *count < truth.count && rows[*count].cpi == rows[0].cpi;)
        ++*count;
    for (size_t i = 0; i < truth.count; i++)
        if (truth.count % *count || truth_is_pass(&rows[i]) || (i && rows[i].cpi < rows[i - 1].cpi) ||
            rows[i].target != (int)(i % *count) || rows[i].cpi != rows[i - i % *count].cpi)
            return FAIL(error, "/truth: expected targets 0 to %zu, in order, for each CPI", *count - 1);
    return OK;
}

Rows truth_around(Rows truth, const Radar *radar, const Cpi *cpi) {
    // A CPI is at least a pulse long.
    double cpis =
        truth_has_passes(truth) ? fmin(TRUTH_MAIN_LOBE * radar_dwell_s(radar) * cpi->prf_hz + 1, INT32_MAX) : 0;
    return rows_of_cpis(truth, &truth_table, (int)fmax(cpi->number - cpis, 0),
                        (int)fmin(cpi->number + cpis, INT32_MAX));
}

double score_pd(const TargetScore *target) {
    return target->trials ? (double)target->detected / (double)target->trials : NAN;
}
