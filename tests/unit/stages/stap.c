#include "stages/stap/stap.h"
#include "tests/unit/harness.h"

#include <gsl/gsl_sort_double.h>

// One Doppler row, with a weight for each cell's part in a covariance. Steering is left to test_stap.py.
typedef struct {
    StapRule rule;
    double complex *x; // columns x size
    double *counts;
} Snapshots;

// The LU factors of the first `size` channels' covariance.
static double complex *factored_covariance(const Snapshots *row, size_t size, double loading) {
    double complex *r = allocate(size * size, sizeof *r);
    double cells = 0;
    for (size_t c = 0; c < row->rule.columns; c++) {
        const double complex *x = row->x + c * row->rule.size;
        cells += row->counts[c];
        for (size_t e = 0; row->counts[c] > 0 && e < size * size; e++)
            r[e] += row->counts[c] * x[e / size] * conj(x[e % size]);
    }
    for (size_t e = 0; e < size * size; e++)
        r[e] = r[e] / cells + (e / size == e % size ? loading : 0);
    for (size_t k = 0; k < size; k++)
        for (size_t i = k + 1; i < size; i++) {
            r[i * size + k] /= r[k * size + k];
            for (size_t j = k + 1; j < size; j++)
                r[i * size + j] -= r[i * size + k] * r[k * size + j];
        }
    return r;
}

static double complex *solved(const Snapshots *row, size_t size, double loading, const float complex *steering) {
    double complex *r = factored_covariance(row, size, loading), *w = allocate(size, sizeof *w);
    for (size_t i = 0; i < size; i++) {
        w[i] = i < row->rule.channels ? steering[i] : 0;
        for (size_t j = 0; j < i; j++)
            w[i] -= r[i * size + j] * w[j];
    }
    for (size_t i = size; i-- > 0;) {
        for (size_t j = i + 1; j < size; j++)
            w[i] -= r[i * size + j] * w[j];
        w[i] /= r[i * size + i];
    }
    return w;
}

static double noise_of(const Snapshots *row) {
    double noise = INFINITY;
    for (size_t c = 0; c < row->rule.columns; c++)
        row->counts[c] = 1;
    for (size_t i = 0; i < row->rule.channels; i++) {
        float complex alone[STAP_MAX_SIZE] = {0};
        alone[i] = 1;
        noise = fmin(noise, 1 / creal(solved(row, row->rule.channels, 0, alone)[i]));
    }
    return noise;
}

static double *shares_of(const Snapshots *row, double noise, const float complex *steering) {
    StapRule rule = row->rule;
    double *shares = allocate(rule.blocks, sizeof *shares), *sorted = allocate(rule.blocks, sizeof *sorted);
    for (size_t b = 0; b < rule.blocks; b++) {
        for (size_t c = 0; c < rule.columns; c++)
            row->counts[c] = c / rule.block_cells == b;
        double complex *w = solved(row, rule.channels, 3 * noise, steering), gain = 0;
        for (size_t i = 0; i < rule.channels; i++)
            gain += conj(steering[i]) * w[i];
        sorted[b] = shares[b] = 1 / creal(gain);
    }
    gsl_sort(sorted, 1, rule.blocks);
    for (size_t b = 0; b < rule.blocks; b++)
        shares[b] = pow(fmin(fmax((1.6 - shares[b] / sorted[rule.clean_blocks - 1]) / 0.3, 0), 1), 2);
    return shares;
}

// A cell counts by its block's share, and by how much of the training is still wanted at its block's distance.
static void choose_training(const Snapshots *row, const double *shares, long block) {
    StapRule rule = row->rule;
    double *offered = allocate(rule.blocks, sizeof *offered), *taken = allocate(rule.blocks, sizeof *taken);
    double wanted = rule.train;
    for (long c = 0; c < rule.columns; c++)
        offered[labs(c / rule.block_cells - block)] += shares[c / rule.block_cells];
    for (size_t distance = rule.guard_blocks + 1; distance < rule.blocks; distance++) {
        taken[distance] = fmin(wanted / offered[distance], 1);
        wanted = fmax(wanted - offered[distance], 0);
    }
    for (long c = 0; c < rule.columns; c++)
        row->counts[c] = shares[c / rule.block_cells] * taken[labs(c / rule.block_cells - block)];
}

