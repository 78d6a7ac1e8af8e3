// How much of a target in one beam can show in another. A beam's targets are those that it sees at over half its
// amplitude, in its main lobe or a grating lobe.
#include "stages/stap/stap.h"

enum { DIRECTIONS = 1024 };
#define OWN_SHARE 0.5
#define ADAPTED_SIDELOBE 0.5 // a null can raise the sidelobes near it this far

// The amplitude in each beam of a unit echo from `direction`.
static void find_gains(const Stap *self, const AntennaArray *array, Direction direction, double doppler_hz,
                       double *gains) {
    double complex echo[STAP_MAX_SIZE];
    for (size_t c = 0; c < array->count; c++)
        echo[c] = array_steering(array, c, direction, doppler_hz);
    for (size_t beam = 0; beam < self->rule.beams; beam++) {
        double complex sum = 0;
        for (size_t c = 0; c < array->count; c++)
            sum += conjf(self->steering[beam * array->count + c]) * echo[c];
        gains[beam] = cabs(sum);
    }
}

Status stap_plan_leakage(const Stage *stage, const AntennaArray *array, double doppler_hz, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    const Stap *self = stage->settings;
    size_t beams = self->rule.beams;
    double *gains;
    float *leakage;
    TRY(NEW(gains, beams, &scratch, error));
    TRY(NEW(leakage, beams * beams, pool, error));
    find_gains(self, array, direction_of(self->angles_deg.items[0], 0), doppler_hz, gains);
    double least_own = OWN_SHARE * gains[0];
    for (int step = 0; step <= DIRECTIONS; step++) {
        find_gains(self, array, (Direction){2.0 * step / DIRECTIONS - 1}, doppler_hz, gains);
        for (size_t own = 0; own < beams; own++) {
            for (size_t other = 0; gains[own] > least_own && other < beams; other++) {
                double share = fmin(fmax(gains[other] / gains[own], ADAPTED_SIDELOBE), 1);
                leakage[other * beams + own] = fmaxf(leakage[other * beams + own], (float)share);
            }
        }
    }
    stage->out[0]->cube.channel_set.leakage = leakage;
    return OK;
}
