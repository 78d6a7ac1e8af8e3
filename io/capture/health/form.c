// Each form has a symmetry. An echo's phase is a matter of chance, so I and Q have the same correlations once every
// sample is multiplied by j. Real samples have the same correlations from any sample on. Numbers that clearly lack the
// symmetry of their own form, and have that of another, are of the other.
#include "io/capture/health/form.h"

#include "pipeline/base/numeric.h"

#include <float.h>
#include <string.h>

enum {
    STRETCHES = 16, // of the recording, from start to end
    STRETCH = 2048, // numbers
    LEVELLED = 64,  // numbers that share a gain
    WIDEST_BLOCK = 4,
    LANES = 2 * WIDEST_BLOCK, // numbers after which every form repeats
    LAGS = 40,                // a multiple of those
    REAL = 0,                 // in place of a block
};

#define CLEARLY 4.0          // times the asymmetry of another form
#define LEAST_ASYMMETRY 0.04 // which a receiver's own images give at about -23 dB
#define MIRROR_ASYMMETRY 1.0 // which mirror images give at about -8 dB
#define BEAT_TROUGH (-0.35)  // of the correlation, half a cycle on
#define SYNC_KURTOSIS 1.15   // at most: it is 1 for a square wave, and 1.5 for a tone
#define STEADY_KURTOSIS 3.5  // at most: it is 3 for noise, less for beats, and more for pulses

// Stretches end to end, each in the order in which it is stored.
typedef struct {
    float *values;
    size_t count;
} Numbers;

// The mean product of a lane's numbers and those `lag` later.
typedef struct {
    float at[LAGS][LANES];
} Correlations;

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
    double means[LANES] = {0};
    for (size_t n = 0; n < STRETCH; n++)
        means[n % LANES] += stretch[n] * (double)LANES / STRETCH;
    for (size_t n = 0; n < STRETCH; n++)
        stretch[n] -= (float)means[n % LANES];
}

// Scales them to unit power. None are given if they have no power.
static Status read_numbers(const Array *array, Pool *pool, Numbers *numbers, Error *error) {
    size_t all = shape_size(&array->shape) * element_parts(array->element) / STRETCH;
    size_t stretches = min_size(STRETCHES, all), count = stretches * STRETCH;
    double energy = 0;
    TRY(NEW(numbers->values, count, pool, error));
    for (size_t s = 0; s < stretches; s++) {
        TRY(read_stretch(array, s * all / stretches * STRETCH, numbers->values + s * STRETCH, error));
        remove_offsets(numbers->values + s * STRETCH);
    }
    for (size_t n = 0; n < count; n++)
        energy += (double)numbers->values[n] * numbers->values[n];
    numbers->count = isnormal(energy) ? count : 0;
    for (size_t n = 0; n < numbers->count; n++)
        numbers->values[n] = (float)(numbers->values[n] * sqrt((double)count / energy));
    return OK;
}

// So that one loud burst does not speak for the rest.
static void level(Numbers numbers) {
    double powers[STRETCHES * STRETCH / LEVELLED] = {0}, sorted[COUNT(powers)];
    size_t pieces = numbers.count / LEVELLED;
    for (size_t n = 0; n < numbers.count; n++)
        powers[n / LEVELLED] += (double)numbers.values[n] * numbers.values[n] / LEVELLED;
    memcpy(sorted, powers, sizeof powers);
    double knee = median(sorted, pieces) + FLT_EPSILON;
    for (size_t n = 0; n < numbers.count; n++)
        numbers.values[n] /= (float)sqrt(powers[n / LEVELLED] + knee);
    for (size_t n = 0; n < numbers.count; n += STRETCH) // the burst has also biased its stretch's offsets
        remove_offsets(numbers.values + n);
}

