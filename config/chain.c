#include "config/chain.h"

#include "config/attributes.h"
#include "config/learnt.h"
#include "config/noise.h"
#include "config/params.h"
#include "config/table_input.h"
#include "io/capture/capture.h"
#include "io/hdf5/stations.h"
#include "pipeline/base/version.h"

#define PERIOD_ROUNDING 1e-5

static Status plan_unpacking(Plan *plan, const InputSettings *input, bool unpacked, Pool *pool, Error *error) {
    Unpack *unpack;
    TRY(NEW(unpack, 1, pool, error));
    if (unpacked)
        unpack->invert_doppler = input->invert_doppler;
    else
        TRY_AT(input_unpacking(input, plan->values[0].cube.element, pool, unpack, error), error, "input");
    if (!unpack_needed(unpack, plan->values[0].cube.element))
        return OK;
    return plan_append(plan, &(Stage){&unpack_stage, INPUT_NAME, "input", NO_CHOICE, unpack}, pool, error);
}

static Status read_head(const cJSON *config, const Registry *registry, Radar *radar, InputSettings *input, Pool *pool,
                        Error *error) {
    TRY(config_check_version(config, error));
    TRY(config_at_root(
        params_check_keys(config, NULL,
                          (const char *[]){"version", "radar", "input", "noise", "stages", "$schema", NULL}, error),
        error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, radar, pool, error), error, "radar");
    TRY_AT(params_parse(json_get(config, "input"), input_params, NULL, input, pool, error), error, "input");
    bool in_blocks = (chain_traits(config, registry) & TRAIT_STRIP) && input->framing.pulses_per_cpi != UNSET;
    input->framing.strip = in_blocks ? STRIP_PENDING : STRIP_NONE;
    return OK;
}

static Status count_samples(const Framing *framing, Axis *columns, Error *error) {
    if (framing->range_gate_m.count)
        return FAIL(error,
                    "input.range_gate_m: this chain's samples are not ranges; see gate_samples, or range_fft's bins");
    double first = framing->gate_samples.count ? framing->gate_samples.items[0] : 0;
    *columns = (Axis){AXIS_SAMPLE, columns->length, 0, first, 1, "sample"};
    return OK;
}

static Status plan_noise(const cJSON *section, Cube *recorded, cJSON *resolved, Pool *pool, Error *error) {
    RecordedNoise *noise;
    if (!section)
        return OK;
    TRY(NEW(noise, 1, pool, error));
    TRY(noise_read(section, pool, noise, error));
    params_write(noise_params, noise, cJSON_AddObjectToObject(resolved, "noise"));
    return noise_take_recorded(recorded, noise, pool, error);
}

// What the plans of all modes are made from.
typedef struct {
    const cJSON *config;
    const Registry *registry;
    const Radar *radar;
    InputSettings *input;
    const char *from; // the stage whose stored output the sources give, or NULL
} PlanContext;

static Status check_period(const Radar *radar, const Cube *recorded, Error *error) {
    double lasts_s = (double)recorded->cpi_step / radar->prf_hz;
    if (radar->cpi_period_s < lasts_s * (1 - PERIOD_ROUNDING))
        return FAIL(error, "radar.cpi_period_s (%g) is less than the %g s that a CPI's pulses take",
                    radar->cpi_period_s, lasts_s);
    return OK;
}

static Status plan_mode(const PlanContext *self, double prf_hz, Cube recorded, Pool *pool, Mode *mode, cJSON *resolved,
                        Error *error) {
    const cJSON *config = self->config;
    Radar radar = radar_in_mode(self->radar, prf_hz);
    Plan *plan;
    unsigned traits = chain_traits(config, self->registry);
    double sampled_s = (double)recorded.columns.length / radar.sample_rate_hz;
    radar_complete_sweep(&radar, traits & TRAIT_DECHIRPED ? sampled_s : NAN);
    TRY(radar_check(&radar, error));
    TRY(check_period(&radar, &recorded, error));
    cJSON_AddNumberToObject(resolved, "version", CONFIG_VERSION);
    params_write(radar_params, self->radar, cJSON_AddObjectToObject(resolved, "radar"));
    params_write(input_params, self->input, cJSON_AddObjectToObject(resolved, "input"));
    if (traits & TRAIT_TIME_IS_NOT_RANGE)
        TRY(count_samples(&self->input->framing, &recorded.columns, error));
    TRY_AT(plan_noise(json_get(config, "noise"), &recorded, resolved, pool, error), error, "noise");
    TRY(plan_create(self->registry, &radar, &recorded, pool, &plan, error));
    plan->traits = traits;
    const TableType *table = chain_input_table(config, self->registry);
    if (table)
        TRY(table_input_plan(table, plan, error));
    TRY(plan_unpacking(plan, self->input, mode->source && !self->from && framing_tunes(&self->input->framing), pool,
                       error));
    mode->plan = plan;
    mode->start = &plan->values[0];
    return stage_list_plan(json_get(config, "stages"), self->from ? &(ReplayStart){self->from, mode->source} : NULL,
                           plan, cJSON_AddArrayToObject(resolved, "stages"), pool, error);
}

