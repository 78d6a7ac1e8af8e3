#include "analysis/compare_tables.h"

#include "pipeline/base/numeric.h"
#include "pipeline/engine/overflow.h"
#include "stages/plots/plot_table.h"

#include <string.h>

// How far two accounts of one CPI may differ, as where one was recorded in float32.
#define PRF_TOLERANCE 1e-6
#define TIME_TOLERANCE_PRIS 1e-3
#define AZIMUTH_TOLERANCE_DEG 1e-4

// A value of the tested file's chain, and its namesake in the reference's, in the plans of their first modes.
typedef struct {
    const Value *value[VERSIONS];
    Numbering channels; // that both files store, if it is a cube
} Pair;

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_last_table(const Result *result, const Value *value) {
    return value->table && result_last_table(result, value->table) == value;
}

// The last table of a type is known by that type, and any other value by its stage's name.
static const Value *namesake(const Result *own, const Value *value, const Result *result) {
    for (const Value *other = result->plan->values; other < result->plan->values + result->plan->value_count; other++) {
        bool last = is_last_table(own, value);
        bool same = other->table == value->table && last == is_last_table(result, other) &&
                    (last || (same_text(other->name, value->name) && same_text(other->part, value->part)));
        if (same && result_has(result, other))
            return other;
    }
    return NULL;
}

static Status append_name(const char **list, const char *opening, const Value *value, Pool *pool, Error *error) {
    const char *name;
    TRY(value_name(value, pool, &name, error));
    return pool_printf(pool, list, error, "%s%s%s", *list ? *list : opening, *list ? ", " : "", name);
}

// To a thousandth of a cell at either end.
static bool same_axis(const Axis *a, const Axis *b) {
    double allowed = 1e-3 * fabs(b->step), end = (double)b->length;
    return a->length == b->length && fabs(a->origin - b->origin) <= allowed &&
           fabs(axis_position(a, end) - axis_position(b, end)) <= allowed;
}

// The files may number their modes differently, so each CPI is looked up in both.
static bool same_shapes(const Result *const results[VERSIONS], const Value *tested, const Value *reference,
                        Numbering cpis) {
    for (size_t c = 0; c < cpis.count; c++) {
        Cube a = result_cube(results[TESTED], tested, numbering_number(cpis, c));
        Cube b = result_cube(results[REFERENCE], reference, numbering_number(cpis, c));
        if (a.element != b.element || !same_axis(&a.rows, &b.rows) || !same_axis(&a.columns, &b.columns))
            return false;
    }
    return true;
}

// The plots of release 0.1.0 have another range and SNR, and include sidelobes.
static bool plots_comparable(const Result *const results[VERSIONS]) {
    return same_text(results[0]->version, "0.1.0") == same_text(results[1]->version, "0.1.0");
}

static Status pair_values(const Result *const results[VERSIONS], const Overlap *overlap, Pair *pairs, Pool *pool,
                          Comparison *comparison, Error *error) {
    for (int v = 0; v < VERSIONS; v++) {
        const Plan *plan = results[v]->plan;
        for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
            if (!result_has(results[v], value) || (table_is(value->table, &plot_table) && !plots_comparable(results)))
                continue;
            const Value *other = namesake(results[v], value, results[1 - v]);
            Numbering channels = {0};
            if (other)
                TRY(numbering_common(results[v]->stored_channels[value->index],
                                     results[1 - v]->stored_channels[other->index], pool, &channels, error));
            bool maps_in_common = overlap->tapped_cpis.count && channels.count;
            if (!other || (!value->table && !maps_in_common && v == TESTED)) {
                TRY(append_name(&comparison->note, "not compared, since no map of it is in both files: ", value, pool,
                                error));
            } else if (v == TESTED && !(same_shapes(results, value, other, overlap->cpis) &&
                                        same_shapes(results, value, other, overlap->tapped_cpis))) {
                TRY(append_name(&comparison->objection, "the shapes or axes differ: ", value, pool, error));
            } else if (v == TESTED && (value->table || maps_in_common)) {
                Check *check = &comparison->checks[comparison->check_count];
                pairs[comparison->check_count++] = (Pair){{value, other}, channels};
                check->value = value;
                TRY(value_name(value, pool, &check->name, error));
            }
        }
    }
    return OK;
}

