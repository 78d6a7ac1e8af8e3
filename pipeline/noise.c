#include "pipeline/noise.h"

#include "pipeline/host_fft.h"

#include <string.h>

double complex noise_range_correlation(const Noise *noise, long lag) {
    size_t distance = (size_t)(lag < 0 ? -lag : lag);
    if (distance == 0 || distance >= noise->range_lags)
        return distance == 0;
    return lag < 0 ? conj(noise->range_correlation[distance]) : noise->range_correlation[distance];
}

double noise_azimuth_correlation(const Noise *noise, long lag) {
    size_t distance = (size_t)(lag < 0 ? -lag : lag);
    return distance < noise->azimuth_lags ? creal(noise->azimuth_correlation[distance]) : distance == 0;
}

// The power spectrum is multiplied by the filter's.
Status noise_correlate_range(Noise *noise, const double complex *taps, size_t length, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    size_t before = max_size(noise->range_lags, 1), lags = before + length - 1, size = power_of_two(2 * lags);
    double complex *spectrum, *response, *correlation;
    TRY(NEW(spectrum, size, &scratch, error));
    TRY(NEW(response, size, &scratch, error));
    TRY(NEW(correlation, lags, pool, error));
    for (long lag = 1 - (long)before; lag < (long)before; lag++)
        spectrum[wrap_index(lag, size)] = noise_range_correlation(noise, lag);
    memcpy(response, taps, length * sizeof *taps);
    TRY(host_fft_double(spectrum, size, FFT_FORWARD, error));
    TRY(host_fft_double(response, size, FFT_FORWARD, error));
    for (size_t k = 0; k < size; k++)
        spectrum[k] *= response[k] * conj(response[k]);
    TRY(host_fft_double(spectrum, size, FFT_INVERSE, error));
    for (size_t lag = 0; lag < lags; lag++)
        correlation[lag] = spectrum[lag] / creal(spectrum[0]);
    noise->range_correlation = correlation;
    noise->range_lags = lags;
    return OK;
}

Status noise_row_weights(const Value *value, size_t row, double complex *weights, Error *error) {
    SCOPED Pool scratch = {0};
    double complex *after, *before;
    TRY(NEW(after, value->cube.rows.length, &scratch, error));
    after[row] = 1;
    for (; value->producer; value = value->producer->in[0]) {
        const Stage *stage = value->producer;
        if (!stage->type->trace_rows)
            continue;
        TRY(NEW(before, stage->in[0]->cube.rows.length, &scratch, error));
        stage->type->trace_rows(stage, after, before);
        after = before;
    }
    memcpy(weights, after, value->cube.rows.length * sizeof *weights);
    return OK;
}
