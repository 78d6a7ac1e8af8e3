#include "stages/cfar/alarm.h"

#include "stages/cfar/calibration.h"

#include <gsl/gsl_sort_float.h>
#include <gsl/gsl_statistics_float.h>

static double probability_between(float low_r, float high_r, size_t looks) {
    if (!(high_r > low_r))
        return 0;
    double beyond = gamma_tail(looks, 1 / ((double)high_r * high_r));
    return low_r > 0 ? beyond - gamma_tail(looks, 1 / ((double)low_r * low_r)) : beyond;
}

double alarm_probability(const Parabola *parabolas, size_t count, size_t needed, double scale, size_t looks,
                         float *scratch) {
    float *ends = scratch, *late_starts = ends + count, *early_ends = late_starts + count;
    float level = (float)(1 / scale), last_start = 0;
    size_t intervals = 0, late = 0, early = 0;
    for (const Parabola *p = parabolas; p < parabolas + count; p++) {
        float root = sqrtf(fmaxf(p->cross * p->cross - p->square * (p->constant - level), 0));
        if (root == 0 || root <= p->cross)
            continue;
        ends[intervals++] = (root - p->cross) / p->square;
        if (p->constant > level) // x0's own leakage is over the level, so a large x0 gives no alarm
            last_start = fmaxf(last_start, late_starts[late++] = (-root - p->cross) / p->square);
    }
    if (intervals < needed)
        return 0;

    // Most intervals start at 0. Up to the last that does not, sweep over the few starts and ends.
    for (size_t i = 0; i < intervals && late; i++)
        if (ends[i] < last_start)
            early_ends[early++] = ends[i];
    gsl_sort_float(late_starts, 1, late);
    gsl_sort_float(early_ends, 1, early);
    double probability = 0;
    float since = 0;
    size_t open = intervals - late;
    for (size_t start = 0, end = 0; start < late;) {
        if (end < early && early_ends[end] < late_starts[start]) {
            probability += open-- == needed ? probability_between(since, early_ends[end], looks) : 0;
            end++;
        } else {
            since = ++open == needed ? late_starts[start] : since;
            start++;
        }
    }
    // From there on they only end, and the alarm lasts until one fewer than needed is left.
    if (open >= needed)
        probability +=
            probability_between(since, gsl_stats_float_select(ends, 1, intervals, intervals - needed), looks);
    return probability;
}