static Status judge_cpi(const Result *const results[VERSIONS], const Pair *pairs, int cpi, Comparison *comparison,
                        Error *error) {
    const Result *modes[] = {result_of_cpi(results[TESTED], cpi), result_of_cpi(results[REFERENCE], cpi)};
    double rms[MAX_VALUES] = {0};
    for (size_t c = 0; c < comparison->check_count; c++) {
        SCOPED Pool scratch = {0};
        const Value *value = &modes[TESTED]->plan->values[pairs[c].value[TESTED]->index];
        Numbering channels = pairs[c].channels;
        size_t map_bytes = cube_map_cells(&value->cube) * element_size(value->cube.element);
        char *data[VERSIONS];
        if (value->table)
            continue;
        for (int v = 0; v < VERSIONS; v++) {
            TRY(NEW(data[v], channels.count * map_bytes, &scratch, error));
            for (size_t i = 0; i < channels.count; i++)
                TRY(result_map(modes[v], &modes[v]->plan->values[pairs[c].value[v]->index], cpi,
                               numbering_number(channels, i), data[v] + i * map_bytes, error));
        }
        rms[value->index] = cube_rms(&value->cube, data[REFERENCE], channels.count);
        difference_add_cube(&comparison->checks[c].accumulated, value, (const void *[]){data[0], data[1]},
                            error_floor(value, modes[TESTED]->plan->stages, rms), cpi, channels,
                            comparison->tolerances.rms);
    }
    return OK;
}

static Status find_overlap(const Result *const results[VERSIONS], Pool *pool, Overlap *overlap, Error *error) {
    TRY(numbering_common(results[0]->processed_cpis, results[1]->processed_cpis, pool, &overlap->cpis, error));
    TRY(numbering_common(results[0]->tapped_cpis, results[1]->tapped_cpis, pool, &overlap->tapped_cpis, error));
    return numbering_common(results[0]->processed_channels, results[1]->processed_channels, pool, &overlap->channels,
                            error);
}

static Status note_overlap(const Result *const results[VERSIONS], const Overlap *overlap, Pool *pool,
                           Comparison *comparison, Error *error) {
    if (!overlap->cpis.count || !overlap->channels.count)
        return FAIL(error, "%s and %s have no %s in common", results[0]->path, results[1]->path,
                    overlap->cpis.count ? "channel" : "CPI");
    size_t cpis = max_size(results[0]->processed_cpis.count, results[1]->processed_cpis.count);
    size_t channels = max_size(results[0]->processed_channels.count, results[1]->processed_channels.count);
    if (overlap->cpis.count == cpis && overlap->channels.count == channels)
        return OK;
    return pool_printf(pool, &comparison->note, error,
                       "only %zu of %zu CPIs and %zu of %zu channels are in both files%s%s", overlap->cpis.count, cpis,
                       overlap->channels.count, channels, comparison->note ? "; " : "",
                       comparison->note ? comparison->note : "");
}

// What only one of the files knows is no difference.
static bool timing_differs(const Result *const results[VERSIONS], int number, Error *words) {
    Cpi a = result_cpi(results[TESTED], number), b = result_cpi(results[REFERENCE], number);
    const struct {
        const char *name, *unit;
        double tested, reference;
        bool differs;
    } * item, items[] = {
                  {"PRF", "Hz", a.prf_hz, b.prf_hz, fabs(a.prf_hz - b.prf_hz) > PRF_TOLERANCE * b.prf_hz},
                  {"time", "s", a.time_s, b.time_s, fabs(a.time_s - b.time_s) > TIME_TOLERANCE_PRIS / b.prf_hz},
                  {"azimuth", "deg", a.azimuth_deg, b.azimuth_deg,
                   fabs(fold(a.azimuth_deg - b.azimuth_deg, 360)) > AZIMUTH_TOLERANCE_DEG},
              };
    for (item = items; item < items + COUNT(items); item++) {
        if (!item->differs)
            continue;
        error_set(words, "the %s of CPI %d is %.15g %s in %s, but %.15g %s in %s", item->name, number, item->tested,
                  item->unit, results[TESTED]->path, item->reference, item->unit, results[REFERENCE]->path);
        return true;
    }
    return false;
}

