#include "config/input.h"

#include "io/capture/coefficients.h"
#include "pipeline/base/numeric.h"

#include <string.h>

const Param input_params[] = {
    {FIELD(InputSettings, dataset, TEXT),
     .help = "The samples: by default /iq, or the file's only complex dataset. In text, a list of columns."},
    {FIELD(InputSettings, q_dataset, TEXT),
     .help = "Q, where `dataset` is I alone. Pairs called I and Q, re and im, or real and imag need no naming."},
    RAW_PARAMS(InputSettings),
    {FIELD(InputSettings, iq_block, COUNT), .min = 1, .max = 1e9,
     .help = "This many values of I come before their values of Q: 2 or 4 for the lanes of a TI capture card, and 1 "
             "for plain pairs."},
    {FIELD(Framing, real, FLAG), .fallback = "false",
     .help = "The samples are real, at `radar.sample_rate_hz`. Not needed where the file says so."},
    {FIELD(Framing, axes, CHOICE), .list_max = MAX_RANK, .choices = role_names,
     .help =
         "The axes in the order that h5py, NumPy or MATLAB shows them. By default those that the file names, or else "
         "(pulse, sample), (cpi, pulse, sample) or (cpi, channel, pulse, sample)."},
    {FIELD(Framing, transmitters, COUNT), .min = 1, .max = 1e6,
     .help = "Of a virtual array, whose channel t x receivers + r is receiver r's echo of transmitter t. By default "
             "the length of the \"transmitter\" axis."},
    {FIELD(Framing, receivers, COUNT), .min = 1, .max = 1e9, .help = "Of that array. Either follows from the other."},
    {FIELD(Framing, fixed_at, COUNT), .list_max = MAX_RANK, .or_single = true, .max = 1e15,
     .help = "The index to take along each axis that is \"fixed\". Not needed if they all have length 1."},
    {FIELD(Framing, shape, COUNT), .list_max = MAX_RANK, .min = -1, .max = 1e15,
     .help = "Reshapes the samples first, as NumPy would, or as MATLAB would in a .mat file. One length may be -1, and "
             "a recording may then stop within a frame."},
    {FIELD(Framing, pulses_per_cpi, COUNT), .min = 1, .max = 1e9, .cycle_offset = offsetof(Framing, pulse_cycle),
     .help = "Cuts the pulse axis into CPIs. A list is a cycle of bursts."},
    {FIELD(Framing, overlap_pulses, COUNT), .max = 1e9, .help = "Pulses that each of those CPIs shares with the next."},
    {FIELD(Framing, samples_per_pri, REAL), .min = 1, .max = 1e9,
     .help = "Cuts a continuous stream into pulses this many samples apart, which may be fractional."},
    {FIELD(Framing, start_sample, REAL), .min = 0, .max = 1e15,
     .help = "Where the stream's first pulse starts (default 0), which may be fractional. `init` finds it."},
    {FIELD(Framing, alignment, CHOICE), CHOICES("interpolate", "nearest"),
     .help = "What is done with a pulse that starts between samples (default interpolate)."},
    {FIELD(Framing, frequency_offset_hz, REAL), .min = -1e15, .max = 1e15, .unit = "Hz",
     .help = "Where the carrier lies in the samples, after any conjugation. It is mixed down to 0."},
    {FIELD(Framing, scale, REAL), .min = 1e-36, .max = 1e36, .help = "Multiplies the samples."},
    {FIELD(Framing, range_gate_m, REAL), .list_max = 2, .min = -1e15, .max = 1e15, .unit = "m",
     .help = "Keeps the samples from the first range to the second."},
    {FIELD(Framing, gate_samples, COUNT), .list_max = 2, .max = 1e15,
     .help = "Or keeps each pulse's samples from the first of these to the second, inclusive."},
    {FIELD(Framing, prf_dataset, TEXT),
     .help = "The PRF of each CPI or pulse: by default prf_hz, if the file has it. \"\" is none."},
    {FIELD(Framing, time_dataset, TEXT), .help = "The same for their times: by default time_s."},
    {FIELD(Framing, azimuth_dataset, TEXT), .help = "The same for their azimuths: by default azimuth_deg."},
    {FIELD(Framing, azimuth_steps, CHOICE), CHOICES("real", "stale"),
     .help = "Whether azimuths that are held for several CPIs are an antenna's real steps, or a slow encoder's stale "
             "readings, which are interpolated. By default they are believed, with a warning."},
    {FIELD(Framing, burst_dataset, TEXT),
     .help = "The pulses of each burst, which cut the CPIs unless `pulses_per_cpi` is given: by default burst_pulses."},
    {FIELD(Framing, ignore_timing, FLAG), .fallback = "false",
     .help = "Takes every CPI to be like the first, and to follow the one before without a gap."},
    {FIELD(Framing, cpis, NUMBERS), .help = "Processes only these CPIs, which keep their numbers."},
    {FIELD(Framing, channels, NUMBERS), .help = "Processes only these channels, which keep their numbers."},
    {FIELD(InputSettings, unsigned_codes, CHOICE), CHOICES("offset_binary", "twos_complement"),
     .help = "What unsigned integer samples mean. They are refused without this or a look-up table."},
    {FIELD(InputSettings, code_bits, COUNT), .min = 1, .max = 32,
     .help = "The width of codes that fill only the low bits of their integers, or that were saved as floats."},
    {FIELD(InputSettings, lookup_table, REAL), .list_max = 1 << 16, .min = -1e18, .max = 1e18,
     .help = "The value of each 8 or 16-bit code, from code 0."},
    {FIELD(InputSettings, lookup_dataset, TEXT), .help = "Or the dataset of the capture that holds those values."},
    {FIELD(InputSettings, swap_iq, FLAG), .fallback = "false", .help = "Exchanges I and Q, before any conjugation."},
    {FIELD(InputSettings, conjugate, FLAG), .fallback = "false",
     .help =
         "Conjugates the samples, which reverses their sweep and their Doppler. `radar.sweep` describes the result."},
    {FIELD(InputSettings, invert_doppler, FLAG), .fallback = "false", .help = "Reverses Doppler alone."},
    {0},
};

