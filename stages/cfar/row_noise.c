#include "stages/cfar/row_noise.h"

#include "pipeline/model/noise.h"

#define DEAD_GAIN 1e-10 // of the highest
#define MAX_ROW_WEIGHTS ((size_t)1 << 22)

static double complex covariance_of(const RowNoise *noise, size_t a, size_t b) {
    size_t pulses = noise->cube->cpi_pulses;
    double complex sum = 0;
    for (size_t p = 0; p < pulses; p++)
        sum += noise->weights[a * pulses + p] * conj(noise->coloured[b * pulses + p]);
    return sum;
}

static Status find_gains(RowNoise *noise, Pool *pool, Error *error) {
    TRY(NEW(noise->gains, noise->cube->rows.length, pool, error));
    for (size_t row = 0; row < noise->cube->rows.length; row++) {
        noise->gains[row] = creal(covariance_of(noise, row, row));
        noise->highest_gain = fmax(noise->highest_gain, noise->gains[row]);
    }
    return noise->highest_gain > 0 ? OK : FAIL(error, "the filters before it pass nothing");
}

Status row_noise_trace(const Value *power, bool needed, Pool *pool, RowNoise *noise, Error *error) {
    size_t rows = power->cube.rows.length, pulses = power->cube.cpi_pulses;
    *noise = (RowNoise){&power->cube};
    if (power->cube.rows.kind != AXIS_DOPPLER)
        return OK;
    if (rows * pulses > MAX_ROW_WEIGHTS && needed)
        return FAIL(error, ".train: a 2-D window allows %zu Doppler bins times pulses, not %zu x %zu", MAX_ROW_WEIGHTS,
                    rows, pulses);
    if (rows * pulses > MAX_ROW_WEIGHTS)
        return OK;
    TRY(NEW(noise->weights, rows * pulses, pool, error));
    for (size_t row = 0; row < rows; row++)
        TRY(noise_row_weights(power, row, noise->weights + row * pulses, error));
    noise->coloured = noise->weights;
    return find_gains(noise, pool, error);
}

// Inverting Doppler conjugates the samples, and so does turning FMCW's into ranges.
static bool is_conjugated(const Value *value) {
    const Cube *last = &value->cube;
    while (value->producer)
        value = value->producer->in[0];
    return last->pulse_mirrored != (value->cube.columns.kind != last->columns.kind);
}

Status row_noise_colour(const Value *power, const RowNoise *white, Pool *pool, RowNoise *noise, Error *error) {
    Matrix correlation = noise_recorded(&power->cube)->pulse_correlation;
    size_t pulses = power->cube.cpi_pulses, count = power->cube.rows.length * pulses;
    bool conjugated = is_conjugated(power);
    *noise = *white;
    if (!white->weights || correlation.columns < 2)
        return OK;
    TRY(NEW(noise->coloured, count, pool, error));
    for (size_t i = 0, pulse = 0; i < count; i++, pulse = pulse + 1 < pulses ? pulse + 1 : 0) {
        noise->coloured[i] = white->weights[i];
        for (size_t lag = 1; lag < correlation.columns; lag++) {
            double complex forward = conjugated ? conj(correlation.items[lag]) : correlation.items[lag];
            if (pulse >= lag)
                noise->coloured[i] += white->weights[i - lag] * conj(forward);
            if (pulse + lag < pulses)
                noise->coloured[i] += white->weights[i + lag] * forward;
        }
    }
    noise->highest_gain = 0;
    return find_gains(noise, pool, error);
}

bool row_is_dead(const RowNoise *noise, size_t row) {
    return noise->weights && noise->gains[row] < DEAD_GAIN * noise->highest_gain;
}

double row_gain(const RowNoise *noise, size_t row) {
    return noise->weights ? fmax(noise->gains[row], DEAD_GAIN * noise->highest_gain) : 1;
}

double complex row_correlation(const RowNoise *noise, long one, long other) {
    if (!noise->weights)
        return noise_azimuth_correlation(&noise->cube->noise, one - other);
    size_t a = wrap_index(one, noise->cube->rows.length), b = wrap_index(other, noise->cube->rows.length);
    return covariance_of(noise, a, b) / sqrt(row_gain(noise, a) * row_gain(noise, b));
}

Status row_covariance(const RowNoise *noise, size_t row, size_t reach, Pool *pool, Covariance *rows, Error *error) {
    size_t size = rows->size = 2 * reach + 1;
    long first = (long)row - (long)reach;
    TRY(NEW(rows->items, size * size, pool, error));
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            rows->items[i * size + j] = reach ? row_correlation(noise, first + (long)i, first + (long)j) : 1;
    return OK;
}

void row_covariance_advance(const RowNoise *noise, size_t row, Covariance rows) {
    size_t size = rows.size, last = size - 1;
    long first = (long)row - (long)(size / 2);
    for (size_t i = 0; i + size + 1 < size * size; i++)
        rows.items[i] = rows.items[i + size + 1];
    for (size_t i = 0; i < size; i++) {
        rows.items[i * size + last] = row_correlation(noise, first + (long)i, first + (long)last);
        rows.items[last * size + i] = conj(rows.items[i * size + last]);
    }
}
