#include "io/capture/inspect.h"

#include "io/capture/framing/layout.h"
#include "io/capture/health/checks.h"
#include "io/capture/health/examine.h"
#include "io/capture/health/form.h"
#include "io/capture/health/health.h"

enum { PIECE_SAMPLES = 1 << 20, EXAMINED_SAMPLES = 1 << 25, MOST_PIECES = 1 << 12, LEAST_ROW = 16, LONG_ROW = 256 };

// An array is read in pieces, each of which is part of one CPI.
typedef struct {
    Array *array;
    Role roles[MAX_RANK];
    size_t counts[MAX_RANK]; // of a piece, along each axis
    size_t lengths[ROLES];   // the same, for each role
    size_t pieces;
    char *stored;
    float *parts;
    Codes codes;
    Findings findings;
    Examiner examiner;
    size_t counted; // samples in the sums
    double power;
    double complex sum;
} Inspector;

// As a run would take them, but for last axes of length 1, which are passed over. A short last axis is the channels,
// and so is one that has a row for each station.
static void guess_roles(const Shape *shape, size_t stations, Role *roles) {
    size_t rank = shape->rank;
    for (size_t d = 0; d < shape->rank; d++)
        roles[d] = ROLE_CPI;
    while (rank > 1 && shape->length[rank - 1] == 1)
        rank--;
    if (rank > 1 && shape->length[rank - 1] < LEAST_ROW && shape->length[rank - 2] >= LONG_ROW)
        roles[--rank] = ROLE_CHANNEL;
    else if (rank > 1 && shape->length[rank - 2] == stations)
        roles[rank - 2] = ROLE_CHANNEL;
    else if (rank > 3)
        roles[rank - 3] = ROLE_CHANNEL;
    if (rank > 0)
        roles[rank - 1] = ROLE_SAMPLE;
    if (rank > 1 && roles[rank - 2] == ROLE_CPI)
        roles[rank - 2] = ROLE_PULSE;
}

static void choose_pieces(Inspector *self, AxisHints hints) {
    const Shape *shape = &self->array->shape;
    List axes = hints.axes;
    bool is_taken[ROLES] = {0};
    guess_roles(shape, hints.stations, self->roles);
    for (size_t d = 0; d < shape->rank && axes.count == shape->rank; d++) {
        Role role = (Role)axes.items[d];
        self->roles[d] = role >= ROLE_TRANSMITTER || is_taken[role] ? ROLE_CPI : role;
        is_taken[self->roles[d]] = true;
    }
    static const Role by_need[] = {ROLE_CHANNEL, ROLE_SAMPLE, ROLE_PULSE, ROLE_CPI};
    size_t room = PIECE_SAMPLES;
    self->pieces = 1;
    for (const Role *role = by_need; role < by_need + COUNT(by_need); role++) {
        self->lengths[*role] = 1;
        for (size_t d = 0; d < shape->rank; d++) {
            if (self->roles[d] != *role)
                continue;
            size_t cuts = divide_up(shape->length[d], *role == ROLE_CPI ? 1 : room);
            self->lengths[*role] = self->counts[d] = divide_up(shape->length[d], cuts);
            self->pieces *= divide_up(shape->length[d], self->counts[d]);
            room /= self->counts[d];
        }
    }
}

// Reads a piece as floats, and describes it.
static Status read_piece(Inspector *self, size_t number, SampleBlock *block, Error *error) {
    const Shape *shape = &self->array->shape;
    Number stored = self->array->conversion.number;
    Slice slice = {.data = self->stored};
    size_t starts[ROLES] = {0}, lengths[ROLES] = {1, 1, 1, 1}, cpis = 1;
    for (size_t d = shape->rank; d-- > 0;) {
        Role role = self->roles[d];
        size_t cuts = divide_up(shape->length[d], self->counts[d]), start = number % cuts * self->counts[d];
        number /= cuts;
        slice.box.start[d] = start;
        lengths[role] = slice.box.count[d] = min_size(self->counts[d], shape->length[d] - start);
        starts[role] += role == ROLE_CPI ? start * cpis : start;
        cpis *= role == ROLE_CPI ? shape->length[d] : 1;
    }
    size_t map = lengths[ROLE_PULSE] * lengths[ROLE_SAMPLE], samples = lengths[ROLE_CHANNEL] * map;
    size_t strides[ROLES] = {samples, map, lengths[ROLE_SAMPLE], 1};
    for (size_t d = 0; d < shape->rank; d++)
        slice.stride[d] = strides[self->roles[d]] * element_size(self->array->element);
    TRY(array_read_slices(self->array, shape, &slice, 1, error));
    size_t parts = element_parts(self->array->element); // a real sample's Q stays 0
    Lattice lattice = {1, {{parts * samples, (ptrdiff_t)stored.bytes, (ptrdiff_t)(2 / parts * sizeof(float))}}};
    lattice_convert(&lattice, stored, self->stored, &(Conversion){{NUMBER_FLOAT, sizeof(float)}}, (char *)self->parts);
    self->examiner.channels.count = lengths[ROLE_CHANNEL];
    *block = (SampleBlock){.examiner = &self->examiner,
                           .data = self->parts,
                           .pulses = lengths[ROLE_PULSE],
                           .samples = lengths[ROLE_SAMPLE],
                           .pulse_stride = lengths[ROLE_SAMPLE],
                           .channel_stride = map,
                           .among = 1,
                           .cpi = (int)min_size(starts[ROLE_CPI], INT32_MAX),
                           .first_pulse = starts[ROLE_PULSE],
                           .first_sample = starts[ROLE_SAMPLE],
                           .has_known_gaps = self->array->dataset.gaps.places.count > 0,
                           .peak = peak_of_floats(self->parts, 2 * samples)};
    return OK;
}