// A chain that starts from a table has no pulses to time.
static Status judge_timing(const Result *const results[VERSIONS], Numbering cpis, Pool *pool, Comparison *comparison,
                           Error *error) {
    const char *earlier = comparison->objection;
    Error words;
    if (results[TESTED]->plan->values[0].table || results[REFERENCE]->plan->values[0].table)
        return OK;
    for (size_t c = 0; c < cpis.count; c++)
        if (timing_differs(results, numbering_number(cpis, c), &words))
            return pool_printf(pool, &comparison->objection, error, "%s%s%s", earlier ? earlier : "",
                               earlier ? "; " : "", words.message);
    return OK;
}

// A CPI that overflowed has no rows to compare. If it did so in only one file, the files differ.
static Status judge_overflows(const Result *const results[VERSIONS], Pool *pool, Comparison *comparison, Error *error) {
    for (int v = 0; v < VERSIONS; v++) {
        const Overflow *overflows = results[v]->overflows.rows;
        size_t index;
        for (size_t o = 0; o < results[v]->overflows.count && !comparison->objection; o++)
            if (numbering_find(results[1 - v]->processed_cpis, overflows[o].cpi, &index))
                TRY(pool_printf(pool, &comparison->objection, error, "CPI %d has too many detections, in %s only",
                                overflows[o].cpi, results[v]->path));
    }
    return OK;
}

static Status judge_tables(const Result *const results[VERSIONS], const Pair *pairs, const Overlap *overlap,
                           Comparison *comparison, Error *error) {
    SCOPED Pool scratch = {0};
    Tables all = {0};
    TableTolerance tolerance = {comparison->tolerances.borderline, comparison->tolerances.rms};
    for (const Pair *pair = pairs; pair < pairs + comparison->check_count; pair++)
        for (int v = 0; v < VERSIONS && pair->value[v]->table; v++)
            TRY(result_table(results[v], pair->value[v], &scratch, &all.of[pair->value[TESTED]->index][v], error));
    for (size_t c = 0; c < comparison->check_count; c++) {
        const Stage *stages[] = {pairs[c].value[TESTED]->producer, pairs[c].value[REFERENCE]->producer};
        if (pairs[c].value[TESTED]->table)
            TRY(judge_whole_table(comparison, &comparison->checks[c], &all, *overlap, tolerance, error));
        if (stages[0] && stages[1] && same_text(stages[0]->design, stages[1]->design))
            excuse_ordered(comparison, &comparison->checks[c]);
    }
    return OK;
}

Status compare_results(const Result *const results[VERSIONS], Tolerances tolerances, Pool *pool, Comparison *comparison,
                       Error *error) {
    Pair *pairs;
    Overlap overlap;
    *comparison =
        (Comparison){{results[TESTED]->path, results[REFERENCE]->path}, tolerances, .listed = results[TESTED]->listed};
    for (size_t m = 0; m < results[TESTED]->shapes.count; m++)
        comparison->plans[m] = results[TESTED]->modes[m].plan;
    TRY(NEW(comparison->checks, MAX_VALUES, pool, error));
    TRY(NEW(pairs, MAX_VALUES, pool, error));
    TRY(find_overlap(results, pool, &overlap, error));
    TRY(pair_values(results, &overlap, pairs, pool, comparison, error));
    if (!plots_comparable(results) && plan_newest_table(results[TESTED]->plan, &plot_table))
        TRY(pool_printf(pool, &comparison->note, error,
                        "plots are not compared, since release 0.1.0 measured them otherwise%s%s",
                        comparison->note ? "; " : "", comparison->note ? comparison->note : ""));
    if (!comparison->check_count && !comparison->objection)
        return FAIL(error, "%s and %s have no stage or table in common", results[0]->path, results[1]->path);
    TRY(note_overlap(results, &overlap, pool, comparison, error));
    TRY(judge_timing(results, overlap.cpis, pool, comparison, error));
    TRY(judge_overflows(results, pool, comparison, error));
    comparison->cpis = overlap.cpis.count;
    for (size_t c = 0; c < overlap.tapped_cpis.count; c++)
        TRY(judge_cpi(results, pairs, numbering_number(overlap.tapped_cpis, c), comparison, error));
    return judge_tables(results, pairs, &overlap, comparison, error);
}
