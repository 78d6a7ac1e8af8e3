// Every form only pairs the same numbers differently, so all have the same power. A wrong one spreads it: each echo
// gains mirror images, and noise fills the gaps in its band. So the right form has the least mean logarithm of its
// power spectrum, which makes it the likeliest for Gaussian samples (Whittle's likelihood).
#include "io/capture/health/form.h"

#include "io/capture/health/checks.h"

#include <gsl/gsl_fft_complex_float.h>

enum {
    BINS = 64,          // few, since a spectrum that spans the start of a pulse is smeared
    ROW = 2 * BINS,     // numbers that give one spectrum
    STRETCHES = 16,     // of the recording, from start to end
    STRETCH = 16 * ROW, // numbers
    WIDEST_BLOCK = 4,
    REAL = 0, // in place of a block
};

#define FLOOR 1e-5            // of the mean power; nulls deeper than this say nothing more
#define LEAST_DEVIATION 0.003 // of a difference in the mean logarithm
#define LINE_MARGIN 0.1       // at most: a rough spectrum is as rough along a line
#define LINE_SHORTFALL 0.5    // at most, for interleaved receivers
#define STEADY_KURTOSIS 3.5   // at most: it is 3 for noise, less for beats, and more for pulses
#define DEVIATIONS 6          // by which another form must be better

// Stretches end to end, each in the order in which it is stored.
typedef struct {
    float *values;
    size_t stretches;
} Numbers;

typedef struct {
    double mean_log;
    double roughness; // the standard deviation of one bin's logarithm about its neighbours'
} Spread;

// Where part 0 (I) or 1 (Q) of a sample is among the numbers.
static size_t place_of(size_t sample, size_t part, size_t block) {
    return 2 * (sample - sample % block) + part * block + sample % block;
}

static Status read_stretch(const Array *array, size_t first, float numbers[STRETCH], Error *error) {
    float read[STRETCH];
    size_t parts = element_parts(array->element), block = max_size(array->form.iq_block, 1);
    Array floats = *array;
    floats.conversion = (Conversion){{NUMBER_FLOAT, sizeof(float)}};
    Slice slice = slice_packed(&(Box){{first / parts}, {STRETCH / parts}}, 1, parts * sizeof(float), read);
    TRY(array_read_slices(&floats, &(Shape){1, {shape_size(&array->shape)}}, &slice, 1, error));
    for (size_t n = 0; n < STRETCH; n++)
        numbers[parts == 2 ? place_of(n / 2, n % 2, block) : n] = isfinite(read[n]) ? read[n] : 0;
    return OK;
}

// Offsets say nothing, and a converter may give each lane its own.
static void remove_offsets(float stretch[STRETCH]) {
    enum { LANES = 2 * WIDEST_BLOCK };
    double means[LANES] = {0};
    for (size_t n = 0; n < STRETCH; n++)
        means[n % LANES] += stretch[n] * (double)LANES / STRETCH;
    for (size_t n = 0; n < STRETCH; n++)
        stretch[n] -= (float)means[n % LANES];
}

static Status read_numbers(const Array *array, Pool *pool, Numbers *numbers, Error *error) {
    size_t all = shape_size(&array->shape) * element_parts(array->element) / STRETCH;
    numbers->stretches = min_size(STRETCHES, all);
    TRY(NEW(numbers->values, numbers->stretches * STRETCH, pool, error));
    for (size_t s = 0; s < numbers->stretches; s++) {
        TRY(read_stretch(array, s * all / numbers->stretches * STRETCH, numbers->values + s * STRETCH, error));
        remove_offsets(numbers->values + s * STRETCH);
    }
    return OK;
}

// The spectra that a form gives: BINS of complex samples, or the half spectrum of ROW real ones.
typedef struct {
    double powers[BINS];
    double complex mirrored[BINS]; // X(f) X(-f), which averages to zero unless I and Q differ in more than phase
} Spectrum;

// Each row is scaled to the same power, so that one loud pulse does not speak for the rest.
static void add_row(const float *row, size_t block, size_t receivers, const float *window, Spectrum *spectrum) {
    size_t length = block == REAL ? ROW : BINS;
    float complex x[ROW];
    double power = 0;
    for (size_t n = 0; n < ROW * receivers; n++)
        power += (double)row[n] * row[n];
    float scale = (float)(1 / sqrt(power));
    for (size_t r = 0; r < receivers && isnormal(scale); r++) {
        for (size_t n = 0, m = r; n < length; n++, m += receivers)
            x[n] = scale * window[n] *
                   (block == REAL ? row[m] : row[place_of(m, 0, block)] + I * row[place_of(m, 1, block)]);
        gsl_fft_complex_float_radix2_forward((float *)x, 1, length);
        for (size_t k = 0; k < BINS; k++) {
            spectrum->powers[k] += squared_magnitude(x[k]);
            spectrum->mirrored[k] += x[k] * x[(length - k) % length];
        }
    }
}

// Of rows that overlap by half. The samples of several receivers take turns.
static void measure_spectrum(Numbers numbers, size_t block, size_t receivers, Spectrum *spectrum) {
    size_t length = block == REAL ? ROW : BINS, step = ROW * receivers / 2, rows = STRETCH / step - 1;
    float window[ROW];
    *spectrum = (Spectrum){0};
    for (size_t n = 0; n < length; n++)
        window[n] =
            (1 - cosf(2 * (float)M_PI * ((float)n + 0.5F) / (float)length)) / sqrtf((float)(rows * numbers.stretches));
    for (size_t r = 0; r < rows * numbers.stretches; r++)
        add_row(numbers.values + r / rows * STRETCH + r % rows * step, block, receivers, window, spectrum);
}

