#include "io/inspect.h"

#include "pipeline/numeric.h"

#include <stdlib.h>

enum { STRETCHES = 32, STRETCH_SAMPLES = 1 << 15 };
enum { LEAST_TO_JUDGE = 32, LONG_ZEROS = 1024 }; // samples

#define NOTE(inspection, pool, error, ...)                                                                             \
    do {                                                                                                               \
        const char *sign;                                                                                              \
        TRY(pool_printf(pool, &sign, error, __VA_ARGS__));                                                             \
        TRY(vector_append(&(inspection)->signs, (const void *)&sign, 1, sizeof sign, pool, error));                    \
    } while (0)

// I and Q in turn. Steps that set samples aside shorten it.
typedef struct {
    double *parts;
    size_t count;
    double type_lowest, type_highest; // infinite for floats
} Parts;

static Status read_stretches(Array *array, Inspection *inspection, Pool *pool, Parts *parts, Error *error) {
    SCOPED Pool scratch = {0};
    Shape line = {1, {inspection->samples}};
    size_t stretches = inspection->samples > STRETCHES * STRETCH_SAMPLES ? STRETCHES : 1;
    size_t length = stretches > 1 ? STRETCH_SAMPLES : inspection->samples;
    size_t spacing = stretches > 1 ? (inspection->samples - length) / (stretches - 1) : 0;
    Number number = array->conversion.number;
    char *stored;
    inspection->examined = stretches * length;
    *parts = (Parts){NULL, 2 * inspection->examined, -INFINITY, INFINITY};
    TRY(NEW(parts->parts, parts->count, pool, error));
    TRY(NEW(stored, parts->count * number.bytes, &scratch, error));
    for (size_t s = 0; s < stretches; s++)
        TRY(array_read_reshaped(array, &line, &(Box){{s * spacing}, {length}}, stored + 2 * s * length * number.bytes,
                                error));
    Lattice lattice = {1, {{parts->count, (ptrdiff_t)number.bytes, sizeof(double)}}};
    lattice_convert(&lattice, number, stored, &(Conversion){{NUMBER_FLOAT, sizeof(double)}}, (char *)parts->parts);
    if (number.kind != NUMBER_FLOAT) {
        double codes = ldexp(1, 8 * (int)number.bytes);
        parts->type_lowest = number.kind == NUMBER_SIGNED ? -codes / 2 : 0;
        parts->type_highest = parts->type_lowest + codes - 1;
    }
    return OK;
}

static size_t longest_zeros(const Parts *parts) {
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < parts->count; i += 2) {
        run = parts->parts[i] == 0 && parts->parts[i + 1] == 0 ? run + 1 : 0;
        longest = max_size(longest, run);
    }
    return longest;
}

// Drops the samples that are not finite, or that have `fill` for both I and Q, and returns their number.
static size_t set_aside(Parts *parts, double fill) {
    size_t before = parts->count;
    parts->count = 0;
    for (size_t i = 0; i < before; i += 2) {
        double a = parts->parts[i], b = parts->parts[i + 1];
        if (isfinite(a) && isfinite(b) && !(a == fill && b == fill)) {
            parts->parts[parts->count++] = a;
            parts->parts[parts->count++] = b;
        }
    }
    return (before - parts->count) / 2;
}

static void find_range(const Parts *parts, double *lowest, double *highest) {
    *lowest = INFINITY;
    *highest = -INFINITY;
    for (size_t i = 0; i < parts->count; i++) {
        *lowest = fmin(*lowest, parts->parts[i]);
        *highest = fmax(*highest, parts->parts[i]);
    }
}

// A fill value is an extreme one, in I and Q at once. Clipping more often takes one without the other.
static double find_fill(const Parts *parts) {
    double ends[2];
    find_range(parts, &ends[0], &ends[1]);
    for (const double *end = ends; end < ends + 2; end++) {
        size_t both = 0, one = 0;
        for (size_t i = 0; i < parts->count; i += 2) {
            both += parts->parts[i] == *end && parts->parts[i + 1] == *end;
            one += (parts->parts[i] == *end) != (parts->parts[i + 1] == *end);
        }
        bool is_customary = *end == parts->type_lowest || *end == parts->type_highest || fabs(*end) >= 1e30 ||
                            *end == -999 || *end == -9999 || *end == -32768;
        if (is_customary && *end != 0 && both > one)
            return *end;
    }
    return NAN;
}

// As the upper half of a float32, it would give a magnitude between 2^-30 and 2^30.
static bool is_float_exponent(double code) {
    int exponent = ((int)code & 0x7fff) >> 7;
    return abs(exponent - 127) <= 30;
}

// Floats that are read as int16 have all their exponents in Q, and in I the ends of their fractions.
static bool are_halves_of_floats(const Parts *parts) {
    size_t nonzero = 0, in_i = 0, in_q = 0;
    for (size_t i = 0; parts->type_lowest == INT16_MIN && i < parts->count; i += 2) {
        nonzero += parts->parts[i + 1] != 0;
        in_i += is_float_exponent(parts->parts[i]);
        in_q += is_float_exponent(parts->parts[i + 1]);
    }
    return nonzero >= LEAST_TO_JUDGE && 100 * in_q >= 99 * nonzero && 2 * in_i < nonzero;
}