static Snapshots snapshots_of(const Stap *stap, const double complex *x, size_t row) {
    StapRule rule = stap->rule;
    size_t parts = stap_parts(stap);
    Snapshots own = {rule, allocate((size_t)rule.columns * rule.size, sizeof *x),
                     allocate(rule.columns, sizeof(double))};
    for (size_t i = 0; i < rule.size; i++)
        for (size_t from = 0; from < parts; from++) {
            size_t source = wrap_index((long)row + (long[]){0, -1, 1, -2, 2}[from], rule.rows);
            double complex factor =
                parts > 1 ? stap->decorrelation[(row * parts + i / rule.channels) * parts + from] : 1;
            for (size_t c = 0; c < rule.columns; c++)
                own.x[c * rule.size + i] += factor * x[(i % rule.channels * rule.rows + source) * rule.columns + c];
        }
    return own;
}

static void form_block(const Snapshots *row, const double complex *w, size_t block, double complex *y) {
    StapRule rule = row->rule;
    double energy = 0;
    for (size_t i = 0; i < rule.size; i++)
        energy += squared_magnitude(w[i]);
    for (size_t c = block * rule.block_cells; c < min_size((block + 1) * rule.block_cells, rule.columns); c++)
        for (size_t i = 0; i < rule.size; i++)
            y[c] += conj(w[i]) * row->x[c * rule.size + i] / sqrt(energy);
}

static void adapt(const Stage *stage, const double complex *x, double complex *y) {
    const Stap *stap = stage->settings;
    StapRule rule = stap->rule;
    for (size_t r = 0; r < rule.rows; r++) {
        Snapshots row = snapshots_of(stap, x, r);
        double noise = noise_of(&row);
        for (size_t beam = 0; beam < rule.beams; beam++) {
            const float complex *steering = stap->steering + (r * rule.beams + beam) * rule.channels;
            const double *shares = shares_of(&row, noise, steering);
            for (size_t block = 0; block < rule.blocks; block++) {
                choose_training(&row, shares, (long)block);
                form_block(&row, solved(&row, rule.size, pow(10, stap->loading_db / 10) * noise, steering), block,
                           y + (beam * rule.rows + r) * rule.columns);
            }
        }
    }
}

#define STAP(rows, settings) MTD(rows) ", {'type': 'stap', " settings "}"
#define ARRAY .radar = "'carrier_hz': 3e8, 'prf_hz': 10, 'element_spacing_m': 0.5"

// Each size of snapshot, to the next multiple of 4, is a program to compile. These all have 5 to 8.
static const Case tiny[] = {
    {STAP(3, "'angles_deg': 20, 'neighbours': 1, 'guard': 0"), 1, 1, {2, 3, 21}, ARRAY},
};

static const Case all[] = {
    {STAP(1, "'angles_deg': 0"), 1, 1, {5, 1, 34}, ARRAY}, // the fewest cells that will do
    {STAP(4, "'angles_deg': [-40, 10, 12], 'window': 'taylor'"), 1, 2, {8, 4, 300}, ARRAY},
    {STAP(2, "'angles_deg': 25, 'train': 20, 'guard': 9, 'loading_db': -10"), 1, 3, {7, 2, 601}, ARRAY},
    {STAP(2, "'angles_deg': [25, 3]"), 1, 2, {8, 2, 2200}, .fill = FILL_CLUTTER, ARRAY}, // a jammer at broadside
    {STAP(5, "'angles_deg': -30, 'neighbours': 1, 'train': 50"), 1, 2, {2, 5, 130}, ARRAY},
};

const Suite stap_suite = {&stap_stage, .define_map = adapt, .tiny = CASES(tiny), .all = CASES(all)};
