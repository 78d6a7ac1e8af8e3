#include "tests/unit/false_alarms.h"

#include "sim/random.h"
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <string.h>

const Plan *trial_plan(Trial trial) {
    return plan_for(
        &stage_registry, ELEMENT_INT16, (size_t[]){1, TRIAL_PULSES, TRIAL_SAMPLES},
        "{'radar': {'sample_rate_hz': 4e6, 'bandwidth_hz': %g, 'pulse_width_s': 32e-6}, 'stages': ["
        " {'type': 'pulse_compression', 'window': '%s'}, %s {'type': 'mtd', 'window': '%s', 'fft_size': %d},"
        " {'type': 'square_law'}, {'type': 'cfar', 'method': '%s', %s, 'pfa': %g, 'calibration': '%s'}]}",
        4e6 / trial.oversampling, trial.window, trial.mti ? "{'type': 'mti'}," : "", trial.window,
        (trial.padded ? 2 : 1) * TRIAL_PULSES, trial.method,
        trial.planar ? "'guard': [2, 1], 'train': [6, 2]" : "'guard': 2, 'train': 16", trial.pfa,
        trial.textbook ? "textbook" : "correlated");
}

const Stage *trial_detector(const Plan *plan) {
    return &plan->stages[plan->stage_count - 1];
}

const void *trial_noise(size_t samples) {
    int16_t *parts = allocate(2 * samples, sizeof *parts);
#pragma omp parallel for
    for (size_t n = 0; n < samples; n++) {
        RandomBlock block = philox((RandomBlock){{(uint32_t)n, (uint32_t)(n >> 32)}}, 11);
        double complex z = 4000 * gaussian(block.word[0], block.word[1]);
        parts[2 * n] = (int16_t)lround(creal(z));
        parts[2 * n + 1] = (int16_t)lround(cimag(z));
    }
    return parts;
}

Tally trial_run(Trial trial, const void *noise, size_t cpis) {
    SCOPED Pool scratch = {0};
    const Plan *plan = trial_plan(trial);
    const Value *detections = trial_detector(plan)->out[0];
    size_t first = detections->detector.reach, end = detections->cube.whole_columns - first,
           bytes = value_bytes(plan->values, 1);
    Tally tally = {detections->cube.rows.length, (double)(cpis * detections->cube.rows.length * (end - first))};
    Runner runner;
    MUST(runner_create(plan, (Request){0, plan->stage_count, value_bit(detections), SIDE_DEVICE, .cpis = cpis}, device,
                       &scratch, &runner, &error));
    for (size_t done = 0; done < cpis; done += runner.batch.cpis) {
        size_t count = min_size(runner.schedule->batch_cpis, cpis - done);
        char *input = executor_input(runner.executor, plan->values);
#pragma omp parallel for
        for (size_t cpi = 0; cpi < count; cpi++)
            memcpy(input + cpi * bytes, (const char *)noise + (done + cpi) * bytes, bytes);
        MUST(executor_submit(runner.executor, count, &error));
        MUST(executor_collect(runner.executor, &runner.batch, &error));
        Rows rows = table_rows(runner.batch.data[detections->index]);
        for (const Detection *alarm = rows.rows; rows.count-- > 0; alarm++) {
            bool counts = (size_t)alarm->cell.range_bin >= first && (size_t)alarm->cell.range_bin < end;
            tally.alarms += counts;
            tally.row_alarms[alarm->cell.doppler_bin - detections->cube.rows.first_bin] += counts;
        }
    }
    return tally;
}