// A default that depends on the mode, such as the number of Doppler bins, is left to be worked out again.
static void keep_common_settings(cJSON *stages, const cJSON *others) {
    const cJSON *other = others->child;
    for (cJSON *stage = stages->child; stage; stage = stage->next, other = other->next) {
        for (cJSON *item = stage->child, *next; item; item = next) {
            next = item->next;
            if (!cJSON_Compare(item, json_get(other, item->string), true))
                cJSON_Delete(cJSON_DetachItemViaPointer(stage, item));
        }
    }
}

// `recorded` has a CPI of each mode. The chain's modes have their sources already, if they are to be planned with any.
static Status plan_modes(const PlanContext *self, const ModeShapes *shapes, const Cube *recorded, Pool *pool,
                         Chain *chain, Error *error) {
    TRY(modes_check_triangle(shapes, self->radar, error));
    chain->mode_count = shapes->count;
    chain->radar = *self->radar;
    chain->pulse_cycle = self->input->framing.pulse_cycle;
    for (size_t m = 0; m < shapes->count; m++) {
        const ModeShape *shape = &shapes->items[m];
        cJSON *resolved;
        TRY(json_hold(cJSON_CreateObject(), pool, &resolved, error));
        Error mode = {""};
        if (shapes->count > 1)
            error_set(&mode, "CPIs of %d pulses at %g Hz: ", shape->pulses, shape->prf_hz);
        TRY_AT(plan_mode(self, shape->prf_hz, recorded[m], pool, &chain->modes[m], resolved, error), error, "%s",
               mode.message);
        if (m == 0)
            chain->config = resolved;
        else
            keep_common_settings(json_get(chain->config, "stages"), json_get(resolved, "stages"));
    }
    return OK;
}

const Mode *chain_mode_of(const Chain *chain, int cpi) {
    const Cpi *listed = chain->whole ? cpis_find(chain->whole->listed, cpi) : NULL;
    return &chain->modes[listed ? listed->mode : 0];
}

// Only a plan shows how far its stages reach, so the blocks of a strip and a range gate are framed, and planned, twice.
static Status reframe(InputSettings *input, const Plan *plan, bool *again, Error *error) {
    size_t tail = input->framing.range_gate_m.count ? plan_column_reach(plan) : 0;
    *again = input->framing.strip == STRIP_PENDING || tail > input->framing.gate_tail;
    input->framing.gate_tail = max_size(tail, input->framing.gate_tail);
    input->framing.zero_is_coded =
        input->unsigned_codes == CODES_OFFSET_BINARY || input->lookup_dataset || input->lookup_table.count;
    if (input->framing.strip == STRIP_PENDING)
        TRY_AT(framing_make_strip(&input->framing, plan_row_reach(plan), error), error, "input");
    return OK;
}

static Status plan_shapes(const PlanContext *self, Element element, const StoredShape *shapes, Pool *pool, Chain *chain,
                          Error *error) {
    for (bool again = true; again;) {
        Cube recorded[MAX_MODES];
        for (size_t m = 0; m < shapes->modes.count; m++) {
            ModeShape mode = shapes->modes.items[m];
            Radar radar = radar_in_mode(self->radar, mode.prf_hz);
            size_t shape[] = {shapes->channels, (size_t)mode.pulses, shapes->samples};
            TRY_AT(framing_cube(&self->input->framing, &radar, element, shape, pool, &recorded[m], error), error,
                   "input");
            recorded[m].cpi_runs = shapes->cpi_runs;
        }
        TRY(plan_modes(self, &shapes->modes, recorded, pool, chain, error));
        TRY(reframe(self->input, chain->modes->plan, &again, error));
    }
    return OK;
}