static List lookup_of(const InputSettings *input) {
    return input->lookup_dataset ? input->lookup_values : input->lookup_table;
}

static Status check_codes(const InputSettings *input, Element element, Error *error) {
    bool looks_up = input->lookup_dataset || input->lookup_table.count;
    size_t type_bits = element_bits(element);
    if (input->lookup_dataset && input->lookup_table.count)
        return FAIL(error, ".lookup_table: give either that or lookup_dataset");
    if (looks_up && input->unsigned_codes != NO_CHOICE)
        return FAIL(error, ".unsigned_codes: the look-up table already says what the codes mean");
    if (input->code_bits != UNSET && !looks_up && input->unsigned_codes == NO_CHOICE)
        return FAIL(error, ".code_bits: needs unsigned_codes or a look-up table");
    if (input->code_bits != UNSET && input->code_bits > type_bits)
        return FAIL(error, ".code_bits: %zu are more than the %zu bits of %s", input->code_bits, type_bits,
                    element_name(element));
    return OK;
}

static Status check_real(const InputSettings *input, Error *error) {
    const char *key = input->q_dataset   ? "q_dataset"
                      : input->swap_iq   ? "swap_iq"
                      : input->conjugate ? "conjugate"
                                         : NULL;
    if (input->framing.real && key)
        return FAIL(error, ".%s: real samples have no Q%s", key,
                    input->q_dataset ? "" : "; if Doppler comes out reversed, set invert_doppler");
    return OK;
}

static bool has_table(Element element) {
    return element_bits(element) <= 16;
}

// NAN where the look-up table has none.
static double value_of_code(const InputSettings *input, size_t code, size_t codes) {
    List values = lookup_of(input);
    double half = (double)codes / 2;
    if (values.count)
        return code < values.count ? values.items[code] : NAN;
    if (input->unsigned_codes == CODES_OFFSET_BINARY)
        return (double)code - half;
    return (double)code < half ? (double)code : (double)code - (double)codes;
}

// A value for every bit pattern of the element.
static Status expand_table(const InputSettings *input, Element element, Pool *pool, float **table, Error *error) {
    size_t patterns = unpack_table_length(element), given = lookup_of(input).count;
    size_t codes = input->code_bits == UNSET ? patterns : (size_t)1 << input->code_bits;
    if (given > codes)
        return FAIL(error, ".%s: has %zu values for %zu codes",
                    input->lookup_dataset ? "lookup_dataset" : "lookup_table", given, codes);
    TRY(NEW(*table, patterns, pool, error));
    for (size_t p = 0; p < patterns; p++)
        (*table)[p] = (float)value_of_code(input, p % codes, codes);
    return OK;
}

