#include "stages/cfar/range_noise.h"

#include "pipeline/model/noise.h"

// However far the noise fades, the FFTs' rounding error is left. This allows for an echo 70 dB up in the same block.
#define ROUNDING_FLOOR 1e-6
#define UNFADED_WITHIN 0.01

static Status start_from_recording(const Cube *cube, Pool *pool, Noise *noise, Error *error) {
    Matrix recorded = noise_recorded(cube)->range_correlation;
    double complex *correlation;
    if (recorded.columns < 2)
        return OK;
    TRY(NEW(correlation, recorded.columns, pool, error));
    for (size_t lag = 0; lag < recorded.columns; lag++)
        correlation[lag] = cube->pulse_mirrored ? conj(recorded.items[lag]) : recorded.items[lag];
    *noise = (Noise){.range_correlation = correlation, .range_lags = recorded.columns};
    return OK;
}

// A transform along range, as FMCW's and SAR's are, leaves the correlation that it has planned.
static Status follow_stage(const Stage *stage, Pool *pool, RangeNoise *noise, Error *error) {
    const Cube *in = &stage->in[0]->cube, *out = &stage->out[0]->cube;
    if (stage->type != &pulse_compression_stage) {
        if (out->noise.range_correlation != in->noise.range_correlation)
            *noise = (RangeNoise){noise->columns, out->noise};
        if (stage->type == &range_fft_stage && ((const RangeFft *)stage->settings)->leakage)
            noise->sweeps = stage->settings;
        return OK;
    }
    noise->filter = stage->settings;
    noise->samples = in->columns.length - min_size(noise_recorded(in)->empty_samples, in->columns.length);
    noise->unfiltered = noise->whole;
    return noise_correlate_range(&noise->whole, noise->filter->filter, noise->filter->length, pool, error);
}

Status range_noise_trace(const Value *power, Pool *pool, RangeNoise *noise, Error *error) {
    SCOPED Pool scratch = {0};
    Vector stages = {0};
    *noise = (RangeNoise){power->cube.columns.length};
    TRY(start_from_recording(&power->cube, pool, &noise->whole, error));
    for (const Value *value = power; value->producer; value = value->producer->in[0])
        TRY(vector_append(&stages, (const void *)&value->producer, 1, sizeof(const Stage *), &scratch, error));
    while (stages.count--)
        TRY(follow_stage(((const Stage **)stages.items)[stages.count], pool, noise, error));
    if (!noise->samples)
        noise->filter = NULL;
    if (!noise->filter)
        return OK;
    TRY(NEW(noise->energies, noise->filter->length + 1, pool, error));
    for (size_t tap = 0; tap < noise->filter->length; tap++)
        noise->energies[tap + 1] = noise->energies[tap] + squared_magnitude(noise->filter->filter[tap]);
    return OK;
}

int range_noise_end(const RangeNoise *noise) {
    return (int)(noise->filter ? min_size(noise->columns, noise->samples + noise->filter->lead) : noise->columns);
}

// Each bin is x[k] - leakage[k] x[0].
static double complex covariance_less_mean(const RangeNoise *noise, int a, int b) {
    double complex of_a = noise->sweeps->leakage[a], of_b = noise->sweeps->leakage[b];
    if (!range_fft_negates_beats(noise->sweeps)) {
        of_a = conj(of_a);
        of_b = conj(of_b);
    }
    const Noise *whole = &noise->whole;
    return noise_range_correlation(whole, a - b) - of_a * noise_range_correlation(whole, -b) -
           conj(of_b) * noise_range_correlation(whole, a) + of_a * conj(of_b) + (a == b ? ROUNDING_FLOOR : 0);
}

// Complex beats wrap, so their farthest bins are beside the mean too.
static ColumnSpan unfaded_bins(const RangeNoise *noise) {
    ColumnSpan span = {0, (int)noise->columns};
    for (int column = 0; column < span.end; column++)
        if (fabs(range_noise_gain(noise, column) - 1) > UNFADED_WITHIN)
            span = 2 * (size_t)column < noise->sweeps->fft_size ? (ColumnSpan){column + 1, span.end}
                                                                : (ColumnSpan){span.first, column};
    return span;
}

