// Range walk: a target that crosses range cells within a CPI is in each for only some of the pulses. The test sums the
// pulses along the target's track, and sees whether that would have been detected.
#include "analysis/diagnosis.h"
#include "stages/cfar/cfar.h"
#include "stages/range_fft/range_fft.h"

enum {
    KERNEL_REACH = 4,      // samples to each side, for interpolation
    BACKGROUND_REACH = 48, // range bins to each side of the tracks that are tried
    TRACKS_PER_BIN = 2,
    DOPPLERS_PER_BIN = 4,
    DOPPLER_REACH = 6, // of those, to each side of the Doppler that was asked for
};

#define LEAST_WALK_BINS 1.0
#define LEAST_GAIN_DB 1.5
#define VISIBLE_DB 13.0 // over the median; noise seldom gives that on any of the tracks

typedef struct {
    const Cube *cube; // of compressed pulses
    const float complex *data;
    size_t maps;
    const double complex *weights; // whose magnitudes are the chain's window
    double band_centre;            // of a row, in cycles a range bin
    double frequency;
} Pulses;

// Range bins after an FFT turn in phase as the middle of the sweep does.
static double band_centre(const Value *value) {
    for (; value->producer; value = value->producer->in[0]) {
        const RangeFft *fft = value->producer->settings;
        if (value->producer->type == &range_fft_stage)
            return (range_fft_negates_beats(fft) ? -0.5 : 0.5) *
                   (double)(value->producer->in[0]->cube.columns.length - 1) / (double)fft->fft_size;
    }
    return 0;
}

// With a Lanczos kernel.
static double complex interpolate(const Pulses *pulses, const float complex *row, double bin) {
    double complex sum = 0;
    for (long n = (long)floor(bin) + 1 - KERNEL_REACH; n <= (long)floor(bin) + KERNEL_REACH; n++) {
        double x = M_PI * (bin - (double)n);
        double weight = x == 0 ? 1 : KERNEL_REACH * sin(x) * sin(x / KERNEL_REACH) / (x * x);
        if (n >= 0 && n < (long)pulses->cube->columns.length)
            sum += weight * row[n] * phasor(-pulses->band_centre * (double)n);
    }
    return sum;
}

// Sets the power at each Doppler of the track that passes `bin` in the middle of the CPI, and moves `slope` bins a
// pulse.
static void sum_track(const Pulses *pulses, double bin, double slope, double power[2 * DOPPLER_REACH + 1]) {
    size_t rows = pulses->cube->rows.length, columns = pulses->cube->columns.length;
    memset(power, 0, (2 * DOPPLER_REACH + 1) * sizeof *power);
    for (size_t m = 0; m < pulses->maps; m++) {
        double complex sums[2 * DOPPLER_REACH + 1] = {0};
        for (size_t p = 0; p < rows; p++) {
            double time = (double)p - (double)(rows - 1) / 2, step = time / (double)(DOPPLERS_PER_BIN * rows);
            double complex turn = phasor(-step);
            double complex term = interpolate(pulses, pulses->data + (m * rows + p) * columns, bin + slope * time) *
                                  cabs(pulses->weights[p]) * phasor(DOPPLER_REACH * step - pulses->frequency * time);
            for (size_t d = 0; d < COUNT(sums); d++, term *= turn)
                sums[d] += term;
        }
        for (size_t d = 0; d < COUNT(sums); d++)
            power[d] += squared_magnitude(sums[d]);
    }
}

// The target's range may have been given for any moment of the CPI, so tracks are tried within `reach` bins of it.
static double best_track(const Pulses *pulses, double bin, double reach, double slope) {
    double power[2 * DOPPLER_REACH + 1], best = 0;
    for (long t = -lround(reach * TRACKS_PER_BIN); t <= lround(reach * TRACKS_PER_BIN); t++) {
        sum_track(pulses, bin + (double)t / TRACKS_PER_BIN, slope, power);
        for (size_t d = 0; d < COUNT(power); d++)
            best = fmax(best, power[d]);
    }
    return best;
}