Status input_unpacking(const InputSettings *input, Element element, Pool *pool, Unpack *unpack, Error *error) {
    int codes = input->reader_decodes ? NO_CHOICE : input->unsigned_codes;
    TRY(check_real(input, error));
    TRY(check_codes(input, element, error));
    *unpack = (Unpack){codes == CODES_OFFSET_BINARY, input->conjugate, input->invert_doppler, input->swap_iq,
                       codes != NO_CHOICE && input->code_bits != UNSET ? input->code_bits : 0};
    float *table = NULL;
    if (lookup_of(input).count && has_table(element))
        TRY(expand_table(input, element, pool, &table, error));
    unpack->table = table;
    return OK;
}

static Status load_table(const Capture *capture, InputSettings *input, Pool *lasting, Error *error) {
    SCOPED Pool scratch = {0};
    Matrix matrix;
    List values;
    TRY(coefficients_read(capture, input->lookup_dataset, &scratch, &matrix, error));
    values.count = matrix.rows * matrix.columns;
    TRY(NEW(values.items, values.count, input->lookup_values.count ? &scratch : lasting, error));
    for (size_t i = 0; i < values.count; i++) {
        if (min_size(matrix.rows, matrix.columns) > 1 || cimag(matrix.items[i]) != 0)
            return FAIL(error, "%s: %s is not one list of real numbers", capture->path, input->lookup_dataset);
        values.items[i] = creal(matrix.items[i]);
    }
    if (!input->lookup_values.count)
        input->lookup_values = values;
    if (values.count != input->lookup_values.count ||
        memcmp(values.items, input->lookup_values.items, values.count * sizeof *values.items) != 0)
        return FAIL(error, "%s: %s differs from that of the first file; run them apart", capture->path,
                    input->lookup_dataset);
    return OK;
}

// The device decodes, unless some codes have no finite value or are marked as missing. The reader then does, so that
// those samples are counted and located like any others that are not finite.
static Status place_decoding(InputSettings *input, Array *array, Pool *pool, Error *error) {
    float *table;
    TRY(expand_table(input, array->element, pool, &table, error));
    for (uint32_t p = 0; p < unpack_table_length(array->element); p++) {
        table[p] = array_code_is_missing(array, p) ? NAN : table[p];
        input->reader_decodes |= !isfinite(table[p]);
    }
    if (input->reader_decodes)
        array_look_up(array, table);
    return OK;
}

// What the config says of the codes comes before what the file does.
static void override_packing(Array *array) {
    const Packing *packing = array->dataset.store->packing;
    array_keep_codes(array);
    if (packing && array->conversion.number.kind != NUMBER_FLOAT &&
        (packing_scales(packing) || !has_table(array->element)))
        WARN(&array->warning, "its %s not applied, since the config's input says what its codes mean",
             packing_scales(packing) ? "scale_factor and add_offset are" : "fill value is");
}

static Status check_meaning(InputSettings *input, Array *array, Pool *pool, Error *error) {
    bool looks_up = lookup_of(input).count, decodes = looks_up || input->unsigned_codes != NO_CHOICE;
    if (decodes)
        override_packing(array);
    TRY(check_real(input, error));
    TRY(check_codes(input, array->element, error));
    if (looks_up && !has_table(array->element))
        return FAIL(error, ".%s: codes have 8 or 16 bits, but %s in %s is %s",
                    input->lookup_dataset ? "lookup_dataset" : "lookup_table", array->name, array->path,
                    number_name(array->dataset.store->record.number, !input->framing.real).text);
    if (array->is_unsigned && !decodes)
        return FAIL(error,
                    ".unsigned_codes: needed, since %s in %s is unsigned: \"offset_binary\" or \"twos_complement\"; or "
                    "give a look-up table",
                    array->name, array->path);
    if (!array->is_unsigned && input->unsigned_codes != NO_CHOICE && input->code_bits == UNSET)
        return FAIL(error, ".unsigned_codes: %s in %s is not unsigned; if it holds such codes, give their code_bits",
                    array->name, array->path);
    return decodes && has_table(array->element) ? place_decoding(input, array, pool, error) : OK;
}

