// The error ellipse. A delay errs partly on its own, and partly through its two stations, whose noise and clocks
// enter every pair that they are in: to take all pairs as independent would shrink the ellipse of nine stations by
// half. Only the first kind of error keeps delays from adding to zero round a loop of stations, which tells them apart.
#include "stages/tdoa_locate/fit.h"

#include <gsl/gsl_cdf.h>

#define CONFIDENCE 0.95
// A fit is poor if the stated errors would give so large a cost this seldom, even were their variances doubled.
#define POOR_FIT_CHANCE 1e-3

enum { SHARING_ROUNDS = 8 };

typedef struct {
    double cost; // the part that no times of arrival could remove
    size_t rank; // independent differences between those times
} Loops;

// Eliminates the stations' times one by one from the normal equations, whose matrix is the pairs' Laplacian.
static Loops close_loops(const Problem *problem, const Fit *fit) {
    size_t stations = problem->locate->network.count;
    double weights[MAX_STATIONS][MAX_STATIONS] = {{0}}, pulls[MAX_STATIONS] = {0};
    Loops loops = {fit->cost};
    for (const Term *term = problem->terms; term < problem->terms + problem->count; term++) {
        weights[term->a][term->b] = term->weight;
        pulls[term->a] += term->weight * term_error_m(term, fit);
        pulls[term->b] -= term->weight * term_error_m(term, fit);
    }
    for (size_t s = 0; s < stations; s++) {
        double total = 0;
        for (size_t a = s + 1; a < stations; a++)
            total += weights[s][a];
        if (total == 0)
            continue;
        loops.rank++;
        loops.cost = fmax(loops.cost - pulls[s] * pulls[s] / total, 0);
        for (size_t a = s + 1; a < stations; a++) {
            pulls[a] += pulls[s] * weights[s][a] / total;
            for (size_t b = a + 1; b < stations; b++)
                weights[a][b] += weights[s][a] * weights[s][b] / total;
        }
    }
    return loops;
}

// Variances of the stations that add up, as nearly as they can, to those of the pairs.
static void share_variances(const Problem *problem, double variances[MAX_STATIONS]) {
    for (size_t s = 0; s < MAX_STATIONS; s++)
        variances[s] = 1;
    for (int round = 0; round < SHARING_ROUNDS; round++) {
        double sums[MAX_STATIONS] = {0}, counts[MAX_STATIONS] = {0};
        for (const Term *term = problem->terms; term < problem->terms + problem->count; term++) {
            double ratio = 1 / (term->weight * (variances[term->a] + variances[term->b]));
            sums[term->a] += ratio, counts[term->a]++;
            sums[term->b] += ratio, counts[term->b]++;
        }
        for (size_t s = 0; s < MAX_STATIONS; s++)
            variances[s] *= counts[s] ? sums[s] / counts[s] : 1;
    }
}

// The position's covariance if all error came through the stations. `absorbed` is the mean cost that the fit removes.
static Symmetric station_covariance(const Problem *problem, const Fit *fit, Symmetric inverse, double *absorbed) {
    double variances[MAX_STATIONS];
    MapPoint pulls[MAX_STATIONS] = {{0}};
    Symmetric covariance = {0};
    share_variances(problem, variances);
    for (const Term *term = problem->terms; term < problem->terms + problem->count; term++) {
        MapPoint slope = term_slope(term, fit);
        pulls[term->a].x += term->weight * slope.x, pulls[term->a].y += term->weight * slope.y;
        pulls[term->b].x -= term->weight * slope.x, pulls[term->b].y -= term->weight * slope.y;
    }
    *absorbed = 0;
    for (size_t s = 0; s < problem->locate->network.count; s++) {
        MapPoint pull = pulls[s];
        MapPoint shift = {inverse.xx * pull.x + inverse.xy * pull.y, inverse.xy * pull.x + inverse.yy * pull.y};
        add_outer(&covariance, variances[s], shift);
        *absorbed += variances[s] * (pull.x * shift.x + pull.y * shift.y);
    }
    return covariance;
}

static void describe_ellipse(const Stations *network, MapPoint at, Symmetric shape, Confidence *confidence) {
    double mean = (shape.xx + shape.yy) / 2, spread = hypot((shape.xx - shape.yy) / 2, shape.xy);
    double bearing = atan2(2 * shape.xy, shape.yy - shape.xx) / 2 - stations_north(network, at);
    confidence->major_m = stations_scale(network, at) * sqrt(mean + spread);
    confidence->minor_m = stations_scale(network, at) * sqrt(mean < spread ? 0 : mean - spread); // NAN stays NAN
    confidence->bearing_deg = fold(bearing * 180 / M_PI - 90, 180) + 90;
}

// Twice Fisher's F: the ellipse's reach, squared, in standard deviations that are themselves estimates.
static double estimated_reach(double degrees) {
    return degrees * (pow(1 - CONFIDENCE, -2 / degrees) - 1);
}

Confidence fit_confidence(const Problem *problem, const Fit *fit) {
    Confidence confidence = {NAN, NAN, NAN};
    Loops loops = close_loops(problem, fit);
    Symmetric normal = fit->normal;
    double determinant = normal.xx * normal.yy - normal.xy * normal.xy, absorbed;
    Symmetric inverse = {normal.yy / determinant, -normal.xy / determinant, normal.xx / determinant};
    Symmetric shared = station_covariance(problem, fit, inverse, &absorbed);

    // Each kind of error, in units of the stated variance, or else in m^2.
    double count = (double)problem->count, rank = (double)loops.rank, spare = rank - 2;
    double own = count > rank ? loops.cost / (count - rank) : 0, stations = 1 - fmin(own, 1);
    double reach = -2 * log(1 - CONFIDENCE); // the ellipse's, squared, in standard deviations
    double per_degree = count / rank;        // of the cost, from the stations' errors
    double strain = fmax(fit->cost - loops.cost, 0) / (2 * per_degree);
    confidence.poor_fit =
        problem->errors_known && ((count > rank && gsl_cdf_chisq_Q(loops.cost / 2, count - rank) < POOR_FIT_CHANCE) ||
                                  gsl_cdf_chisq_Q(strain, fmax(spare, 1)) < POOR_FIT_CHANCE);
    if (problem->errors_known && !confidence.poor_fit) {
        own = fmin(own, 1);
    } else if (spare > 0 && fit->cost - loops.cost < own * spare) {
        // The stations show no errors of their own, so every delay counts towards the estimate.
        stations = 0;
        own = fit->cost / (count - 2);
        reach = fmax(estimated_reach(count - 2), estimated_reach(spare) * (fit->cost - loops.cost) / (spare * own));
    } else if (spare > 0) {
        stations = (fit->cost - loops.cost - own * spare) / (count - absorbed);
        reach = estimated_reach(spare);
    } else if (!problem->errors_known) {
        stations = NAN;
    }
    confidence.cost_margin = reach * (own + fmax(stations, 0) * per_degree);

    Symmetric shape = {reach * (own * inverse.xx + stations * shared.xx),
                       reach * (own * inverse.xy + stations * shared.xy),
                       reach * (own * inverse.yy + stations * shared.yy)};
    describe_ellipse(&problem->locate->network, fit->at, shape, &confidence);
    return confidence;
}
