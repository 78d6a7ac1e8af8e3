#include "analysis/leakage.h"

#include "analysis/runner.h"

enum { MOST_PULSES = 32 };

// Adds a pulse's power, summed over channels, to the profile. Returns its own peak.
static double add_pulse(const Cube *cube, const float *power, double *profile) {
    double peak = 0;
    for (size_t c = 0; c < cube->columns.length; c++) {
        double sum = 0;
        for (size_t channel = 0; channel < cube->channels; channel++)
            sum += power[channel * cube->columns.length + c];
        profile[c] += sum;
        peak = fmax(peak, sum);
    }
    return peak;
}

// By a parabola through the logarithms, as plots do.
static double refine(const double *profile, size_t length, size_t peak) {
    if (peak == 0 || peak + 1 == length)
        return (double)peak;
    double before = log(profile[peak - 1] / profile[peak]), after = log(profile[peak + 1] / profile[peak]);
    double offset = (before - after) / (2 * (before + after));
    return (double)peak + (isfinite(offset) ? offset : 0);
}

Status leakage_measure(const Plan *plan, Source *source, Leakage *leakage, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *power = plan_newest(plan, QUANTITY_POWER);
    size_t length = power->cube.columns.length, pulses = min_size(source->cpis.count, MOST_PULSES), peak = 0;
    double *profile, own_peaks = 0;
    Runner runner;
    Request request = {0, plan->stage_count, value_bit(power), .side = SIDE_HOST, .cpis = 1, .batch_cpis = 1};
    TRY(runner_create(plan, request, NULL, &scratch, &runner, error));
    TRY(NEW(profile, length, &scratch, error));
    for (size_t p = 0; p < pulses; p++) {
        TRY(runner_read(&runner, &plan->values[0], source, p, error));
        own_peaks += add_pulse(&power->cube, runner.batch.data[power->index], profile);
    }
    for (size_t c = 1; c < length; c++)
        peak = profile[c] > profile[peak] ? c : peak;
    double highest = profile[peak], range_m = axis_position(&power->cube.columns, refine(profile, length, peak));
    *leakage = (Leakage){axis_index(&plan->values[0].cube.columns, range_m), highest / (double)pulses,
                         .steadiness = highest / own_peaks, .pulses = pulses};
    leakage->prominence = highest / median(profile, length);
    return OK;
}