// Small signals crowd the middle codes in offset binary, and the two ends in two's complement.
static void decode(Parts *parts, Inspection *inspection) {
    double lowest, highest;
    find_range(parts, &lowest, &highest);
    if (lowest < 0 || highest < 2 || highest >= 0x1p32 || parts->count < 2 * LEAST_TO_JUDGE)
        return;
    size_t codes = power_of_two((size_t)highest + 1), middling = 0, small = 0;
    double half = (double)codes / 2;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->parts[i] != floor(parts->parts[i]))
            return;
        middling += fabs(parts->parts[i] + 0.5 - half) < half / 2;
        small += parts->parts[i] < half;
    }
    bool offset = 2 * middling > parts->count;
    if (!offset && 20 * min_size(small, parts->count - small) < parts->count)
        return;
    inspection->unsigned_codes = offset ? CODES_OFFSET_BINARY : CODES_TWOS_COMPLEMENT;
    inspection->code_bits = (size_t)log2((double)codes);
    for (size_t i = 0; i < parts->count; i++)
        parts->parts[i] -= offset ? half : parts->parts[i] >= half ? 2 * half : 0;
    parts->type_lowest = -half;
    parts->type_highest = half - 1;
}

// Clipping piles numbers up at an end of their range, beyond what the next value inside has. A steady tone does so
// too, but by less than twice.
static size_t count_clipped(const Parts *parts, double lowest, double highest) {
    double inner_lowest = highest, inner_highest = lowest;
    for (const double *x = parts->parts; x < parts->parts + parts->count; x++) {
        inner_lowest = *x > lowest ? fmin(inner_lowest, *x) : inner_lowest;
        inner_highest = *x < highest ? fmax(inner_highest, *x) : inner_highest;
    }
    size_t at_ends = 0, inside = 0, samples = 0;
    for (size_t i = 0; i < parts->count; i += 2) {
        size_t before = at_ends;
        for (const double *x = parts->parts + i; x < parts->parts + i + 2; x++) {
            at_ends += *x == lowest || *x == highest;
            inside += *x == inner_lowest || *x == inner_highest;
        }
        samples += at_ends > before;
    }
    bool at_limit = lowest == parts->type_lowest || highest == parts->type_highest;
    bool has_levels = inner_lowest < inner_highest; // unlike a binary code
    return has_levels && at_ends > (at_limit ? 2 : 3) * inside + 3 ? samples : 0;
}

static void measure(const Parts *parts, Inspection *inspection) {
    double power = 0, samples = (double)max_size(parts->count / 2, 1);
    for (size_t i = 0; i < parts->count; i += 2) {
        inspection->mean += (parts->parts[i] + I * parts->parts[i + 1]) / samples;
        power += (parts->parts[i] * parts->parts[i] + parts->parts[i + 1] * parts->parts[i + 1]) / samples;
    }
    inspection->rms = sqrt(power);
    if (parts->count)
        find_range(parts, &inspection->lowest, &inspection->highest);
    inspection->clipped = count_clipped(parts, inspection->lowest, inspection->highest);
}

static Status list_signs(Inspection *found, size_t ordinary, Pool *pool, Error *error) {
    double percent = 100 / (double)found->examined, offset = cabs(found->mean) / found->rms;
    if (found->longest_zeros == found->examined)
        NOTE(found, pool, error, "all zeros");
    else if (found->longest_zeros >= LONG_ZEROS)
        NOTE(found, pool, error, "a run of %zu zeros or more, as if samples had been dropped or never written",
             found->longest_zeros);
    if (found->non_finite)
        NOTE(found, pool, error, "NaNs or infinities in %zu samples (%.2g%%), which a run reads as zero",
             found->non_finite, percent * (double)found->non_finite);
    if (found->fills)
        NOTE(found, pool, error, "fill values: %zu samples (%.2g%%) have %.10g for both I and Q", found->fills,
             percent * (double)found->fills, found->fill);
    if (found->code_bits)
        NOTE(found, pool, error,
             "unsigned-looking codes: unless they index a table, try input.unsigned_codes \"%s\" with input.code_bits "
             "%zu, as the figures here assume",
             found->unsigned_codes == CODES_OFFSET_BINARY ? "offset_binary" : "twos_complement", found->code_bits);
    if (found->clipped)
        NOTE(found, pool, error, "clipping: %zu samples (%.2g%%) reach %.10g or %.10g", found->clipped,
             percent * (double)found->clipped, found->lowest, found->highest);
    if (offset > 0.1 && offset > 4 / sqrt((double)ordinary)) // the mean of noise is seldom above the latter
        NOTE(found, pool, error, "a DC offset: the mean, %.4g%+.4gj, is %.0f%% of the RMS", creal(found->mean),
             cimag(found->mean), 100 * offset);
    return OK;
}

Status array_inspect(Array *array, Pool *pool, Inspection *inspection, Error *error) {
    SCOPED Pool scratch = {0};
    Parts parts;
    *inspection = (Inspection){shape_size(&array->shape), .unsigned_codes = NO_CHOICE};
    if (*array->warning.message)
        NOTE(inspection, pool, error, "%s", array->warning.message);
    if (inspection->samples == 0)
        return OK;
    TRY_AT(read_stretches(array, inspection, &scratch, &parts, error), error, "%s: %s: ", array->path, array->name);
    if (are_halves_of_floats(&parts))
        NOTE(inspection, pool, error,
             "these look like floats that are read as integers; if the file is raw, try input.raw_type \"float32\"");
    inspection->longest_zeros = longest_zeros(&parts);
    inspection->non_finite = set_aside(&parts, NAN);
    inspection->fill = find_fill(&parts);
    inspection->fills = set_aside(&parts, inspection->fill);
    decode(&parts, inspection);
    measure(&parts, inspection);
    return list_signs(inspection, parts.count / 2, pool, error);
}
