// Each Doppler row on its own, in double precision. Matrices are size x size, and only their lower triangles are used.
#include "stages/stap/stap.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_statistics_double.h>
#include <omp.h>

#define ROUNDING_SHARE 1e-14 // of a covariance's trace: loading that keeps it positive whatever the data

// What one thread knows of the row that it is working on.
typedef struct {
    StapRule rule;
    double *real, *imaginary; // the snapshots, size x columns
    double complex *sums;     // of x x^H, over each block
    double complex *matrix;
    double *capon_powers, *shares; // of each block, for the beam in hand
    double noise;
} Row;

typedef struct {
    int threads;
    Row *rows;
} State;

static void gather_snapshots(Row *row, const Stap *stap, const float complex *cube, unsigned number) {
    StapRule rule = row->rule;
    size_t parts = stap_parts(stap), columns = rule.columns;
    memset(row->real, 0, rule.size * columns * sizeof *row->real);
    memset(row->imaginary, 0, rule.size * columns * sizeof *row->imaginary);
    for (size_t i = 0; i < rule.size; i++) {
        size_t part = i / rule.channels, channel = i % rule.channels;
        for (unsigned from = 0; from <= part; from++) {
            float complex factor = part ? stap->decorrelation[(number * parts + part) * parts + from] : 1;
            const float complex *x = cube + (channel * rule.rows + stap_row_of(rule, number, from)) * columns;
            for (size_t c = 0; c < columns; c++) {
                row->real[i * columns + c] += crealf(factor * x[c]);
                row->imaginary[i * columns + c] += cimagf(factor * x[c]);
            }
        }
    }
}

static double complex *sum_of(const Row *row, int block) {
    return row->sums + (size_t)block * row->rule.size * row->rule.size;
}

static void sum_block(Row *row, int block) {
    size_t size = row->rule.size, columns = row->rule.columns, cells = stap_cells_in(row->rule, block);
    size_t first = (size_t)block * row->rule.block_cells;
    const double *re = row->real + first, *im = row->imaginary + first;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j <= i; j++) {
            double real = 0, imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
            for (size_t c = 0; c < cells; c++) {
                real += re[i * columns + c] * re[j * columns + c] + im[i * columns + c] * im[j * columns + c];
                imaginary += im[i * columns + c] * re[j * columns + c] - re[i * columns + c] * im[j * columns + c];
            }
            sum_of(row, block)[i * size + j] = real + I * imaginary;
        }
    }
}

static void clear_matrix(Row *row) {
    memset(row->matrix, 0, sizeof *row->matrix * row->rule.size * row->rule.size);
}

static void add_block(Row *row, int block, double share) {
    size_t size = row->rule.size;
    for (size_t i = 0; share > 0 && i < size; i++)
        for (size_t j = 0; j <= i; j++)
            row->matrix[i * size + j] += share * sum_of(row, block)[i * size + j];
}

// Turns the first `count` rows of the matrix, a sum over `cells`, into the Cholesky factor of their loaded covariance.
static gsl_matrix_complex factor(Row *row, size_t count, double cells, double loading) {
    size_t size = row->rule.size;
    for (size_t i = 0; i < count; i++)
        loading += ROUNDING_SHARE * creal(row->matrix[i * size + i]) / cells;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            row->matrix[i * size + j] = row->matrix[i * size + j] / cells + (i == j ? loading : 0);
    gsl_matrix_complex matrix =
        gsl_matrix_complex_view_array_with_tda((double *)row->matrix, count, count, size).matrix;
    gsl_linalg_complex_cholesky_decomp(&matrix);
    return matrix;
}

// R^-1 s, for the factor of R.
static void solve(const Row *row, gsl_matrix_complex lower, const float complex *steering, double complex *weights) {
    gsl_vector_complex vector = gsl_vector_complex_view_array((double *)weights, lower.size1).vector;
    for (size_t i = 0; i < lower.size1; i++)
        weights[i] = i < row->rule.channels ? steering[i] : 0;
    gsl_linalg_complex_cholesky_svx(&lower, &vector);
}

// 1 / R^-1[i][i] is the power that channel i has left once the others have cancelled what they can, and the least of
// those is the noise. A few that are only rounding error are of empty or copied channels, and many of noise-free data.
static double estimate_noise(Row *row) {
    size_t channels = row->rule.channels, size = row->rule.size, live = 0, empty = 0;
    double residuals[STAP_MAX_SIZE], least = 0;
    clear_matrix(row);
    for (int block = 0; block < (int)row->rule.blocks; block++)
        add_block(row, block, 1);
    gsl_matrix_complex matrix = factor(row, channels, row->rule.columns, STAP_LEAST_POWER / 2);
    for (size_t i = 0; i < channels; i++)
        least = fmax(least, STAP_LEAST_NOISE_SHARE * squared_magnitude(row->matrix[i * size + i]));
    gsl_linalg_complex_cholesky_invert(&matrix);
    for (unsigned i = 0; i < channels; i++) {
        if (!stap_is_dead(row->rule, i)) {
            residuals[live] = 1 / creal(row->matrix[i * size + i]);
            empty += residuals[live++] < least;
        }
    }
    double noise = fmax(gsl_stats_select(residuals, 1, live, min_size(empty, live / 2)), least);
    return noise > STAP_LEAST_POWER ? noise : 1;
}

