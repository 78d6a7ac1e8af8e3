// Chains that are pushed whole CPIs. Each push is a source for each mode, which reads the caller's memory.
#include "api/array.h"
#include "api/chain.h"
#include "config/params.h"
#include "io/capture/health/examine.h"
#include "stages/unpack/unpack.h"

// Creating

// What the caller will push, and any CPIs of it whose noise is to be measured.
typedef struct {
    rc_type type;
    size_t shape[3];
    const void *data;
    size_t cpis;
} Samples;

static Status check_pulses(const cJSON *lengths, size_t pulses, Error *error) {
    double most = cJSON_GetNumberValue(lengths);
    for (const cJSON *length = cJSON_IsArray(lengths) ? lengths->child : NULL; length; length = length->next)
        most = fmax(most, cJSON_GetNumberValue(length));
    if (isnan(most) || most == (double)pulses)
        return OK;
    return FAIL(error, "input.pulses_per_cpi: is %s%g, but a pushed CPI has %zu",
                cJSON_IsArray(lengths) ? "up to " : "", most, pulses);
}

// Whether "axes" names them in the order of a push, as the config of a file in that order does.
static bool is_in_push_order(const cJSON *axes, const cJSON *input) {
    static const char *const order[] = {"cpi", "transmitter", "channel", "pulse", "sample", NULL};
    enum { TRANSMITTER = 1, PULSE = 3, SAMPLE };
    int last = -1;
    for (const cJSON *axis = axes->child; axis; axis = axis->next) {
        int place = cJSON_IsString(axis) ? index_of(axis->valuestring, order) : NO_CHOICE;
        if (place <= last || (place == SAMPLE && last != PULSE) ||
            (place == TRANSMITTER && !json_get(input, "transmitters")))
            return false;
        last = place;
    }
    return true;
}

// A run spells these out in its config, though they say nothing that is not so of a push.
static bool is_idle(const cJSON *item, const cJSON *input) {
    if (strcmp(item->string, "axes") == 0)
        return is_in_push_order(item, input);
    return strcmp(item->string, "dataset") == 0 || cJSON_IsFalse(item);
}

// To pass over a key that says how to cut up a file would be to misread the caller's samples.
static Status check_input(const cJSON *input, size_t pulses, Error *error) {
    static const char *const keys[] = {"pulses_per_cpi", "overlap_pulses", "conjugate", "invert_doppler", "swap_iq",
                                       "unsigned_codes", "code_bits",      "real",      "transmitters",   "receivers"};
    TRY(check_pulses(json_get(input, "pulses_per_cpi"), pulses, error));
    for (const cJSON *item = cJSON_IsObject(input) ? input->child : NULL; item; item = item->next) {
        size_t k = 0;
        while (k < COUNT(keys) && strcmp(keys[k], item->string) != 0)
            k++;
        if (k < COUNT(keys) || is_idle(item, input))
            continue;
        error_set(error, "input.%.100s: pushed samples are already cut into CPIs, so \"input\" may have only ",
                  item->string);
        for (k = 0; k < COUNT(keys); k++)
            error_append(error, k ? ", %s" : "%s", keys[k]);
        error_append(error, "; rc_chain_create_stream cuts samples up");
        return FAILED;
    }
    return OK;
}

static Status element_of(rc_type type, const cJSON *input, Element *element, Error *error) {
    static const Element integers[] = {[1] = ELEMENT_INT8, [2] = ELEMENT_INT16, [4] = ELEMENT_INT32};
    Record record;
    TRY(type_record(type, &record, error));
    Number number = record.number;
    if (number.bytes == sizeof(double))
        return FAIL(error, "type: pushed CPIs are of integers or of 32-bit floats, and not of doubles");
    if (cJSON_IsTrue(json_get(input, "real")) != (record.parts == 1))
        return FAIL(error, "type: the samples are %s, which input.real must say too",
                    record.parts == 1 ? "real" : "I/Q");
    if (number.kind == NUMBER_UNSIGNED && !json_get(input, "unsigned_codes"))
        return FAIL(error, "type: the samples are unsigned, so input.unsigned_codes is needed");
    *element =
        element_with_parts(number.kind == NUMBER_FLOAT ? ELEMENT_COMPLEX64 : integers[number.bytes], record.parts);
    return OK;
}

