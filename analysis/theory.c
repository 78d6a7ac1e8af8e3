#include "analysis/theory.h"

// The noise estimate, over the mean noise, is integrated between these in equal steps of its logarithm.
#define LEAST_NOISE 1e-8
#define MOST_NOISE 50.0
enum { STEPS = 4000 };

// Noise in M looks, plus a steady echo of total power s, is gamma distributed with shape M + k, where k is Poisson with
// mean s. Fluctuation makes k negative binomial. This is the probability of k.
static double extra_shape_probability(size_t swerling, double s, double k) {
    if (swerling == 0)
        return exp(k * log(s) - s - lgamma(k + 1));
    double order = swerling == 1 ? 1 : 2, share = s / (s + order);
    return (swerling == 1 ? 1 : k + 1) * pow(1 - share, order) * pow(share, k);
}

// A gamma variate of shape a is below y exactly when a Poisson count of mean y is at least a.
static double miss_probability(size_t swerling, size_t looks, double snr, double threshold) {
    double y = (double)looks * threshold, at_most = 0, miss = 0;
    size_t end = (size_t)fmin(y + 8 * sqrt(y) + 20, 1e6);
    for (size_t n = looks; n < end; n++) {
        at_most += extra_shape_probability(swerling, (double)looks * snr, (double)(n - looks));
        miss += at_most * exp((double)n * log(y) - y - lgamma((double)n + 1));
    }
    return miss;
}

double theory_pd(const Cfar *cfar, size_t swerling, double snr) {
    double ratio = pow(MOST_NOISE / LEAST_NOISE, 1.0 / STEPS), below = 0, pd = 0;
    if (swerling == 2 || swerling == 4)
        return NAN;
    for (int step = 0; step < STEPS; step++) {
        double noise = LEAST_NOISE * pow(ratio, step + 0.5), next = cfar_noise_cdf(cfar, noise * sqrt(ratio));
        if (next - below > 1e-9)
            pd += (next - below) * (1 - miss_probability(swerling, cfar->looks, snr, cfar->nominal_scale * noise));
        below = next;
    }
    return pd;
}