// Codes that the first piece shows are decoded in all, so that the other checks and the figures see the signal.
static void decode(Inspector *self, SampleBlock *block, bool is_first) {
    Probes probes;
    Map map = block_map(block, 0);
    size_t samples = self->examiner.channels.count * map.size;
    if (self->array->dataset.is_offset_binary) {
        self->codes = (Codes){FAULT_OFFSET_BINARY, element_bits(self->array->element)};
    } else if (is_first) {
        map_overview(map, &probes);
        self->codes = guess_codes(&probes);
        if (self->codes.bits)
            map_note(map, 0, self->codes.kind, (double)self->codes.bits, 0);
    }
    decode_codes(self->codes, self->parts, 2 * samples);
    for (size_t n = 0; n < samples && self->examiner.real_samples; n++)
        self->parts[2 * n + 1] = 0;
}

static void add_figures(Inspector *self, size_t count, Inspection *inspection) {
    const FaultTally *fills = &self->findings.of[FAULT_FILL];
    double fill = fills->place_count ? fills->places[0].value : NAN;
    for (size_t n = 0; n < count; n++) {
        double i = self->parts[2 * n], q = self->parts[2 * n + 1], other = self->examiner.real_samples ? i : q;
        double low = i < other ? i : other, high = i < other ? other : i;
        if (i == fill && other == fill)
            continue;
        inspection->lowest = self->counted && inspection->lowest < low ? inspection->lowest : low;
        inspection->highest = self->counted && inspection->highest > high ? inspection->highest : high;
        self->counted++;
        self->sum += i + I * q;
        self->power += i * i + q * q;
    }
    inspection->examined += count;
}

static Status examine_pieces(Inspector *self, Inspection *inspection, Error *error) {
    SCOPED Pool scratch = {0};
    size_t size = self->lengths[ROLE_CHANNEL] * self->lengths[ROLE_PULSE] * self->lengths[ROLE_SAMPLE];
    size_t count = min_size(self->pieces, min_size(EXAMINED_SAMPLES / size, MOST_PIECES));
    TRY(NEW(self->stored, 2 * size * self->array->conversion.number.bytes, &scratch, error));
    TRY(NEW(self->parts, 2 * size, &scratch, error));
    for (size_t p = 0; p < count; p++) {
        SampleBlock block;
        double share = count > 1 ? (double)p / (double)(count - 1) : 0;
        TRY(read_piece(self, (size_t)round(share * (double)(self->pieces - 1)), &block, error));
        decode(self, &block, p == 0);
        TRY(health_examine(&block, 1, error));
        add_figures(self, self->examiner.channels.count * block.channel_stride, inspection);
    }
    return OK;
}

static Status add_sign(Inspection *inspection, const Error *words, Pool *pool, Error *error) {
    const char *sign;
    TRY(pool_printf(pool, &sign, error, "%s", words->message));
    return vector_append(&inspection->signs, (const void *)&sign, 1, sizeof sign, pool, error);
}

Status array_inspect(Array *array, AxisHints hints, Pool *pool, Inspection *inspection, Error *error) {
    Inspector self = {array, .examiner = {&self.findings, .element = ELEMENT_COMPLEX64, .scale = 1,
                                          .real_samples = array->form.real}};
    FormFinding form;
    Error words;
    *inspection = (Inspection){shape_size(&array->shape)};
    if (*array->warning.message)
        TRY(add_sign(inspection, &array->warning, pool, error));
    if (inspection->samples == 0)
        return OK;
    TRY_AT(form_examine(array, axes_interleave_rows(hints.axes), &form, error), error, "%s: %s: ", array->path,
           array->name);
    if (form.is_wrong)
        TRY(add_sign(inspection, &form.words, pool, error));
    choose_pieces(&self, hints);
    TRY_AT(examine_pieces(&self, inspection, error), error, "%s: %s: ", array->path, array->name);
    double counted = fmax((double)self.counted - (double)self.findings.of[FAULT_NOT_FINITE].samples, 1);
    inspection->codes = self.codes;
    inspection->mean = self.sum / counted;
    inspection->rms = sqrt(self.power / counted);
    if (self.findings.of[FAULT_CONSTANT].cpis == self.pieces) // a table of constants, and no recording
        self.findings.of[FAULT_CONSTANT] = (FaultTally){0};
    if (hints.is_triangle)
        self.findings.of[FAULT_ALTERNATE_SWEEPS] = (FaultTally){0};
    for (SampleFault fault = 0; fault < FAULTS; fault++)
        if (findings_describe(&self.findings, fault, &words))
            TRY(add_sign(inspection, &words, pool, error));
    double offset = cabs(inspection->mean) / inspection->rms;
    error_set(&words, array->form.real ? "a DC offset: the mean, %.4g" : "a DC offset: the mean, %.4g%+.4gj",
              creal(inspection->mean), cimag(inspection->mean));
    error_append(&words, ", is %.0f%% of the RMS", 100 * offset);
    bool is_offset = offset > 0.1 && offset > 4 / sqrt(counted); // the mean of noise is seldom above the latter
    return is_offset ? add_sign(inspection, &words, pool, error) : OK;
}