static void add_stretch(const float stretch[STRETCH], size_t count, Correlations *sums) {
    for (size_t lag = 0; lag < LAGS; lag++) {
        float products[LANES] = {0};
        for (size_t n = 0; n < STRETCH - LAGS; n += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                products[lane] += stretch[n + lane] * stretch[n + lane + lag];
        for (size_t lane = 0; lane < LANES; lane++)
            sums->at[lag][lane] += products[lane] * LANES / (float)count;
    }
}

// Of the numbers after each sample z, in blocks of this size, has become a z + b conj(z).
static Correlations correlate(Numbers numbers, size_t block, float complex a, float complex b) {
    Correlations sums = {0};
    float changed[STRETCH];
    for (const float *stretch = numbers.values; stretch < numbers.values + numbers.count; stretch += STRETCH) {
        for (size_t n = 0; n < STRETCH / 2; n++) {
            size_t i = place_of(n, 0, block), q = i + block;
            float complex z = stretch[i] + I * stretch[q], w = a * z + b * conjf(z);
            changed[i] = crealf(w);
            changed[q] = cimagf(w);
        }
        add_stretch(changed, numbers.count, &sums);
    }
    return sums;
}

// What the correlations become under a form's symmetry.
static Correlations under_symmetry(Numbers numbers, const Correlations *held, size_t block) {
    if (block != REAL)
        return correlate(numbers, block, I, 0);
    Correlations later;
    for (size_t lag = 0; lag < LAGS; lag++)
        for (size_t lane = 0; lane < LANES; lane++)
            later.at[lag][lane] = held->at[lag][(lane + 1) % LANES];
    return later;
}

// A plain or binary-coded pulse lies along one line in the plane of I and Q. Its symmetry is a reflection in that line.
static Correlations under_reflection(Numbers numbers, size_t block) {
    double complex squares = 0;
    for (size_t n = 0; n < numbers.count / 2; n++) {
        double complex z = numbers.values[place_of(n, 0, block)] + I * numbers.values[place_of(n, 1, block)];
        squares += z * z;
    }
    return correlate(numbers, block, 0, (float complex)cexp(I * carg(squares)));
}

// The sum of squared differences from a lag on. Lanes that are `period` apart are averaged first, against chance.
static double distance(const Correlations *a, const Correlations *b, size_t first_lag, size_t period) {
    double sum = 0;
    for (size_t lag = first_lag; lag < LAGS; lag++) {
        for (size_t first = 0; first < period; first++) {
            double difference = 0;
            for (size_t lane = first; lane < LANES; lane += period)
                difference += a->at[lag][lane] - b->at[lag][lane];
            sum += difference * difference * (double)period / LANES;
        }
    }
    return sum;
}

// Lag 0 is left out throughout, since the lanes' gains say nothing of their order.
static double colour_of(const Correlations *held) {
    return distance(held, &(Correlations){0}, 1, LANES);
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

// Samples along a line can pass for another form, but for blocks only at the lags within one.
static bool is_clearly_of(size_t block, size_t own, Numbers numbers, const Correlations *held) {
    Correlations as_own = under_symmetry(numbers, held, own), as_other = under_symmetry(numbers, held, block);
    size_t period = 2 * max_size(block, own);
    double least = LEAST_ASYMMETRY * colour_of(held), asymmetry = distance(held, &as_other, 1, period);
    if (distance(held, &as_own, 1, period) <= CLEARLY * asymmetry + least)
        return false;
    if (own == REAL)
        return true;
    Correlations reflected = under_reflection(numbers, own);
    return distance(held, &reflected, 1, period) > CLEARLY / 2 * asymmetry + least ||
           (block != REAL &&
            distance(held, &as_own, LANES, period) > CLEARLY * distance(held, &as_other, LANES, period) + 3 * least);
}

static void compare_forms(const Array *array, Numbers numbers, size_t own, FormFinding *finding) {
    level(numbers);
    Correlations held = correlate(numbers, 1, 1, 0);
    size_t best = own;
    double least = INFINITY;
    for (size_t block = REAL; block <= WIDEST_BLOCK; block += max_size(block, 1)) {
        Correlations changed = under_symmetry(numbers, &held, block);
        // A real beat fits blocks too if one lasts a quarter of its cycle, so real samples win a near tie.
        double asymmetry = distance(&held, &changed, 1, LANES) / (block == REAL ? 2 : 1);
        if (asymmetry < least && (block == own || may_have(array, block)))
            least = asymmetry, best = block;
    }
    if (best != own && is_clearly_of(best, own, numbers, &held))
        describe(best, array, finding);
}

static double kurtosis_of(Numbers numbers, size_t channel) {
    double squares = 0, fourths = 0;
    for (size_t n = channel; n < numbers.count; n += 2) {
        double square = (double)numbers.values[n] * numbers.values[n];
        squares += square;
        fourths += square * square;
    }
    return (double)numbers.count / 2 * fourths / (squares * squares);
}

// A beat that is the same in every sweep needs a few cycles to show its quadrature, so slow ones are not judged.
static bool has_mirrored_beats(Numbers numbers) {
    Correlations held = correlate(numbers, 1, 1, 0), turned = under_symmetry(numbers, &held, 1);
    double trough = 0;
    for (size_t lag = 2; lag < LAGS; lag += 2) {
        double sum = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            sum += held.at[lag][lane];
        trough = fmin(trough, sum / LANES);
    }
    return trough < BEAT_TROUGH && distance(&held, &turned, 1, 2) > MIRROR_ASYMMETRY * colour_of(&held);
}

// Two channels of a sound card, or two columns, are never in blocks. But they need not be I and Q.
static void check_quadrature(Numbers numbers, FormFinding *finding) {
    double left = kurtosis_of(numbers, 0), right = kurtosis_of(numbers, 1);
    bool has_sync = (left < SYNC_KURTOSIS) != (right < SYNC_KURTOSIS);
    if (!has_sync && !(fmax(left, right) < STEADY_KURTOSIS && has_mirrored_beats(numbers)))
        return;
    *finding = (FormFinding){.is_wrong = true};
    error_set(&finding->words,
              "its two channels are not in quadrature, so as I and Q they give each echo a mirror image. If they are "
              "two real channels, such as a beat and its sync, set input.real to true and choose with input.channels");
}

Status form_examine(const Array *array, bool receivers_take_turns, FormFinding *finding, Error *error) {
    SCOPED Pool scratch = {0};
    Numbers numbers;
    size_t own = element_parts(array->element) == 1 ? REAL : max_size(array->form.iq_block, 1);
    *finding = (FormFinding){0};
    if (!array->may_pair_otherwise || (own == REAL ? receivers_take_turns : WIDEST_BLOCK % own))
        return OK;
    TRY(read_numbers(array, &scratch, &numbers, error));
    if (!numbers.count)
        return OK;
    if (!array->dataset.interleaves_channels || array->form.iq_block)
        compare_forms(array, numbers, own, finding);
    else if (array->has_pair_axis)
        check_quadrature(numbers, finding);
    return OK;
}
