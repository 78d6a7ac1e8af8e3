#include "stages/cfar/survey.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_statistics_short.h>

#define BULK_SHARE 0.05      // of the cells: far more than targets fill
#define BULK_END_SHARE 0.002 // where they may begin to tell
#define CHANCE_OF_STEADY 1e-6
#define GAUSSIAN_TOLERANCE 0.07 // of the rate at CFAR_REFERENCE_PFA
enum { SAMPLE_CELLS = 1 << 23, LEAST_MODE_CELLS = 1 << 21, LEAST_CELLS = 5000, LEAST_GROUP_CELLS = 500 };
enum { LEAST_CONTRAST_ROWS = 8, MOST_CONTRAST_ROWS = 64 };
enum { SIDELOBE_DB = 30 }; // a target that is stronger may show them
enum { LEAST_STEADY_TARGETS = 3, COLUMNS_PER_STEADY_TARGET = 200 };
enum { FITTED_CELLS = 2000 };

Status survey_create(const Stage *stage, size_t cpis, size_t modes, Pool *pool, Survey *survey, Error *error) {
    const Cube *cube = &stage->in[0]->cube;
    size_t maps = divide_up(max_size(SAMPLE_CELLS / modes, LEAST_MODE_CELLS), cube_map_cells(cube));
    *survey = (Survey){stage->settings, cube, .channels = min_size(cube->channels, maps), .bands = cfar_bands(cube)};
    survey->wanted_cpis = min_size(cpis, maps / survey->channels);
    TRY(NEW(survey->cells, survey->wanted_cpis * survey->channels * cube_map_cells(cube), pool, error));
    return NEW(survey->noise, cube_map_cells(cube), pool, error);
}

static SurveyCell *row_of(const Survey *self, size_t map, size_t row) {
    return self->cells + (map * self->cube->rows.length + row) * self->cube->columns.length;
}

// Sampling

static int16_t clamp_level(float level) {
    return (int16_t)(level < 0 ? 0 : level < LEVELS ? level : LEVELS - 1);
}

static void keep_row(const Survey *self, int row, const float *power, const float *noise, SurveyCell *cells) {
    int columns = (int)self->cube->columns.length, tested = 0;
    float noise_db = 0;
    for (int c = 0; c < columns; c++) {
        cells[c] = (SurveyCell){NO_LEVEL, 0, NO_LEVEL};
        if (cfar_ignores(self->cfar, row, c) || !isnormal(noise[c]) || !isnormal(power[c]))
            continue;
        float power_db = 10 * log10f(power[c]), ratio_db = 10 * log10f(power[c] / noise[c]);
        cells[c].level = clamp_level(LEVEL_OF_ONE + LEVELS_PER_DB * ratio_db);
        cells[c].strength = (int16_t)(LEVELS_PER_DB * power_db);
        noise_db += power_db - ratio_db;
        tested++;
    }
    for (int c = 0; c < columns && tested; c++)
        cells[c].strength = (int16_t)(cells[c].strength - (int)(LEVELS_PER_DB * noise_db / (float)tested));
}

void survey_add(Survey *self, int cpi, const float *power) {
    const Cube *cube = self->cube;
    size_t columns = cube->columns.length;
    for (size_t kept = 0; kept < self->channels; kept++) {
        const float *map = power + kept * cube->channels / self->channels * cube_map_cells(cube);
#pragma omp parallel for
        for (int row = 0; row < (int)cube->rows.length; row++) {
            float *noise = self->noise + (size_t)row * columns;
            if (cube_owns(cube, (Cell){cpi, .doppler_bin = row + cube->rows.first_bin}))
                cfar_estimate_row(self->cfar, cube, map, row, noise);
            else
                memset(noise, 0, columns * sizeof *noise);
            keep_row(self, row, map + (size_t)row * columns, noise,
                     row_of(self, self->cpis * self->channels + kept, (size_t)row));
        }
    }
    self->cpis++;
}

// Of the levels that count, or of their contrasts.
static Status group_bands(const Survey *self, bool of_contrast, Pool *pool, Groups *groups, Error *error) {
    SCOPED Pool scratch = {0};
    Histogram *histograms;
    TRY(NEW(histograms, self->bands, &scratch, error));
    for (size_t line = 0; line < self->cpis * self->channels * self->cube->rows.length; line++) {
        const SurveyCell *cell = row_of(self, 0, line);
        Histogram *histogram = &histograms[line % self->bands];
        for (const SurveyCell *end = cell + self->cube->columns.length; cell < end; cell++)
            if (cell->level != NO_LEVEL)
                histogram_count(histogram, of_contrast ? cell->contrast : cell->level);
    }
    return histograms_group(histograms, self->bands, 2 * (self->cfar->main_lobe[0] + 1), pool, groups, error);
}

// Cutting targets out