// 1 / (s^H R^-1 s), for the block's own cells: what it leaves in the beam when all that can be cancelled has been.
static double capon_power(Row *row, int block, const float complex *steering) {
    double complex weights[STAP_MAX_SIZE], gain = 0;
    double loading = STAP_SCREEN_LOADING * row->noise;
    clear_matrix(row);
    add_block(row, block, 1);
    solve(row, factor(row, row->rule.channels, stap_cells_in(row->rule, block), loading), steering, weights);
    for (size_t i = 0; i < row->rule.channels; i++)
        gain += conjf(steering[i]) * weights[i];
    return 1 / creal(gain);
}

// Only an echo in the main lobe raises a block's Capon power, so blocks with a target or its range sidelobes are told
// from those with clutter or jamming. Their share in training falls smoothly, so that rounding cannot flip it.
static void screen_blocks(Row *row, const float complex *steering) {
    int blocks = (int)row->rule.blocks;
    for (int block = 0; block < blocks; block++)
        row->shares[block] = row->capon_powers[block] = capon_power(row, block, steering);
    double clean = gsl_stats_select(row->shares, 1, row->rule.blocks, row->rule.clean_blocks - 1);
    for (int block = 0; block < blocks; block++) {
        double ramp = (STAP_TARGET_RATIO - row->capon_powers[block] / clean) / (STAP_TARGET_RATIO - STAP_CLEAN_RATIO);
        row->shares[block] = pow(fmin(fmax(ramp, 0), 1), 2);
    }
}

static double share_of(const Row *row, int block) {
    return stap_cells_in(row->rule, block) ? row->shares[block] : 0;
}

// Sums the nearest blocks beyond the guard, a pair at a time, and gives their cells. The last pair may count in part.
static double gather_training(Row *row, int block) {
    StapRule rule = row->rule;
    double cells = 0;
    clear_matrix(row);
    for (int distance = (int)rule.guard_blocks + 1; distance < (int)rule.blocks && cells < rule.train; distance++) {
        int nearer = block - distance, farther = block + distance;
        double offered =
            share_of(row, nearer) * stap_cells_in(rule, nearer) + share_of(row, farther) * stap_cells_in(rule, farther);
        double taken = offered > rule.train - cells ? (rule.train - cells) / offered : 1;
        add_block(row, nearer, taken * share_of(row, nearer));
        add_block(row, farther, taken * share_of(row, farther));
        cells = fmin(cells + offered, rule.train);
    }
    return fmax(cells, 1);
}

static void form_block(Row *row, int block, const float complex *steering, float complex *beam) {
    StapRule rule = row->rule;
    double complex weights[STAP_MAX_SIZE];
    double cells = gather_training(row, block), energy = 0;
    solve(row, factor(row, rule.size, cells, rule.loading * row->noise), steering, weights);
    for (size_t i = 0; i < rule.size; i++)
        energy += squared_magnitude(weights[i]);
    size_t first = (size_t)block * rule.block_cells, end = first + stap_cells_in(rule, block);
    for (size_t c = first; c < end; c++) {
        double complex sum = 0;
        for (size_t i = 0; i < rule.size; i++)
            sum += conj(weights[i]) * (row->real[i * rule.columns + c] + I * row->imaginary[i * rule.columns + c]);
        beam[c] = (float complex)(sum / sqrt(energy));
    }
}

static void adapt_row(Row *row, const Stap *stap, const float complex *in, unsigned number, float complex *out) {
    StapRule rule = row->rule;
    gather_snapshots(row, stap, in, number);
    for (int block = 0; block < (int)rule.blocks; block++)
        sum_block(row, block);
    row->noise = estimate_noise(row);
    for (size_t beam = 0; beam < rule.beams; beam++) {
        const float complex *steering = stap->steering + ((size_t)number * rule.beams + beam) * rule.channels;
        screen_blocks(row, steering);
        for (int block = 0; block < (int)rule.blocks; block++)
            form_block(row, block, steering, out + (beam * rule.rows + number) * rule.columns);
    }
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    StapRule rule = ((const Stap *)setup->stages->settings)->rule;
    size_t size = rule.size;
    self->threads = (int)min_size((size_t)omp_get_max_threads(), setup->cpis * rule.rows);
    TRY(NEW(self->rows, (size_t)self->threads, setup->pool, error));
    for (Row *row = self->rows; row < self->rows + self->threads; row++) {
        row->rule = rule;
        TRY(NEW(row->real, size * rule.columns, setup->pool, error));
        TRY(NEW(row->imaginary, size * rule.columns, setup->pool, error));
        TRY(NEW(row->sums, rule.blocks * size * size, setup->pool, error));
        TRY(NEW(row->matrix, size * size, setup->pool, error));
        TRY(NEW(row->capon_powers, rule.blocks, setup->pool, error));
        TRY(NEW(row->shares, rule.blocks, setup->pool, error));
    }
    return OK;
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Stap *stap = job->stage->settings;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t in_cells = cube_cells(&job->stage->in[0]->cube), out_cells = cube_cells(&job->stage->out[0]->cube);
#pragma omp parallel for collapse(2) num_threads(self->threads)
    for (size_t cpi = 0; cpi < job->cpis; cpi++)
        for (unsigned row = 0; row < stap->rule.rows; row++)
            adapt_row(&self->rows[omp_get_thread_num()], stap, in + cpi * in_cells, row, out + cpi * out_cells);
    return OK;
}

const Implementation stap_cpu = {.method = "Cholesky", .state_size = sizeof(State), .prepare = prepare, .run = run};