// What the reader must give for a sample to be zero once it is decoded, or as near as a look-up table comes.
static double zero_code(const InputSettings *input, Element element) {
    List values = lookup_of(input);
    size_t nearest = 0, bits = input->code_bits == UNSET ? element_bits(element) : input->code_bits;
    if (input->reader_decodes)
        return 0;
    for (size_t v = 1; v < values.count; v++)
        nearest = fabs(values.items[v]) < fabs(values.items[nearest]) ? v : nearest;
    return input->unsigned_codes == CODES_OFFSET_BINARY ? ldexp(0.5, (int)bits) : (double)nearest;
}

// A stream's pulses are placed by counting samples. Pulses that `shape` cuts may have been recorded one by one, with
// gaps between them by design.
static bool is_one_stream(const Framing *framing, const Array *array) {
    const List *asked = &framing->shape;
    double channels = 1;
    for (size_t d = 1; d < asked->count; d++)
        channels *= asked->items[d];
    return framing_is_stream(framing) && !array->dataset.imaginary &&
           (!asked->count ||
            (asked->items[0] < 0 && channels * (double)array->shape.length[0] == (double)shape_size(&array->shape)));
}

static Status handle_gaps(const InputSettings *input, Array *array, Pool *pool, Error *error) {
    const Gaps *gaps = &array->dataset.gaps;
    if (!gaps->places.count)
        return OK;
    if (is_one_stream(&input->framing, array) && gaps_can_be_bridged(gaps, array->shape.length[0])) {
        WARN(&array->warning, "the lost samples are read as zeros, so that later pulses keep their places");
        return array_bridge_gaps(array, zero_code(input, array->element), pool, error);
    }
    WARN(&array->warning, "later pulses are misplaced unless each stretch holds whole pulses; if not, run the "
                          "stretches apart, with input.start_sample and input.cpis");
    return OK;
}

// The file's names for its axes are taken only if each is a role's.
static Status take_axis_names(Framing *framing, Array *array, Pool *pool, Error *error) {
    List axes = {array->shape.rank};
    unsigned named = 0;
    TRY(NEW(axes.items, MAX_RANK, pool, error));
    for (size_t d = 0; d < axes.count; d++) {
        const char *name = array->dataset.axis_names[d];
        Role role = 0;
        while (name && role < ROLES && strcmp(name, role_names[role]) != 0)
            role++;
        if (!name || role == ROLES)
            return OK;
        axes.items[d] = role;
        named |= 1U << role;
    }
    array->has_named_axes = named >> ROLE_SAMPLE & 1 && !(named >> ROLE_PULSE & 1 && framing_is_stream(framing));
    if (array->has_named_axes)
        framing->axes = axes;
    return OK;
}

SampleNames input_sample_names(const InputSettings *input) {
    return (SampleNames){
        input->dataset, input->q_dataset, {input->framing.real, input->iq_block == UNSET ? 0 : input->iq_block}};
}

Status input_samples(const Capture *capture, InputSettings *input, const char *label, Pool *lasting, Pool *pool,
                     Array **array, Error *error) {
    SampleNames names = input_sample_names(input);
    TRY(capture_samples(capture, &names, pool, array, error));
    input->framing.real = (*array)->form.real;
    if ((*array)->dataset.is_offset_binary && input->unsigned_codes == NO_CHOICE && !input->lookup_table.count)
        input->unsigned_codes = CODES_OFFSET_BINARY;
    if (!input->framing.axes.count && !input->framing.shape.count)
        TRY(take_axis_names(&input->framing, *array, lasting, error));
    if (!input->dataset)
        TRY(pool_printf(lasting, &input->dataset, error, "%s", names.name));
    if (!input->q_dataset && names.q_name)
        TRY(pool_printf(lasting, &input->q_dataset, error, "%s", names.q_name));
    if (input->lookup_dataset)
        TRY_AT(load_table(capture, input, lasting, error), error, "%s: input.lookup_dataset: ", label);
    TRY_AT(check_meaning(input, *array, pool, error), error, "%s: input", label);
    return handle_gaps(input, *array, pool, error);
}
