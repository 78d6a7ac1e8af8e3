#include "stages/cfar/calibration.h"

#include "pipeline/cache.h"
#include "pipeline/noise.h"

#include <stdlib.h>
#include <string.h>

// Change this whenever a scale would come out differently, so that no cached one is used.
#define METHOD_VERSION "cfar scale 1"
#define NEGLIGIBLE_CORRELATION 1e-6
// Beyond these sizes, eigendecomposition would take most of a second.
enum { MOST_EXACT_CELLS = 256, LONGEST_CALIBRATED_TRAIN = 96 };

double complex window_covariance(const WindowNoise *window, size_t a, size_t b) {
    size_t width = window->columns.size;
    return window->rows.items[a / width * window->rows.size + b / width] *
           window->columns.items[a % width * width + b % width];
}

// Along range alone, the grid leaves out the guard cells.
static size_t grid_column(const CfarRule *rule, int offset) {
    int skipped = cfar_spans_doppler(rule) ? 0 : rule->guard;
    return (size_t)(rule->guard + rule->train - skipped + offset - (offset > 0 ? skipped : offset < 0 ? -skipped : 0));
}

Status window_noise(const Cfar *cfar, const Noise *noise, Covariance rows, Pool *pool, WindowNoise *window,
                    Error *error) {
    const CfarRule *rule = &cfar->rule;
    size_t width = 2 * grid_column(rule, 0) + 1;
    int *column_offsets;
    *window = (WindowNoise){cfar, rows, {width}};
    TRY(NEW(column_offsets, width, pool, error));
    TRY(NEW(window->places, (size_t)rule->cells, pool, error));
    TRY(NEW(window->columns.items, width * width, pool, error));
    for (int slot = 0; slot < rule->cells; slot++) {
        CfarOffset offset = cfar->offsets[slot];
        column_offsets[grid_column(rule, offset.columns)] = offset.columns;
        window->places[slot] = (size_t)((int)rows.size / 2 + offset.rows) * width + grid_column(rule, offset.columns);
    }
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j < width; j++)
            window->columns.items[i * width + j] =
                noise_range_correlation(noise, column_offsets[i] - column_offsets[j]);
    return OK;
}

static bool is_white(Covariance covariance) {
    for (size_t i = 0; i < covariance.size * covariance.size; i++)
        if (cabs(covariance.items[i] - (i % (covariance.size + 1) == 0)) > NEGLIGIBLE_CORRELATION)
            return false;
    return true;
}

static CacheKey window_key(const WindowNoise *window) {
    const Cfar *cfar = window->cfar;
    double settings[] = {cfar->rule.method, cfar->rule.rank, (double)cfar->looks, cfar->pfa};
    CacheKey key = cache_key((CacheKey){0}, METHOD_VERSION, sizeof METHOD_VERSION);
    key = cache_key(key, settings, sizeof settings);
    key = cache_key(key, window->places, (size_t)cfar->rule.cells * sizeof *window->places);
    key = cache_key(key, window->rows.items, window->rows.size * window->rows.size * sizeof(double complex));
    return cache_key(key, window->columns.items, window->columns.size * window->columns.size * sizeof(double complex));
}

static Status calibrate_window(const Cfar *cfar, const Noise *noise, Covariance rows, double *scale, Error *error) {
    SCOPED Pool scratch = {0};
    WindowNoise window;
    size_t size;
    TRY(window_noise(cfar, noise, rows, &scratch, &window, error));
    if (is_white(window.rows) && is_white(window.columns)) {
        *scale = cfar_textbook_scale(cfar);
        return OK;
    }
    const void *cached = cache_load(window_key(&window), &scratch, &size);
    if (cached && size == sizeof *scale) {
        memcpy(scale, cached, size);
        return OK;
    }
    bool exact = (cfar->rule.method == CFAR_CA || cfar->rule.method == CFAR_SO) && cfar->rule.cells <= MOST_EXACT_CELLS;
    TRY(exact ? exact_scale(&window, scale, error) : simulated_scale(&window, 1, scale, error));
    cache_store(window_key(&window), scale, sizeof *scale);
    return OK;
}

// What correlation adds to the logarithm of the scale falls as 1 / cells, so a long window follows from a shorter one.
Status calibrate(const Cfar *cfar, const Noise *noise, Covariance rows, double *scale, Error *error) {
    if (cfar_spans_doppler(&cfar->rule) || cfar->rule.train <= LONGEST_CALIBRATED_TRAIN)
        return calibrate_window(cfar, noise, rows, scale, error);
    SCOPED Pool scratch = {0};
    Cfar shorter = *cfar;
    double ratio = (double)LONGEST_CALIBRATED_TRAIN / cfar->rule.train;
    shorter.rule.train = LONGEST_CALIBRATED_TRAIN;
    shorter.rule.rank = (int)ceil(cfar->rule.rank * ratio);
    TRY(cfar_list_window(&shorter.rule, &scratch, &shorter.offsets, error));
    TRY(calibrate_window(&shorter, noise, rows, scale, error));
    *scale = cfar_textbook_scale(cfar) * pow(*scale / cfar_textbook_scale(&shorter), ratio);
    return OK;
}
