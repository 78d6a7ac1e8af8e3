#include "stages/cfar/alarm.h"

#include "stages/cfar/calibration.h"

// These two are most of a calibration's time. Without branches on the data, they are faster than a library's.

static void sort_few(float *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0; j--) {
            float a = values[j - 1], b = values[j];
            values[j - 1] = a < b ? a : b;
            values[j] = a > b ? a : b;
        }
    }
}

// The value that would be at `place` after sorting, by quickselect.
static float select_value(float *values, size_t count, size_t place) {
    for (size_t low = 0, high = count - 1;;) {
        float pivot = values[place];
        size_t split = low;
        values[place] = values[high];
        for (size_t i = low; i < high; i++) {
            float value = values[i];
            values[i] = values[split];
            values[split] = value;
            split += value < pivot;
        }
        values[high] = values[split];
        values[split] = pivot;
        if (split == place)
            return pivot;
        low = split < place ? split + 1 : low;
        high = split > place ? split - 1 : high;
    }
}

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
        float discriminant = p->cross * p->cross - p->square * (p->constant - level), root = sqrtf(discriminant);
        if (!(discriminant > 0 && root > p->cross))
            continue;
        ends[intervals++] = (root - p->cross) / p->square;
        if (p->constant > level) { // x0's own leakage is over the level, so a large x0 gives no alarm
            float start = late_starts[late++] = (-root - p->cross) / p->square;
            last_start = start > last_start ? start : last_start;
        }
    }
    if (intervals < needed)
        return 0;

    // Most intervals start at 0. Up to the last that does not, sweep over the few starts and ends.
    for (size_t i = 0; i < intervals && late; i++)
        if (ends[i] < last_start)
            early_ends[early++] = ends[i];
    sort_few(late_starts, late);
    sort_few(early_ends, early);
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
        probability += probability_between(since, select_value(ends, intervals, intervals - needed), looks);
    return probability;
}