// A spike of clutter that is wide in Doppler lifts its whole column, and a target lifts only a few rows of it.
static void contrast_column(const Survey *self, size_t map, size_t column, int usual_level) {
    short strengths[MOST_CONTRAST_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < self->bands; row += divide_up(self->bands, MOST_CONTRAST_ROWS))
        if (row_of(self, map, row)[column].level != NO_LEVEL)
            strengths[count++] = row_of(self, map, row)[column].strength;
    int median = count < LEAST_CONTRAST_ROWS ? INT16_MIN : gsl_stats_short_select(strengths, 1, count, count / 2);
    for (size_t row = 0; row < self->cube->rows.length; row++) {
        SurveyCell *cell = &row_of(self, map, row)[column];
        int16_t across = clamp_level((float)(usual_level + cell->strength - median));
        cell->contrast = (int16_t)(across < cell->level ? across : cell->level);
    }
}

static void find_contrasts(const Survey *self) {
    Histogram all = {0};
    size_t maps = self->cpis * self->channels, columns = self->cube->columns.length;
    for (const SurveyCell *cell = self->cells; cell < row_of(self, maps, 0); cell++)
        if (cell->level != NO_LEVEL)
            histogram_count(&all, cell->level);
    int usual_level = (int)histogram_level(&all, 0.5);
#pragma omp parallel for
    for (size_t i = 0; i < maps * columns; i++)
        contrast_column(self, i / columns, i % columns, usual_level);
}

// Columns near the ends have scales of their own, so the rest set the row's, if there are enough of them.
static void cut_ends(const Survey *self) {
    size_t columns = self->cube->columns.length, inner = 0;
    for (size_t c = 0; c < columns; c++)
        inner += self->cfar->factors[c] == 1;
    for (size_t c = 0; c < columns && 4 * inner >= columns; c++)
        if (self->cfar->factors[c] != 1)
            for (size_t line = 0; line < self->cpis * self->channels * self->cube->rows.length; line++)
                row_of(self, 0, line)[c].level = NO_LEVEL;
}

// Cells to each side.
typedef struct {
    size_t rows, columns;
} Reach;

static Reach main_lobe(const Survey *self) {
    const Cube *cube = self->cube;
    size_t rows = cube->rows.kind == AXIS_DOPPLER ? divide_up(2 * cube->rows.length, cube->cpi_pulses) : 2;
    return (Reach){rows, max_size((size_t)self->cfar->rule.guard, (size_t)self->cfar->main_lobe[0]) + 1};
}

static void cut(const Survey *self, size_t map, size_t row, size_t column, Reach reach) {
    size_t rows = self->cube->rows.length, end = min_size(column + reach.columns + 1, self->cube->columns.length);
    for (size_t r = 0; r < min_size(2 * reach.rows + 1, rows); r++) {
        SurveyCell *cells = row_of(self, map, wrap_index((long)(row + r) - (long)reach.rows, rows));
        for (size_t c = column - min_size(column, reach.columns); c < end; c++)
            cells[c].level = NO_LEVEL;
    }
}

// A weak target shows by coming back to its cell. Many such cells in a row are no targets, but the texture of land.
static void cut_steady_in_row(const Survey *self, size_t channel, size_t row, double level, unsigned least_hits,
                              unsigned *hits) {
    size_t columns = self->cube->columns.length, runs = 0;
    memset(hits, 0, columns * sizeof *hits);
    for (size_t cpi = 0; cpi < self->cpis; cpi++) {
        const SurveyCell *cells = row_of(self, cpi * self->channels + channel, row);
        for (size_t c = 0; c < columns; c++)
            hits[c] += cells[c].contrast > level;
    }
    for (size_t c = 0; c < columns; c++)
        runs += hits[c] >= least_hits && (c == 0 || hits[c - 1] < least_hits);
    if (runs > max_size(LEAST_STEADY_TARGETS, columns / COLUMNS_PER_STEADY_TARGET))
        return;
    for (size_t c = 0; c < columns; c++)
        for (size_t cpi = 0; cpi < self->cpis && hits[c] >= least_hits; cpi++)
            cut(self, cpi * self->channels + channel, row, c, main_lobe(self));
}

static Status cut_steady_targets(const Survey *self, Error *error) {
    SCOPED Pool scratch = {0};
    Groups groups;
    unsigned *hits, least_hits = 1;
    while (gsl_cdf_binomial_Q(least_hits - 1, BULK_SHARE, (unsigned)self->cpis) > CHANCE_OF_STEADY)
        least_hits++;
    TRY(group_bands(self, true, &scratch, &groups, error));
    TRY(NEW(hits, self->cube->columns.length, &scratch, error));
    for (size_t row = 0; row < self->cube->rows.length; row++) {
        const Histogram *group = &groups.items[groups.group_of[row % self->bands]];
        for (size_t channel = 0; channel < self->channels && group->total; channel++)
            cut_steady_in_row(self, channel, row, histogram_level(group, BULK_SHARE), least_hits, hits);
    }
    return OK;
}