Status chain_plan_unmeasured(const cJSON *config, const Registry *registry, Element element, const size_t shape[3],
                             Pool *pool, Chain *chain, Error *error) {
    Radar radar;
    InputSettings input = {0};
    StoredShape shapes = {shape[0], shape[2]};
    *chain = (Chain){0};
    TRY(read_head(config, registry, &radar, &input, pool, error));
    TRY_AT(framing_check(&input.framing, &radar, error), error, "input");
    TRY(modes_of_cycle(&radar, input.framing.pulse_cycle, shape[1], pool, &(Cpis){0}, &shapes.modes, error));
    TRY(plan_shapes(&(PlanContext){config, registry, &radar, &input}, element, &shapes, pool, chain, error));
    return learnt_prepare(chain->modes, chain->mode_count, &input, pool, error);
}

Status chain_plan(const cJSON *config, const Registry *registry, Element element, const size_t shape[3], Pool *pool,
                  Chain *chain, Error *error) {
    TRY(chain_plan_unmeasured(config, registry, element, shape, pool, chain, error));
    return background_require(chain_planned(chain), error);
}

Status chain_plan_stored(const cJSON *config, const Registry *registry, const StoredShape *stored, const char *from,
                         Source *const *sources, Pool *pool, Chain *chain, Error *error) {
    Radar radar;
    InputSettings input = {0};
    StoredShape shapes = *stored;
    *chain = (Chain){0};
    TRY(read_head(config, registry, &radar, &input, pool, error));
    Radar checked = radar;
    checked.prf_hz = isnan(radar.prf_hz) ? shapes.modes.items->prf_hz : radar.prf_hz;
    TRY_AT(framing_check(&input.framing, &checked, error), error, "input");
    for (size_t m = 0; m < shapes.modes.count; m++) {
        if (isnan(shapes.modes.items[m].prf_hz))
            shapes.modes.items[m].prf_hz = checked.prf_hz;
        chain->modes[m].source = from ? sources[m] : NULL;
    }
    TRY(plan_shapes(&(PlanContext){config, registry, &radar, &input, from}, ELEMENT_COMPLEX64, &shapes, pool, chain,
                    error));
    // A plan that only describes a result does not need the files that its run loaded.
    return from ? learnt_prepare(chain->modes, chain->mode_count, &input, pool, error) : OK;
}

// What the config says of every input file.
typedef struct {
    const char *label;
    cJSON *given_radar;
    Radar radar;
    InputSettings settings;
    Unpack unpack; // for framing's own use
    bool has_opened;
    Pool *pool;
    Store *store;  // in place of a file
    cJSON *config; // a copy, since files are opened again as they are read
    const Registry *registry;
    InputFiles files;
} OpenContext;

static Status open_recording(void *context, const char *path, Pool *pool, Recording *recording, Error *error) {
    OpenContext *self = context;
    Capture *capture;
    recording->radar = self->radar;
    TRY(self->store ? capture_of_store(path, self->store, &self->settings.raw, pool, &capture, error)
                    : capture_open(path, &self->settings.raw, pool, &capture, error));
    TRY(passive_take_stations(path, capture->file, &recording->radar, self->pool, error));
    TRY(input_samples(capture, &self->settings, self->label, self->pool, pool, &recording->array, error));
    TRY(attributes_take(capture, recording->array, self->given_radar, &recording->radar, pool, error));
    TRY(attributes_compare(capture, recording->array, self->given_radar, &self->settings, error));
    recording->capture = capture;
    recording->config_gives_prf = json_get(self->given_radar, "prf_hz") != NULL;
    recording->truth = capture_truth(capture, pool);
    if (!self->has_opened)
        TRY(input_unpacking(&self->settings, recording->array->element, self->pool, &self->unpack, error));
    self->has_opened = true;
    return OK;
}

Status chain_inspect(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                     Recording *recording, Error *error) {
    OpenContext opening = {
        .label = label, .given_radar = json_get(config, "radar"), .pool = pool, .store = input.store};
    TRY_AT(read_head(config, registry, &opening.radar, &opening.settings, pool, error), error, "%s: ", label);
    return open_recording(&opening, input.name, pool, recording, error);
}

Status chain_frame(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                   Inputs *inputs, Error *error) {
    OpenContext *opening;
    const char **paths;
    TRY(NEW(opening, 1, pool, error));
    TRY(NEW(paths, 1, pool, error));
    *opening =
        (OpenContext){.label = label, .given_radar = json_get(config, "radar"), .pool = pool, .store = input.store};
    *paths = input.name;
    TRY_AT(read_head(config, registry, &opening->radar, &opening->settings, pool, error), error, "%s: ", label);
    InputFiles files = {paths, 1, open_recording, opening, label, {unpack_samples, &opening->unpack, unpack_decodes}};
    return inputs_open(&files, &opening->settings.framing, pool, inputs, error);
}

