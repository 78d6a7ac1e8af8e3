// The delivered false-alarm rate over that asked for, as the table in docs/detection.md. It needs a GPU and 5 GB.
// usage: pfa-matrix [PFA CELLS]
#include "tests/unit/false_alarms.h"
#include "tests/unit/support.h"

#include <stdlib.h>

enum { VARIATIONS = 8 }; // windows, MTI and zero padding, each on and off

static bool print_entry(Trial trial, const void *noise, size_t cpis) {
    double lowest = INFINITY, highest = 0;
    for (int variation = 0; variation < VARIATIONS; variation++) {
        trial.window = variation & 1 ? "hamming" : "none";
        trial.mti = variation & 2;
        trial.padded = variation & 4;
        Tally tally = trial_run(trial, noise, cpis);
        double ratio = tally.alarms / tally.cells / trial.pfa;
        fprintf(stderr, "%s %d-D, fs/B %d, window %s, MTI %d, padded %d: %.0f alarms in %.3g cells, %.3f\n",
                trial.method, 1 + trial.planar, trial.oversampling, trial.window, trial.mti, trial.padded, tally.alarms,
                tally.cells, ratio);
        lowest = fmin(lowest, ratio);
        highest = fmax(highest, ratio);
    }
    printf(" %.2f to %.2f |", lowest, highest);
    return lowest > 1 / 1.3 && highest < 1.3;
}

int main(int argc, char **argv) {
    double pfa = argc == 3 ? strtod(argv[1], NULL) : 1e-6, cells = argc == 3 ? strtod(argv[2], NULL) : 1e9;
    size_t cpis = (size_t)(1.03 * cells / TRIAL_PULSES / TRIAL_SAMPLES) + 1; // the ends of each row do not count
    DeviceInfo info;
    MUST(device_select(NULL, &pool, &info, &error));
    MUST(device_open(&info, &pool, &device, &error));
    const void *noise = trial_noise(cpis * TRIAL_PULSES * TRIAL_SAMPLES);
    bool passed = true;
    printf("pfa %g on %s\n\n| detector | fs = B | fs = 2B | fs = 4B |\n|---|---|---|---|\n", pfa, info.name);
    for (int row = 0; row < 8; row++) {
        Trial trial = {(const char *[]){"os", "ca", "go", "so"}[row % 4], row >= 4, .pfa = pfa};
        printf("| %s, %d-D |", trial.method, 1 + trial.planar);
        for (trial.oversampling = 1; trial.oversampling <= 4; trial.oversampling *= 2)
            passed &= print_entry(trial, noise, cpis);
        putchar('\n');
        fflush(stdout);
    }
    pool_release(&pool);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