static Status plan_config(rc_chain *self, Element element, const Samples *samples, Pool *pool, Chain *planned,
                          Error *error) {
    const cJSON *input = json_get(self->config, "input");
    TRY(check_input(input, samples->shape[1], error));
    if (element_with_parts(element, 2) == ELEMENT_COMPLEX64 && json_get(input, "unsigned_codes"))
        return FAIL(error, "input.unsigned_codes: the samples are not integers");
    if (samples->cpis)
        TRY(chain_measure_noise(self->config, self->registry, element, samples->shape, samples->data, samples->cpis,
                                error));
    TRY(chain_plan(self->config, self->registry, element, samples->shape, pool, planned, error));
    const Cube *cube = &planned->modes->start->cube;
    if (cube->strip.in_blocks && !json_get(input, "overlap_pulses"))
        return FAIL(error, "input.overlap_pulses: needed, since pushed blocks of a strip must overlap by %zu or more",
                    cube->cpi_pulses - cube->cpi_step);
    return OK;
}

static Status plan(rc_chain *self, const void *arguments, Pool *pool, Chain *planned, Error *error) {
    const Samples *samples = arguments;
    const size_t *shape = samples->shape;
    Element element;
    TRY(element_of(samples->type, json_get(self->config, "input"), &element, error));
    if (samples->cpis && !samples->data)
        return FAIL(error, "the data is NULL");
    if (!shape[0] || !shape[1] || !shape[2])
        return FAIL(error, "a CPI of %zu x %zu x %zu samples is empty", shape[0], shape[1], shape[2]);
    TRY(chain_require_samples(self, error));
    TRY_AT(plan_config(self, element, samples, pool, planned, error), error, "%s: ", chain_label(self));
    return OK;
}

static Status create_clock(rc_chain *self, Error *error) {
    return push_clock_create(run_chain(self->run), &self->pool, &self->clock, error);
}

rc_chain *rc_chain_create(const char *config, const char *options, rc_type type, size_t channels, size_t pulses,
                          size_t samples) {
    return rc_chain_create_measured(config, options, type, channels, pulses, samples, NULL, 0);
}

rc_chain *rc_chain_create_measured(const char *config, const char *options, rc_type type, size_t channels,
                                   size_t pulses, size_t samples, const void *data, size_t cpis) {
    return chain_create(&(ChainMaker){CHAIN_PUSHED, plan, create_clock}, config, options,
                        &(Samples){type, {channels, pulses, samples}, data, cpis});
}

// Pushing

typedef struct {
    const char *data;
    PushTiming timing;
} Push;

typedef struct {
    Source source;
    const char *const *starts; // of each CPI of the push
    size_t earlier_cpis;
    Examiner examiner;
} Pushed;

// How long the recording will be is not known, so each CPI is examined as if it were the last.
static Status read_pushed(Source *source, size_t index, void *data, Error *error) {
    const Pushed *self = (Pushed *)source;
    const Cube *cube = &source->cube;
    SampleBlock block = block_of_cpi(&self->examiner, source, index, data);
    size_t in_push = (size_t)(block.cpi - numbering_number(source->whole->cpis, 0));
    memcpy(data, self->starts[in_push], cube_bytes(cube));
    block.index = self->earlier_cpis + in_push;
    block.among = block.index + 1;
    block.peak = cube_is_float(cube) ? peak_of_floats(data, element_parts(cube->element) * cube_cells(cube)) : 0;
    return health_examine(&block, 1, error);
}

static Unpacker unpacker_of(const Plan *plan) {
    return plan->stages->type == &unpack_stage ? (Unpacker){unpack_samples, plan->stages->settings, unpack_decodes}
                                               : (Unpacker){0};
}