// The median of the parallel tracks that lie beside those. NAN if the rows have no room for any.
static double track_background(const Pulses *pulses, double bin, double reach, double slope) {
    double power[2 * DOPPLER_REACH + 1], found[2 * BACKGROUND_REACH * 3];
    size_t count = 0;
    for (int t = -BACKGROUND_REACH; t < BACKGROUND_REACH; t++) {
        double middle = bin + t + (t < 0 ? -reach : reach + 1);
        if (middle < 0 || middle >= (double)pulses->cube->columns.length)
            continue;
        sum_track(pulses, middle, slope, power);
        for (int d = -1; d <= 1; d++)
            found[count++] = power[DOPPLER_REACH + d * DOPPLERS_PER_BIN];
    }
    return count ? median(found, count) : NAN;
}

// The stage that turns range-compressed pulses into Doppler bins, or NULL.
static const Stage *doppler_filter(const Diagnosis *diagnosis) {
    for (const Stage *stage = diagnosis->probe->detector; stage; stage = stage->in[0]->producer) {
        const Cube *in = &stage->in[0]->cube;
        if (in->rows.kind == AXIS_PULSE && stage->out[0]->cube.rows.kind == AXIS_DOPPLER)
            return in->columns.kind == AXIS_RANGE && diagnosis->data[stage->in[0]->index] ? stage : NULL;
    }
    return NULL;
}

static Status find_pulses(const Diagnosis *diagnosis, const Stage *filter, Pulses *pulses, Error *error) {
    const Probe *probe = diagnosis->probe;
    const Value *value = filter->in[0];
    double complex *row, *weights;
    TRY(NEW(row, probe->map->rows.length, diagnosis->pool, error));
    TRY(NEW(weights, value->cube.rows.length, diagnosis->pool, error));
    row[probe->cell.doppler_bin - probe->map->rows.first_bin] = 1;
    filter->type->trace_rows(filter, row, weights);
    size_t maps = cube_same_channels(&value->cube, probe->map) ? 1 : value->cube.channels;
    *pulses =
        (Pulses){&value->cube, diagnosis->data[value->index], maps, weights, band_centre(value), probe->frequency};
    return OK;
}

// How far over the median of its row a cell must be, where no neighbour raises its threshold.
static Status needed_ratio(const Diagnosis *diagnosis, double *ratio, Error *error) {
    const Probe *probe = diagnosis->probe;
    size_t row = (size_t)(probe->cell.doppler_bin - probe->map->rows.first_bin), columns = probe->map->columns.length;
    double threshold, power;
    TRY(row_median(diagnosis, probe->detector->out[CFAR_THRESHOLD], row, 0, (long)columns, &threshold, error));
    TRY(row_median(diagnosis, probe->detector->in[0], row, 0, (long)columns, &power, error));
    *ratio = threshold / power;
    return OK;
}

Status explain_walk(Diagnosis *diagnosis, Error *error) {
    Probe *probe = diagnosis->probe;
    const Radar *radar = &probe->plan->radar;
    const Stage *filter = doppler_filter(diagnosis);
    double slope = radar_range_rate_mps(radar, probe->doppler_hz) / probe->cpi.prf_hz / probe->map->columns.step;
    double walk = filter ? fabs(slope) * (double)filter->in[0]->cube.rows.length : 0, reach = walk / 2 + 1, needed;
    Pulses pulses;
    if (!(walk > LEAST_WALK_BINS && walk < (double)probe->map->columns.length))
        return OK;
    TRY(find_pulses(diagnosis, filter, &pulses, error));
    TRY(needed_ratio(diagnosis, &needed, error));
    double along = best_track(&pulses, probe->range_bin, reach, slope);
    double gain_db = decibels(along / best_track(&pulses, probe->range_bin, reach, 0));
    double ratio = along / track_background(&pulses, probe->range_bin, reach, slope);
    if (!(gain_db > LEAST_GAIN_DB && decibels(ratio) > fmin(decibels(needed), VISIBLE_DB)))
        return OK;
    CONCLUDE(probe, FATE_RANGE_WALK, filter,
             "the target crosses %.1f range bins during the CPI, which spreads its echo. Summed along its track, it is "
             "%.1f dB stronger, and %.1f dB %s its row's usual threshold. Fewer pulses in a CPI or a narrower band "
             "lose less",
             walk, gain_db, fabs(decibels(ratio / needed)), ratio > needed ? "over" : "under");
    return OK;
}