static Spread spread_of(const double *powers) {
    double logs[BINS], steps[BINS], sum = 0;
    for (size_t k = 0; k < BINS; k++)
        sum += logs[k] = log(fmax(powers[k], 0) + FLOOR);
    for (size_t k = 0; k < BINS; k++) // the window makes nearer bins alike
        steps[k] = fabs(logs[k] - (logs[(k + 2) % BINS] + logs[(k + BINS - 2) % BINS]) / 2);
    return (Spread){sum / BINS, median(steps, BINS) / (0.6745 * sqrt(1.5))};
}

// Of the mean logarithm. With the power fixed, only the squares of the bins' errors move it. The window halves the
// bins.
static double deviation_of(Spread spread) {
    return spread.roughness * spread.roughness / sqrt(BINS);
}

// A plain or binary-coded pulse lies along one line in the plane of I and Q, and so may look real. This is the mean
// logarithm if the parts along that line and across it are two real signals.
static double mean_log_along_line(const Spectrum *spectrum) {
    double parts[2][BINS];
    double complex line = 0;
    for (size_t k = 0; k < BINS; k++)
        line += spectrum->mirrored[k];
    for (size_t k = 0; k < BINS; k++) {
        double both = (spectrum->powers[k] + spectrum->powers[(BINS - k) % BINS]) / 2;
        double excess = creal(spectrum->mirrored[k] * cexp(-I * carg(line)));
        parts[0][k] = both + excess;
        parts[1][k] = both - excess;
    }
    return (spread_of(parts[0]).mean_log + spread_of(parts[1]).mean_log) / 2;
}

static void describe(size_t block, const Array *array, FormFinding *finding) {
    const char *to_drop = array->form.real ? "input.real" : array->form.iq_block ? "input.iq_block" : NULL;
    *finding = (FormFinding){true, {block == REAL, block}};
    if (block == REAL)
        error_set(&finding->evidence, "the samples look real, and not like I and Q");
    else if (block == 1)
        error_set(&finding->evidence, "the numbers look like I and Q in turn");
    else
        error_set(&finding->evidence,
                  "the numbers look like %zu values of I and then their Qs, as from the %s lanes of a TI capture card",
                  block, block == 2 ? "two" : "four");
    error_set(&finding->words, "%s. As they are read now, each echo has false images: set ", finding->evidence.message);
    error_append(&finding->words, block == REAL ? "input.real to true" : "input.iq_block to %zu", block);
    if (to_drop && (block == REAL || array->form.real))
        error_append(&finding->words, ", without %s", to_drop);
}

// Only a run of numbers, such as a raw file, can be real samples that pass for pairs.
static bool may_have(const Array *array, size_t block) {
    const Dataset *dataset = &array->dataset;
    if (block == REAL)
        return dataset->unpaired;
    return !array->form.real || shape_squeezed(&array->shape).rank == 1;
}

static void compare_forms(const Array *array, Numbers numbers, size_t own, size_t receivers, FormFinding *finding) {
    Spectrum spectrum;
    measure_spectrum(numbers, own, receivers, &spectrum);
    Spread held = spread_of(spectrum.powers);
    double along_line = own == REAL ? INFINITY : mean_log_along_line(&spectrum), best = held.mean_log;
    for (size_t block = receivers > 1 ? receivers : REAL; block <= WIDEST_BLOCK; block += max_size(block, 1)) {
        if (block == own || !may_have(array, block))
            continue;
        measure_spectrum(numbers, block, receivers, &spectrum);
        Spread other = spread_of(spectrum.powers);
        double margin = DEVIATIONS * (hypot(deviation_of(held), deviation_of(other)) + LEAST_DEVIATION);
        // Receivers in phase lie along a line too, if each is taken for its neighbour's Q, so they may fall short.
        double line_margin = receivers > 1 ? -LINE_SHORTFALL : fmin(margin, LINE_MARGIN);
        if (other.mean_log < best && other.mean_log < fmin(held.mean_log - margin, along_line - line_margin)) {
            best = other.mean_log;
            describe(block, array, finding);
        }
    }
}

// Four lanes are four receivers of FMCW, whose beats are steady, and no worse for being read as one run.
static bool may_be_four_lanes(Numbers numbers, size_t own) {
    Spectrum held, lanes;
    double squares = 0, fourths = 0, count = (double)(numbers.stretches * STRETCH);
    for (size_t n = 0; n < numbers.stretches * STRETCH; n++) {
        double square = (double)numbers.values[n] * numbers.values[n];
        squares += square;
        fourths += square * square;
    }
    if (own == REAL || fourths * count >= STEADY_KURTOSIS * squares * squares)
        return false;
    measure_spectrum(numbers, own, 1, &held);
    measure_spectrum(numbers, WIDEST_BLOCK, 1, &lanes);
    return spread_of(lanes.powers).mean_log < spread_of(held.powers).mean_log + DEVIATIONS * LEAST_DEVIATION;
}

Status form_examine(const Array *array, FormFinding *finding, Error *error) {
    SCOPED Pool scratch = {0};
    Numbers numbers;
    size_t own = element_parts(array->element) == 1 ? REAL : max_size(array->form.iq_block, 1);
    *finding = (FormFinding){0};
    if (!array->may_pair_otherwise || (own != REAL && WIDEST_BLOCK % own))
        return OK;
    TRY(read_numbers(array, &scratch, &numbers, error));
    if (numbers.stretches)
        compare_forms(array, numbers, own, 1, finding);
    if (!finding->is_wrong && may_be_four_lanes(numbers, own))
        compare_forms(array, numbers, own, WIDEST_BLOCK, finding);
    return OK;
}