// Numbers the CPIs, and finds where each starts.
static Status locate(const Chain *chain, const Push *push, Pool *pool, Source *whole, const char ***starts,
                     Error *error) {
    const char *next = push->data;
    int *numbers;
    TRY(NEW(numbers, push->timing.cpis, pool, error));
    TRY(NEW(*starts, push->timing.cpis, pool, error));
    for (size_t c = 0; c < push->timing.cpis; c++) {
        numbers[c] = (int)(push->timing.first_cpi + c);
        (*starts)[c] = next;
        next += cube_bytes(&chain->modes[whole->listed.count ? whole->listed.items[c].mode : 0].start->cube);
    }
    whole->cpis = (Numbering){push->timing.cpis, numbers};
    return OK;
}

static Status open_modes(rc_chain *self, const Push *push, Source *whole, Pool *pool, Mode *modes, Error *error) {
    const Chain *chain = run_chain(self->run);
    const char **starts;
    Pushed *pushed;
    TRY(locate(chain, push, pool, whole, &starts, error));
    TRY(NEW(pushed, chain->mode_count, pool, error));
    for (size_t m = 0; m < chain->mode_count; m++, pushed++) {
        const Plan *plan = chain->modes[m].plan;
        const Cube *cube = &chain->modes[m].start->cube;
        Source *source = &pushed->source;
        *pushed = (Pushed){{whole->path, *cube, .channels = cube_channels(cube), .read = read_pushed,
                            .listed = whole->listed, .whole = whole},
                           starts,
                           self->clock.pushed_cpis,
                           {&whole->findings, &plan->radar, cube->element, unpacker_of(plan), cube_channels(cube), 1,
                            .real_samples = cube->real_samples}};
        TRY(modes_select(whole->listed, whole->cpis, m, pool, &source->cpis, error));
        modes[m] = (Mode){plan, source, chain->modes[m].start};
    }
    return OK;
}

static Status process(rc_chain *self, const void *arguments, Error *error) {
    SCOPED Pool scratch = {0};
    const Push *push = arguments;
    size_t cpis = push->timing.cpis;
    Source whole = {.path = "the push"};
    Mode modes[MAX_MODES];
    TRY(chain_require_kind(self, CHAIN_PUSHED, error));
    if (cpis && !push->data)
        return FAIL(error, "the data is NULL");
    if (cpis > INT32_MAX || push->timing.first_cpi > INT32_MAX - cpis)
        return FAIL(error, "CPIs must be numbered below %d", INT32_MAX);
    if (!cpis)
        return OK;
    bool remembers = run_has_ordered_stages(self->run);
    TRY(chain_require_whole_input(self, error));
    if (remembers && push->timing.first_cpi < self->next_cpi)
        return FAIL(error, "CPI %zu follows CPI %zu, but a chain with ordered stages needs them in order, or a flush",
                    push->timing.first_cpi, self->next_cpi - 1);
    TRY(push_clock_list(&self->clock, &push->timing, &scratch, &whole.listed, error));
    TRY(open_modes(self, push, &whole, &scratch, modes, error));
    self->clock.pushed_cpis += cpis;
    self->next_cpi = push->timing.first_cpi + cpis;
    self->is_broken = remembers;
    TRY(run_feed(self->run, modes, error));
    self->is_broken = false;
    if (!remembers) // or else the results may have rows of earlier CPIs
        TRY(run_check_cpis_left(self->run, error));
    run_review(self->run, &whole);
    return OK;
}

int rc_chain_push(rc_chain *chain, const void *data, size_t cpis, size_t first_cpi) {
    return rc_chain_push_at(chain, data, cpis, first_cpi, NULL, NULL, NULL);
}

int rc_chain_push_at(rc_chain *chain, const void *data, size_t cpis, size_t first_cpi, const double *start_s,
                     const double *azimuth_deg, const double *prf_hz) {
    return chain_call(chain, process, &(Push){data, {cpis, first_cpi, start_s, azimuth_deg, prf_hz}});
}

size_t rc_chain_pulses(const rc_chain *chain, size_t cpi, double prf_hz) {
    size_t pulses;
    if (chain && chain->kind == CHAIN_PUSHED)
        return push_clock_pulses(&chain->clock, cpi, prf_hz, &pulses, api_error()) == OK ? pulses : 0;
    error_set(api_error(), "expected a chain that was made for rc_chain_push");
    return 0;
}