// With its sidelobes, which lie along its row and its column, and all around it if it is very strong.
static void cut_target(const Survey *self, size_t map, size_t row, size_t column) {
    Reach lobe = main_lobe(self);
    size_t all_rows = self->cube->rows.kind == AXIS_AZIMUTH ? lobe.rows : self->cube->rows.length;
    size_t pulse = max_size(self->cube->noise.range_lags, lobe.columns);
    int power_db = row_of(self, map, row)[column].strength / LEVELS_PER_DB;
    cut(self, map, row, column, (Reach){all_rows, lobe.columns});
    if (power_db > SIDELOBE_DB)
        cut(self, map, row, column, (Reach){power_db > 2 * SIDELOBE_DB ? all_rows : lobe.rows, pulse});
}

static bool is_flank(const Survey *self, size_t line, size_t column, double ceiling) {
    size_t rows = self->cube->rows.length, map = line / rows, last = self->cube->columns.length - 1;
    const SurveyCell *cells = row_of(self, 0, line);
    const SurveyCell beside[] = {cells[column - (column > 0)], cells[column + (column < last)],
                                 row_of(self, map, (line + 1) % rows)[column],
                                 row_of(self, map, (line + rows - 1) % rows)[column]};
    for (size_t b = 0; b < COUNT(beside); b++)
        if (beside[b].contrast > ceiling && beside[b].strength > cells[column].strength)
            return true;
    return false;
}

// A peak is a target if the bulk of its rows' contrasts does not lead up to it.
static Status cut_outstanding_targets(const Survey *self, Error *error) {
    SCOPED Pool scratch = {0};
    size_t rows = self->cube->rows.length, columns = self->cube->columns.length;
    Groups groups;
    double *ceilings;
    TRY(group_bands(self, true, &scratch, &groups, error));
    TRY(NEW(ceilings, groups.count, &scratch, error));
    for (size_t g = 0; g < groups.count; g++) {
        Tail tail;
        ceilings[g] = INFINITY;
        if (groups.items[g].total < LEAST_GROUP_CELLS)
            continue;
        double rarity = fmax(fmin(self->cfar->pfa / 30, 1e-5), 0.1 / groups.items[g].total);
        TRY(tail_fit(&groups.items[g], BULK_SHARE, BULK_END_SHARE, &tail, error));
        ceilings[g] = fmin(level_of_ratio(tail_ratio(&tail, rarity)), LEVELS - 2);
    }
    for (size_t line = 0; line < self->cpis * self->channels * rows; line++) {
        const SurveyCell *cells = row_of(self, 0, line);
        double ceiling = ceilings[groups.group_of[line % self->bands]];
        for (size_t c = 0; c < columns; c++)
            if (cells[c].contrast > ceiling && !is_flank(self, line, c, ceiling))
                cut_target(self, line / rows, line % rows, c);
    }
    return OK;
}

// The scales

static bool is_gaussian(const Survey *self, const Histogram *levels) {
    double share = histogram_share(levels, level_of_ratio(self->cfar->reference_scale));
    double scatter = sqrt((self->cfar->main_lobe[0] + 1) / (CFAR_REFERENCE_PFA * levels->total));
    return fabs(share / CFAR_REFERENCE_PFA - 1) < GAUSSIAN_TOLERANCE + 3 * scatter;
}

// The fit starts as near to pfa as leaves it enough cells.
static Status scale_of_tail(const Histogram *levels, double pfa, double *scale, Error *error) {
    Tail tail;
    double share = fmin(fmax(30 * pfa, FITTED_CELLS / (double)levels->total), fmax(0.1, sqrt(pfa)));
    TRY(tail_fit(levels, share, share / 1000, &tail, error));
    *scale = tail_ratio(&tail, pfa);
    return OK;
}

Status survey_finish(Survey *self, Pool *pool, MeasuredScales *measured, Error *error) {
    SCOPED Pool scratch = {0};
    Groups groups;
    double *scales;
    gsl_set_error_handler_off(); // which would abort on a harmless underflow
    find_contrasts(self);
    cut_ends(self);
    TRY(cut_steady_targets(self, error));
    TRY(cut_outstanding_targets(self, error));
    TRY(group_bands(self, false, &scratch, &groups, error));
    TRY(NEW(scales, groups.count, &scratch, error));
    size_t cells = 0, fitted_cells = 0, fitted_bands = 0;
    for (size_t g = 0; g < groups.count; g++) {
        const Histogram *levels = &groups.items[g];
        cells += levels->total;
        if (levels->total >= LEAST_GROUP_CELLS && !is_gaussian(self, levels))
            TRY(scale_of_tail(levels, self->cfar->pfa, &scales[g], error));
    }
    // Where nobody asked for the measuring, the stage's warning that there are too few will do.
    if (cells < LEAST_CELLS && !self->cube->noise.unknown_after && !self->cfar->follows_stand_in)
        return FAIL(error, "the recording has %zu cells of background, and it takes %d to measure their tail", cells,
                    LEAST_CELLS);
    TRY(NEW(measured->scales, self->bands, pool, error));
    for (size_t band = 0; band < self->bands; band++) {
        size_t group = groups.group_of[band];
        measured->scales[band] = scales[group];
        fitted_cells += scales[group] > 0 ? groups.items[group].total : 0;
        fitted_bands += scales[group] > 0;
    }
    measured->cells = fitted_bands ? fitted_cells / fitted_bands : max_size(cells, 1);
    return OK;
}