ColumnSpan range_noise_whole_columns(const RangeNoise *noise) {
    if (noise->sweeps)
        return unfaded_bins(noise);
    if (!noise->filter)
        return (ColumnSpan){0, (int)noise->columns};
    long lead = (long)noise->filter->lead, end = (long)noise->samples - (long)noise->filter->length + lead + 1;
    return (ColumnSpan){(int)lead, (int)(end < (long)noise->columns ? end : (long)noise->columns)};
}

// The input samples that a column draws on. Sample i meets tap i - origin.
typedef struct {
    long origin, first, end;
} Support;

static Support support_of(const RangeNoise *noise, int column) {
    long origin = column - (long)noise->filter->lead, end = origin + (long)noise->filter->length;
    return (Support){origin, origin > 0 ? origin : 0, end < (long)noise->samples ? end : (long)noise->samples};
}

double range_noise_gain(const RangeNoise *noise, int column) {
    if (noise->sweeps)
        return creal(covariance_less_mean(noise, column, column));
    if (!noise->filter)
        return 1;
    Support own = support_of(noise, column);
    if (own.end <= own.first)
        return ROUNDING_FLOOR;
    return noise->energies[own.end - own.origin] - noise->energies[own.first - own.origin] + ROUNDING_FLOOR;
}

// E[x[sample] conj(y)], where x is the filter's input and y its output with this support.
static double complex input_covariance(const RangeNoise *noise, long sample, Support own) {
    long reach = (long)max_size(noise->unfiltered.range_lags, 1) - 1;
    double complex sum = 0;
    for (long i = sample - reach > own.first ? sample - reach : own.first; i < own.end && i <= sample + reach; i++)
        sum += noise->filter->filter[i - own.origin] * noise_range_correlation(&noise->unfiltered, sample - i);
    return sum;
}

Status range_noise_covariance(const RangeNoise *noise, const int *columns, size_t count, double complex *covariance,
                              Error *error) {
    SCOPED Pool scratch = {0};
    double complex *with_input;
    if (!noise->filter) {
        for (size_t i = 0; i < count * count; i++)
            covariance[i] = noise->sweeps
                                ? covariance_less_mean(noise, columns[i / count], columns[i % count])
                                : noise_range_correlation(&noise->whole, columns[i / count] - columns[i % count]);
        return OK;
    }
    TRY(NEW(with_input, noise->samples, &scratch, error));
    for (size_t b = 0; b < count; b++) {
        for (long a = 0, known = 0; a <= (long)b; a++) {
            Support own = support_of(noise, columns[a]);
            double complex sum = a == (long)b ? ROUNDING_FLOOR : 0;
            for (known = known > own.first ? known : own.first; known < own.end; known++)
                with_input[known] = input_covariance(noise, known, support_of(noise, columns[b]));
            for (long i = own.first; i < own.end; i++)
                sum += conj(noise->filter->filter[i - own.origin]) * with_input[i];
            covariance[(size_t)a * count + b] = a == (long)b ? creal(sum) : sum;
            covariance[b * count + (size_t)a] = conj(covariance[(size_t)a * count + b]);
        }
    }
    return OK;
}

static CacheKey add_coefficients(CacheKey key, const double complex *items, size_t count) {
    key = cache_key(key, &count, sizeof count);
    return count ? cache_key(key, items, count * sizeof *items) : key;
}

CacheKey range_noise_key(const RangeNoise *noise, CacheKey key) {
    key = cache_key(key, &noise->columns, sizeof noise->columns);
    if (noise->sweeps)
        key = cache_key(key, noise->sweeps->leakage, noise->sweeps->bins * sizeof *noise->sweeps->leakage);
    if (!noise->filter)
        return add_coefficients(key, noise->whole.range_correlation, noise->whole.range_lags);
    size_t sizes[] = {noise->samples, noise->filter->lead};
    key = add_coefficients(cache_key(key, sizes, sizeof sizes), noise->filter->filter, noise->filter->length);
    return add_coefficients(key, noise->unfiltered.range_correlation, noise->unfiltered.range_lags);
}
