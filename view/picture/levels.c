#include "view/picture/levels.h"

#include "pipeline/base/numeric.h"

enum { LEAST_SPAN_DB = 20, MOST_SPAN_DB = 120 };

static Status read_cells(const Result *result, const Value *value, int cpi, int channel, Pool *pool, char **data,
                         Error *error) {
    TRY(NEW(*data, cube_map_cells(&value->cube) * element_size(value->cube.element), pool, error));
    return result_map(result, value, cpi, channel, *data, error);
}

static Status create(const Cube *cube, Pool *pool, Levels *levels, Error *error) {
    *levels = (Levels){cube->rows.length, cube->columns.length};
    return NEW(levels->db, cube_map_cells(cube), pool, error);
}

Status levels_read(const Result *result, const Value *value, int cpi, int channel, Pool *pool, Levels *levels,
                   Error *error) {
    SCOPED Pool scratch = {0};
    char *data;
    TRY(read_cells(result, value, cpi, channel, &scratch, &data, error));
    TRY(create(&value->cube, pool, levels, error));
    for (size_t cell = 0; cell < levels->rows * levels->columns; cell++)
        levels->db[cell] = (float)decibels(cube_power(&value->cube, data, cell));
    return OK;
}

// Ignored cells have an infinite threshold on both sides, and that is no difference.
static double gap(float a, float b) {
    return a == b ? 0 : fabs((double)a - b);
}

static double difference_power(Element element, const float *a, const float *b, size_t cell) {
    if (element == ELEMENT_FLOAT32)
        return gap(a[cell], b[cell]);
    double i = gap(a[2 * cell], b[2 * cell]), q = gap(a[2 * cell + 1], b[2 * cell + 1]);
    return i * i + q * q;
}

Status levels_read_difference(const Result *const results[2], const Value *const values[2], int cpi, int channel,
                              Pool *pool, Levels *levels, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &values[0]->cube;
    char *data[2];
    for (int side = 0; side < 2; side++)
        TRY(read_cells(results[side], values[side], cpi, channel, &scratch, &data[side], error));
    TRY(create(cube, pool, levels, error));
    for (size_t cell = 0; cell < levels->rows * levels->columns; cell++)
        levels->db[cell] = (float)decibels(difference_power(cube->element, (void *)data[0], (void *)data[1], cell));
    return OK;
}

size_t levels_peak(const Levels *levels, Extent rows, Extent columns) {
    size_t peak = rows.first * levels->columns + columns.first;
    for (size_t row = rows.first; row < rows.end; row++) {
        for (size_t cell = row * levels->columns + columns.first; cell < row * levels->columns + columns.end; cell++) {
            if (isnan(levels->db[cell]))
                return cell;
            peak = levels->db[cell] > levels->db[peak] ? cell : peak;
        }
    }
    return peak;
}

double levels_top_db(const Levels *levels) {
    float top = -INFINITY;
    for (size_t cell = 0; cell < levels->rows * levels->columns; cell++)
        if (isfinite(levels->db[cell]) && levels->db[cell] > top)
            top = levels->db[cell];
    return top;
}

// How far the median of the finite levels is below the top, to the decibel.
static double median_depth_db(const Levels *levels, double top_db) {
    size_t counts[MOST_SPAN_DB + 1] = {0}, finite = 0, depth = 0;
    for (size_t cell = 0; cell < levels->rows * levels->columns; cell++) {
        if (isfinite(levels->db[cell])) {
            counts[(size_t)fmin(top_db - levels->db[cell], MOST_SPAN_DB)]++;
            finite++;
        }
    }
    for (size_t above = counts[0]; 2 * above < finite;)
        above += counts[++depth];
    return (double)depth;
}

Scale levels_scale(const Levels *levels, double dynamic_range_db, double margin_db) {
    double top_db = levels_top_db(levels);
    top_db = isfinite(top_db) ? top_db : 0;
    if (isnan(dynamic_range_db))
        dynamic_range_db = fmin(fmax(median_depth_db(levels, top_db) + margin_db, LEAST_SPAN_DB), MOST_SPAN_DB);
    return (Scale){top_db - dynamic_range_db, top_db};
}

Extent pixel_cells(Extent cells, size_t pixel, size_t pixels) {
    size_t count = extent_length(cells);
    if (count <= pixels) {
        size_t cell = cells.first + (2 * pixel + 1) * count / (2 * pixels);
        return (Extent){cell, cell + 1};
    }
    // A cell goes to the pixel that its centre is in.
    return (Extent){cells.first + (2 * pixel * count + pixels - 1) / (2 * pixels),
                    cells.first + (2 * (pixel + 1) * count + pixels - 1) / (2 * pixels)};
}

static Limits scaled_about(Limits asked, Limits usual, double factor) {
    Limits centred = limits_or(asked, usual);
    double middle = (centred.from + centred.to) / 2, half = factor * (usual.to - usual.from) / 2;
    return (Limits){middle - half, middle + half};
}

void limits_zoom(Limits asked_x, Limits asked_y, Limits *x, Limits *y) {
    double factor =
        fmax((asked_x.to - asked_x.from) / (x->to - x->from), (asked_y.to - asked_y.from) / (y->to - y->from));
    if (isnan(factor))
        return;
    *x = scaled_about(asked_x, *x, factor);
    *y = scaled_about(asked_y, *y, factor);
}
