#include "stages/cfar/alarm.h"

#include "stages/cfar/numerics.h"

// Batcher's odd-even merge sort. Its comparisons do not depend on the data, so it sorts every lane at once.
WIDE_VECTORS static void sort_lanes(Lanes *values, size_t count) {
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t gap = run; gap > 0; gap /= 2) {
            for (size_t first = gap < run ? gap : 0; first + gap < count; first += 2 * gap) {
                if ((first ^ (first + gap)) >= 2 * run) // in different merges
                    continue;
                for (size_t i = first, end = min_size(first + gap, count - gap); i < end; i++) {
                    LaneMask a = (LaneMask)values[i], b = (LaneMask)values[i + gap];
                    LaneMask exchange = (a ^ b) & (values[i] > values[i + gap]);
                    values[i] = (Lanes)(a ^ exchange);
                    values[i + gap] = (Lanes)(b ^ exchange);
                }
            }
        }
    }
}

// An interval starts at 0, unless x0's own leakage is over the level, so that a large x0 gives no alarm. Only such
// starts are listed, and their number is returned. An empty interval starts and ends at 0.
WIDE_VECTORS static size_t find_intervals(const Parabola *parabolas, size_t count, float level, Lanes *starts,
                                          Lanes *ends) {
    const Lanes zero = {0};
    size_t late = 0;
    for (size_t i = 0; i < count; i++) {
        const Parabola *p = &parabolas[i];
        Lanes discriminant = p->cross * p->cross - p->square * (p->constant - level), root, inverse = 1 / p->square;
        discriminant = LANES_WHERE(discriminant > 0, discriminant, zero);
        for (int lane = 0; lane < SIMD_LANES; lane++)
            root[lane] = sqrtf(discriminant[lane]);
        LaneMask exists = (root > 0) & (root > p->cross), is_late = exists & (p->constant > level);
        ends[i] = LANES_WHERE(exists, (root - p->cross) * inverse, zero);
        starts[late] = LANES_WHERE(is_late, (-root - p->cross) * inverse, zero);
        late += lanes_any(&is_late);
    }
    return late;
}

static double probability_below(float r, size_t looks) {
    return r > 0 ? gamma_tail(looks, 1 / ((double)r * r)) : 0;
}

// With starts and ends each sorted, `needed` intervals overlap from start j + needed - 1 to end j, for any j.
void alarm_probabilities(const AlarmRule *rule, const Parabola *parabolas, double scale,
                         double probabilities[SIMD_LANES]) {
    Lanes *starts = rule->scratch, *ends = starts + rule->count;
    size_t late = find_intervals(parabolas, rule->count, (float)(1 / scale), starts, ends), early = rule->count - late;
    size_t first = early > rule->needed ? early - rule->needed : 0; // the last j that starts at 0 covers those before
    sort_lanes(starts, late);
    sort_lanes(ends, rule->count);
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        double probability = 0;
        float from = 0, to = 0;
        for (size_t j = first; j + rule->needed <= rule->count; j++) {
            float start = j + rule->needed > early ? starts[j + rule->needed - 1 - early][lane] : 0;
            if (start >= ends[j][lane])
                continue;
            if (start > to) {
                probability += probability_below(to, rule->looks) - probability_below(from, rule->looks);
                from = start;
            }
            to = ends[j][lane];
        }
        probabilities[lane] = probability + probability_below(to, rule->looks) - probability_below(from, rule->looks);
    }
}