static Status measure_noise(cJSON *config, const Registry *registry, NoiseSource source, bool *measured, Error *error) {
    unsigned traits = chain_traits(config, registry);
    if (traits & TRAIT_NO_NOISE_FLOOR)
        return OK;
    if (!json_get(config, "noise"))
        cJSON_AddObjectToObject(config, "noise");
    cJSON *section = json_get(config, "noise");
    source.stages = json_get(config, "stages");
    source.registry = registry;
    source.dechirped = traits & TRAIT_DECHIRPED;
    source.cancels_jammers = traits & TRAIT_CANCELS_JAMMERS;
    return cJSON_IsObject(section) ? noise_complete(section, source, measured, error) : OK;
}

static Status gather_mode(const Radar *radar, List pulse_cycle, Element element, const size_t shape[3],
                          const char *data, size_t cpis, size_t mode, Pool *pool, Source **source, Error *error) {
    size_t pulse_bytes = shape[0] * shape[2] * element_size(element);
    Cpis round;
    ModeShapes modes;
    Vector kept = {0};
    TRY(modes_of_cycle(radar, pulse_cycle, shape[1], pool, &round, &modes, error));
    Cube cube = cube_recorded(radar, element, shape[0], (size_t)modes.items[mode].pulses, shape[2]);
    if (modes.count == 1)
        return source_in_memory(&cube, cpis, data, pool, source, error);
    for (size_t c = 0; c < cpis; c++) {
        const Cpi *cpi = &round.items[c % round.count];
        TRY(vector_append(&kept, data, (size_t)cpi->mode == mode, cube_bytes(&cube), pool, error));
        data += (size_t)cpi->pulses * pulse_bytes;
    }
    return source_in_memory(&cube, kept.count, kept.items, pool, source, error);
}

Status chain_measure_noise(cJSON *config, const Registry *registry, Element element, const size_t shape[3],
                           const void *data, size_t cpis, Error *error) {
    SCOPED Pool scratch = {0};
    Radar radar;
    InputSettings input = {0};
    Unpack unpack;
    NoiseSource sample = {
        .framing = &input.framing, .radar = &radar, .unpacker = {unpack_samples, &unpack, unpack_decodes}};
    TRY(read_head(config, registry, &radar, &input, &scratch, error));
    TRY_AT(input_unpacking(&input, element, &scratch, &unpack, error), error, "input");
    List cycle = input.framing.pulse_cycle;
    TRY(gather_mode(&radar, cycle, element, shape, data, cpis, 0, &scratch, &sample.source, error)); // as for a file
    TRY(measure_noise(config, registry, sample, &(bool){0}, error));
    if (!background_may_be_wanted(config, registry))
        return OK;
    Chain chain;
    TRY(chain_plan_unmeasured(config, registry, element, shape, &scratch, &chain, error));
    for (size_t m = 0; m < chain.mode_count; m++)
        TRY(gather_mode(&radar, cycle, element, shape, data, cpis, m, &scratch, &chain.modes[m].source, error));
    return background_measure(chain_planned(&chain), config, error);
}

static Status start_opening(const cJSON *config, const char *label, const char *const *inputs, size_t count,
                            Store *store, const Registry *registry, Pool *pool, OpenContext **opening, Error *error) {
    OpenContext *self;
    TRY(NEW(self, 1, pool, error));
    *self = (OpenContext){.pool = pool, .store = store, .registry = registry};
    TRY(json_hold(cJSON_Duplicate(config, true), pool, &self->config, error));
    self->given_radar = json_get(self->config, "radar");
    TRY(pool_printf(pool, &self->label, error, "%s", label));
    TRY_AT(read_head(self->config, registry, &self->radar, &self->settings, pool, error), error, "%s: ", label);
    self->files =
        (InputFiles){inputs, count, open_recording, self, self->label, {unpack_samples, &self->unpack, unpack_decodes}};
    *opening = self;
    return OK;
}

// Says whether the inputs must be opened `again`, with a framing that the plan has changed.
static Status plan_opened(OpenContext *self, const Inputs *opened, Chain *chain, bool *again, Error *error) {
    Cube recorded[MAX_MODES];
    for (size_t m = 0; m < opened->modes.count; m++) {
        chain->modes[m].source = opened->of_mode[m];
        recorded[m] = opened->of_mode[m]->cube;
    }
    chain->whole = opened->source;
    chain->truth = opened->truth;
    PlanContext planning = {self->config, self->registry, &opened->radar, &self->settings};
    TRY_AT(plan_modes(&planning, &opened->modes, recorded, self->pool, chain, error), error, "%s: ", self->label);
    TRY_AT(reframe(&self->settings, chain->modes->plan, again, error), error, "%s: ", self->label);
    return OK;
}

