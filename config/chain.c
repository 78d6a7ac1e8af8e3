#include "config/chain.h"

#include "config/params.h"
#include "config/passive.h"
#include "io/capture.h"
#include "io/inputs.h"
#include "io/tdoa_files.h"
#include "pipeline/version.h"
#include "stages/range_fft/range_fft.h"
#include "stages/sar_focus/sar_focus.h"

#include <string.h>

enum { MAX_TYPES = 64, MAX_NAME_BYTES = 100 };

const Param input_params[] = {
    {FIELD(InputSettings, dataset, TEXT), .help = "The samples: by default /iq, or the file's only complex dataset."},
    {FIELD(InputSettings, q_dataset, TEXT),
     .help = "Q, where `dataset` is I alone. Pairs called I and Q, re and im, or real and imag need no naming."},
    RAW_PARAMS(InputSettings),
    {FIELD(Framing, axes, CHOICE), .list_max = MAX_RANK, CHOICES("cpi", "channel", "pulse", "sample", "fixed"),
     .help = "The axes in the order that h5py, NumPy or MATLAB shows them. By default (pulse, sample), (cpi, pulse, "
             "sample) or (cpi, "
             "channel, pulse, sample)."},
    {FIELD(Framing, fixed_at, COUNT), .list_max = MAX_RANK, .or_single = true, .max = 1e15,
     .help = "The index to take along each axis that is \"fixed\". Not needed if they all have length 1."},
    {FIELD(Framing, shape, COUNT), .list_max = MAX_RANK, .min = -1, .max = 1e15,
     .help = "Reshapes the samples first, as NumPy would, or as MATLAB would in a .mat file. One length may be -1."},
    {FIELD(Framing, pulses_per_cpi, COUNT), .min = 1, .max = 1e9, .help = "Cuts the pulse axis into CPIs."},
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

const Param stage_params[] = {
    {FIELD(Stage, name, TEXT), .help = "For taps and messages: by default the type, then TYPE_2 and so on."},
    {.name = "backend",
     .offset = offsetof(Stage, side),
     .type = PARAM_CHOICE,
     CHOICES("cpu", "opencl"),
     .help = "Runs this stage there, whatever the rest of the chain does."},
    {0},
};

StageName stage_name(const cJSON *stages, const cJSON *stage) {
    const char *given = cJSON_GetStringValue(json_get(stage, "name"));
    const cJSON *type = json_get(stage, "type");
    size_t number = 1;
    for (const cJSON *earlier = stages->child; earlier != stage; earlier = earlier->next)
        number += !json_get(earlier, "name") && cJSON_Compare(json_get(earlier, "type"), type, true);
    StageName name = {""};
    if (given || cJSON_IsString(type))
        snprintf(name.text, sizeof name.text, given || number == 1 ? "%s" : "%s_%zu", given ? given : type->valuestring,
                 number);
    return name;
}

// A name becomes a link in the result file, and a word on the command line.
static Status check_name(const Plan *plan, const char *name, Error *error) {
    const Value *taken;
    bool printable = true;
    for (const char *c = name; *c; c++)
        printable &= (unsigned char)*c >= ' ' && *c != '/';
    if (!*name || strlen(name) > MAX_NAME_BYTES || !printable)
        return FAIL(error, ".name: expected 1 to %d bytes of text without \"/\"", MAX_NAME_BYTES);
    if (strcmp(name, ".") == 0 || strcmp(name, "all") == 0 || strcmp(name, INPUT_NAME) == 0)
        return FAIL(error, ".name: \"%s\" is reserved", name);
    return plan_find(plan, name, &taken, error) == OK ? FAIL(error, ".name: an earlier stage is called \"%s\"", name)
                                                      : OK;
}

static Status find_type(const cJSON *json, const Registry *registry, const StageType **type, Error *error) {
    const char *names[MAX_TYPES + 1] = {0};
    for (size_t t = 0; t < MAX_TYPES && registry->types[t]; t++)
        names[t] = registry->types[t]->name;
    const Param params[] = {{.name = "type", .type = PARAM_CHOICE, .required = true, .choices = names}, {0}};
    int index;
    if (!cJSON_IsObject(json))
        return FAIL(error, ": expected an object in { }");
    TRY(params_read(json, params, &index, NULL, error));
    *type = registry->types[index];
    return OK;
}

bool chain_takes_delays(const cJSON *config, const Registry *registry) {
    const StageType *type;
    Error ignored;
    return find_type(cJSON_GetArrayItem(json_get(config, "stages"), 0), registry, &type, &ignored) == OK &&
           type->inputs[0] == QUANTITY_DELAYS;
}

static Status read_stage(const cJSON *stages, const cJSON *json, const Plan *plan, Stage *stage, Pool *pool,
                         Error *error) {
    TRY(find_type(json, plan->registry, &stage->type, error));
    if (!(stage->settings = pool_alloc(pool, 1, stage->type->settings_size, error)))
        return FAILED;
    TRY(params_parse(json, stage->type->params, (const char *[]){"type", "name", "backend", NULL}, stage->settings,
                     pool, error));
    TRY(params_read(json, stage_params, stage, pool, error));
    TRY(pool_printf(pool, &stage->name, error, "%s", stage_name(stages, json).text));
    return check_name(plan, stage->name, error);
}

// Where a replay starts.
typedef struct {
    const char *name;
    const Source *source;
} Start;

static void hold_stored_channels(Plan *plan, const char *newest, const Start *start) {
    if (start && start->name && strcmp(newest, start->name) == 0)
        plan_hold_channels(plan, start->source->channels.count, start->source->channels.numbers);
}

static Status plan_stages(const cJSON *stages, const Start *start, Plan *plan, cJSON *resolved, Pool *pool,
                          Error *error) {
    if (!cJSON_IsArray(stages) || !stages->child)
        return FAIL(error, "stages: expected a list of at least one stage");
    size_t index = 0;
    hold_stored_channels(plan, INPUT_NAME, start);
    for (const cJSON *json = stages->child; json; json = json->next) {
        Stage stage = {0};
        TRY(pool_printf(pool, &stage.place, error, "stages[%zu]", index++));
        TRY_AT(read_stage(stages, json, plan, &stage, pool, error), error, "%s", stage.place);
        TRY(plan_append(plan, &stage, pool, error));
        hold_stored_channels(plan, stage.name, start);
        cJSON *entry = json_append_object(resolved);
        cJSON_AddStringToObject(entry, "type", stage.type->name);
        params_write(stage_params, &stage, entry);
        params_write(stage.type->params, stage.settings, entry);
    }
    return OK;
}

// A framing that tunes the samples does so between their unpacking and any inversion of Doppler.
static Status unpack_on_host(const void *unpacking, Element element, const void *in, size_t count, void *out,
                             Error *error) {
    Unpack unpack = *(const Unpack *)unpacking;
    unpack.invert_doppler = false;
    Value stored = {.cube = {.element = element, .channels = 1, .rows.length = 1, .columns.length = count}};
    Stage stage = {&unpack_stage, .settings = &unpack, .in = {&stored}};
    return unpack_cpu.run(NULL, &(Job){&stage, 1, {{.host = (void *)in}}, {{.host = out}}}, error);
}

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

static bool has_stage(const cJSON *config, const StageType *wanted) {
    const cJSON *stages = json_get(config, "stages");
    for (const cJSON *stage = stages ? stages->child : NULL; stage; stage = stage->next) {
        const char *type = cJSON_GetStringValue(json_get(stage, "type"));
        if (type && strcmp(type, wanted->name) == 0)
            return true;
    }
    return false;
}

static Status read_head(const cJSON *config, Radar *radar, InputSettings *input, Pool *pool, Error *error) {
    TRY(config_check_version(config, error));
    TRY(config_at_root(
        params_check_keys(config, NULL, (const char *[]){"version", "radar", "input", "stages", NULL}, error), error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, radar, pool, error), error, "radar");
    TRY_AT(params_parse(json_get(config, "input"), input_params, NULL, input, pool, error), error, "input");
    bool in_blocks = has_stage(config, &sar_focus_stage) && input->framing.pulses_per_cpi != UNSET;
    input->framing.strip = in_blocks ? STRIP_PENDING : STRIP_NONE;
    return OK;
}

static Status count_samples(const Framing *framing, Axis *columns, Error *error) {
    if (framing->range_gate_m.count)
        return FAIL(error,
                    "input.range_gate_m: dechirped samples are not ranges; see gate_samples, and range_fft's bins");
    double first = framing->gate_samples.count ? framing->gate_samples.items[0] : 0;
    *columns = (Axis){AXIS_SAMPLE, columns->length, 0, first, 1, "sample"};
    return OK;
}

static Status plan_chain(const cJSON *config, const Registry *registry, const Radar *radar, const InputSettings *input,
                         const Cube *cube, const Start *start, Pool *pool, Chain *chain, Error *error) {
    Plan *plan;
    TRY(json_hold(cJSON_CreateObject(), pool, &chain->config, error));
    cJSON_AddNumberToObject(chain->config, "version", CONFIG_VERSION);
    params_write(radar_params, radar, cJSON_AddObjectToObject(chain->config, "radar"));
    params_write(input_params, input, cJSON_AddObjectToObject(chain->config, "input"));
    Cube recorded = *cube;
    if (has_stage(config, &range_fft_stage))
        TRY(count_samples(&input->framing, &recorded.columns, error));
    TRY(plan_create(registry, radar, &recorded, pool, &plan, error));
    if (chain_takes_delays(config, registry))
        passive_plan_input(plan);
    TRY(plan_unpacking(plan, input, chain->source && framing_tunes(&input->framing), pool, error));
    chain->plan = plan;
    chain->start = &plan->values[0];
    return plan_stages(json_get(config, "stages"), start, plan, cJSON_AddArrayToObject(chain->config, "stages"), pool,
                       error);
}

// Only a plan shows how far its stages reach along the pulses, so the blocks of a strip are framed, and planned, twice.
static Status reframe(InputSettings *input, const Plan *plan, bool *again, Error *error) {
    *again = input->framing.strip == STRIP_PENDING;
    input->framing.zero_is_coded =
        input->unsigned_codes == CODES_OFFSET_BINARY || input->lookup_dataset || input->lookup_table.count;
    if (*again)
        TRY_AT(framing_make_strip(&input->framing, plan_row_reach(plan), error), error, "input");
    return OK;
}

static Status plan_shape(const cJSON *config, const Registry *registry, Element element, const size_t shape[3],
                         const Start *start, Pool *pool, Chain *chain, Error *error) {
    Radar radar;
    InputSettings input = {0};
    *chain = (Chain){0};
    TRY(read_head(config, &radar, &input, pool, error));
    TRY_AT(framing_check(&input.framing, &radar, error), error, "input");
    for (bool again = true; again;) {
        Cube cube;
        TRY_AT(framing_cube(&input.framing, &radar, element, shape, pool, &cube, error), error, "input");
        if (start)
            cube.cpi_runs = start->source->cube.cpi_runs;
        TRY(plan_chain(config, registry, &radar, &input, &cube, start, pool, chain, error));
        TRY(reframe(&input, chain->plan, &again, error));
    }
    return OK;
}

Status chain_plan(const cJSON *config, const Registry *registry, Element element, const size_t shape[3], Pool *pool,
                  Chain *chain, Error *error) {
    return plan_shape(config, registry, element, shape, NULL, pool, chain, error);
}

Status chain_plan_from(const cJSON *config, const Registry *registry, const size_t shape[3], const char *from,
                       const Source *source, Pool *pool, Chain *chain, Error *error) {
    return plan_shape(config, registry, ELEMENT_COMPLEX64, shape, &(Start){from, source}, pool, chain, error);
}

static Status take_attributes(const Capture *capture, const cJSON *given, Radar *radar, Pool *pool, Error *error) {
    for (const Param *param = radar_params; param->name; param++) {
        const cJSON *attribute = json_get(capture->attributes, param->name);
        if (attribute && !param->pairs && !json_get(given, param->name))
            TRY_AT(param_read(attribute, param, radar, pool, error), error, "%s: attribute %s", capture->path,
                   param->name);
    }
    return OK;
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
} Opening;

static Status open_recording(void *context, const char *path, Pool *pool, Recording *recording, Error *error) {
    Opening *self = context;
    Capture *capture;
    recording->radar = self->radar;
    TRY(capture_open_as(path, &self->settings.raw, pool, &capture, error));
    TRY(take_attributes(capture, self->given_radar, &recording->radar, pool, error));
    TRY(passive_take_stations(path, capture->file, &recording->radar, self->pool, error));
    TRY(input_samples(capture, &self->settings, self->label, self->pool, pool, &recording->array, error));
    recording->truth = capture_truth(capture, pool);
    if (!self->has_opened)
        TRY(input_unpacking(&self->settings, recording->array->element, self->pool, &self->unpack, error));
    self->has_opened = true;
    return OK;
}

Status chain_open_files(const cJSON *config, const char *label, const char *const *inputs, size_t count,
                        const Registry *registry, Pool *pool, Chain *chain, Error *error) {
    Opening *opening;
    Inputs opened;
    cJSON *lasting; // files are opened again as they are read
    *chain = (Chain){0};
    TRY(json_hold(cJSON_Duplicate(config, true), pool, &lasting, error));
    TRY(NEW(opening, 1, pool, error));
    *opening = (Opening){.pool = pool, .given_radar = json_get(lasting, "radar")};
    TRY(pool_printf(pool, &opening->label, error, "%s", label));
    TRY_AT(read_head(lasting, &opening->radar, &opening->settings, pool, error), error, "%s: ", label);
    InputFiles files = {inputs, count, open_recording, opening, opening->label, {unpack_on_host, &opening->unpack}};
    for (bool again = true; again;) {
        if (chain_takes_delays(config, registry)) {
            TRY(passive_open_delays(&files, &opening->radar, &opening->settings, pool, &opened, &chain->emitters,
                                    error));
        } else {
            TRY(inputs_open(&files, &opening->settings.framing, pool, &opened, error));
            TRY(emitters_of_source(opened.source, &opened.radar, pool, &chain->emitters, error));
        }
        chain->source = opened.source;
        chain->truth = opened.truth;
        TRY_AT(plan_chain(lasting, registry, &opened.radar, &opening->settings, &chain->source->cube, NULL, pool, chain,
                          error),
               error, "%s: ", label);
        TRY_AT(reframe(&opening->settings, chain->plan, &again, error), error, "%s: ", label);
    }
    return OK;
}

Status chain_open(const cJSON *config, const char *label, const char *input, const Registry *registry, Pool *pool,
                  Chain *chain, Error *error) {
    const char **inputs;
    TRY(NEW(inputs, 1, pool, error));
    TRY(pool_printf(pool, inputs, error, "%s", input));
    return chain_open_files(config, label, inputs, 1, registry, pool, chain, error);
}