static Status open_samples(OpenContext *self, Inputs *opened, Chain *chain, Error *error) {
    TRY(inputs_open(&self->files, &self->settings.framing, self->pool, opened, error));
    if (self->store) { // its name is not a path
        opened->source->files = opened->of_mode[0]->files = NULL;
        opened->source->file_count = opened->of_mode[0]->file_count = 0;
    }
    TRY(emitters_of_source(opened->source, &opened->radar, self->pool, &chain->emitters, error));
    NoiseSource sample = {opened->of_mode[0], &self->files, &self->settings.framing, &opened->radar,
                          self->files.unpacker};
    return measure_noise(self->config, self->registry, sample, &chain->measured_noise, error);
}

// On all of the files' CPIs, whichever are chosen to run, unless only those can be framed.
static Status measure_background(OpenContext *self, const Chain *chosen, Error *error) {
    SCOPED Pool scratch = {0};
    Framing framing = self->settings.framing;
    Chain whole = {0};
    Inputs all;
    framing.cpis = NULL;
    bool has_more = self->settings.framing.cpis && inputs_open(&self->files, &framing, &scratch, &all, error) == OK &&
                    plan_opened(self, &all, &whole, &(bool){0}, error) == OK;
    return background_measure(chain_planned(has_more ? &whole : chosen), self->config, error);
}

static Status open_and_plan(OpenContext *self, Chain *chain, Error *error) {
    const TableType *table = chain_input_table(self->config, self->registry);
    Inputs opened;
    *chain = (Chain){0};
    for (bool again = true; again;) {
        TRY(table ? table_input_open(table, &self->files, &self->radar, &self->settings, self->pool, &opened,
                                     &chain->emitters, error)
                  : open_samples(self, &opened, chain, error));
        TRY(plan_opened(self, &opened, chain, &again, error));
    }
    if (background_is_missing(chain_planned(chain))) {
        TRY_AT(measure_background(self, chain, error), error, "%s: ", self->label);
        TRY(plan_opened(self, &opened, chain, &(bool){0}, error));
    }
    TRY_AT(learnt_prepare(chain->modes, chain->mode_count, &self->settings, self->pool, error), error,
           "%s: ", self->label);
    return OK;
}

Status chain_open_files(const cJSON *config, const char *label, const char *const *inputs, size_t count,
                        const Registry *registry, Pool *pool, Chain *chain, Error *error) {
    OpenContext *opening;
    TRY(capture_check_distinct(inputs, count, error));
    TRY(start_opening(config, label, inputs, count, NULL, registry, pool, &opening, error));
    return open_and_plan(opening, chain, error);
}

Status chain_open_store(const cJSON *config, const char *label, Store *store, const Registry *registry, Pool *pool,
                        Chain *chain, Error *error) {
    static const char *const name = ARRAY_NAME;
    OpenContext *opening;
    TRY(start_opening(config, label, &name, 1, store, registry, pool, &opening, error));
    return open_and_plan(opening, chain, error);
}

Status chain_open_stream(const cJSON *config, const char *label, Backlog *backlog, const Registry *registry, Pool *pool,
                         Chain *chain, Stream **stream, Error *error) {
    static const char *const name = "the stream";
    OpenContext *opening;
    Inputs opened;
    *chain = (Chain){0};
    TRY(start_opening(config, label, &name, 1, &backlog->store, registry, pool, &opening, error));
    for (bool again = true; again;) {
        TRY(stream_open(&opening->files, backlog, &opening->settings.framing, pool, &opened, stream, error));
        TRY(plan_opened(opening, &opened, chain, &again, error));
    }
    TRY_AT(learnt_prepare(chain->modes, chain->mode_count, &opening->settings, pool, error), error, "%s: ", label);
    chain->whole = NULL;
    for (size_t m = 0; m < chain->mode_count; m++)
        chain->modes[m].source = NULL;
    TRY_AT(background_require(chain_planned(chain), error), error, "%s: ", label);
    return OK;
}

Status chain_open(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                  Chain *chain, Error *error) {
    const char **inputs;
    if (input.store)
        return chain_open_store(config, label, input.store, registry, pool, chain, error);
    TRY(NEW(inputs, 1, pool, error));
    TRY(pool_printf(pool, inputs, error, "%s", input.name));
    return chain_open_files(config, label, inputs, 1, registry, pool, chain, error);
}
