#include "config/starter.h"

#include "config/overrides.h"
#include "config/params.h"
#include "config/timing_survey.h"
#include "pipeline/model/antenna_array.h"
#include "stages/registry.h"

enum { LONGEST_UNCUT_PULSES = 256, USUAL_CPI_PULSES = 64 };

#define LEAST_TRACKED_SCANS 2.9 // three, give or take a CPI
#define LEAST_TURN_DEG 1.0      // without a beamwidth, less is taken for an antenna that stares

#define LABEL "the new config"
#define CHAIN(stages) "{\"version\": 1, \"radar\": {}, \"input\": {}, \"stages\": [" stages "]}"
#define COMPRESSION "{\"type\": \"pulse_compression\", \"window\": \"hamming\"}"
#define RANGE_FFT "{\"type\": \"range_fft\", \"window\": \"hann\"}"
#define DETECTION(window, pfa)                                                                                         \
    "{\"type\": \"mtd\", \"window\": " window "}, {\"type\": \"square_law\"},"                                         \
    "{\"type\": \"cfar\", \"method\": \"os\", \"pfa\": " pfa "},"                                                      \
    "{\"type\": \"plots\"}"
#define USUAL_DETECTION DETECTION("\"hamming\"", "1e-6")
// A canceller would blind the rows in which the map finds crossing targets, so low sidelobes keep the ground out of the
// others. A report takes several plots, which allows a higher pfa.
#define MAPPED_DETECTION DETECTION("\"chebyshev\"", "3e-5") ", {\"type\": \"clutter_map\"}"

static const struct {
    const char *plain, *mapped;
} chains[] = {
    [STARTER_PULSED] = {CHAIN(COMPRESSION ", {\"type\": \"mti\", \"pulses\": 3}," USUAL_DETECTION),
                        CHAIN("{\"type\": \"pulse_compression\", \"window\": \"taylor\"}," MAPPED_DETECTION)},
    [STARTER_DECHIRPED] = {CHAIN(RANGE_FFT "," USUAL_DETECTION), CHAIN(RANGE_FFT "," MAPPED_DETECTION)},
    [STARTER_SAR] = {CHAIN("{\"type\": \"sar_focus\", \"window\": \"taylor\"}")},
    [STARTER_PASSIVE] = {CHAIN(PASSIVE_STAGES)},
};

static void drop_nulls(cJSON *object) {
    for (cJSON *item = object->child, *next; item; item = next) {
        next = item->next;
        if (cJSON_IsNull(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, item));
    }
}

Status config_of_pulses(const cJSON *config, Pool *pool, cJSON **copy, Error *error) {
    TRY(json_parse("{\"stages\": [{\"type\": \"square_law\"}]}", pool, copy, error));
    for (const char *const *key = (const char *[]){"radar", "input", NULL}; *key; key++) {
        json_set(*copy, *key, cJSON_Duplicate(json_get(config, *key), true));
        drop_nulls(json_get(*copy, *key));
    }
    cJSON *input = json_get(*copy, "input");
    cJSON_DeleteItemFromObjectCaseSensitive(input, "overlap_pulses");
    cJSON_DeleteItemFromObjectCaseSensitive(input, "cpis");
    json_set(input, "pulses_per_cpi", cJSON_CreateNumber(1));
    json_set(input, "ignore_timing", cJSON_CreateTrue());
    return OK;
}

static cJSON *stage_of_type(const cJSON *config, const char *type) {
    cJSON *stage;
    cJSON_ArrayForEach(stage, json_get(config, "stages")) {
        const char *name = cJSON_GetStringValue(json_get(stage, "type"));
        if (name && strcmp(name, type) == 0)
            return stage;
    }
    return NULL;
}

void config_add_compression(cJSON *copy, const cJSON *original, cJSON *compression) {
    const cJSON *ddc = stage_of_type(original, "ddc");
    cJSON_InsertItemInArray(json_get(copy, "stages"), 0, compression);
    if (ddc)
        cJSON_InsertItemInArray(json_get(copy, "stages"), 0, cJSON_Duplicate(ddc, true));
}

Status starter_open_pulses(const Starter *starter, bool compress, double start_sample, Pool *pool, Chain *chain,
                           Error *error) {
    cJSON *config;
    TRY(config_of_pulses(starter->config, pool, &config, error));
    cJSON *input = json_get(config, "input");
    cJSON_DeleteItemFromObjectCaseSensitive(input, "range_gate_m");
    cJSON_DeleteItemFromObjectCaseSensitive(input, "gate_samples");
    if (starter->is_stream)
        json_set(input, "start_sample", cJSON_CreateNumber(start_sample));
    if (compress)
        config_add_compression(config, starter->config, cJSON_Parse(COMPRESSION));
    return chain_open(config, LABEL, starter->origin, &stage_registry, pool, chain, error);
}

cJSON *starter_stage(const Starter *starter, const char *type) {
    return stage_of_type(starter->config, type);
}

// Values that the file gives stay out, so that the config does not overrule the next file's.
static void ask_for_radar(const Starter *self, bool pri_given) {
    const Radar *known = &self->radar;
    bool has_slope = !isnan(known->slope_hz_per_s);
    const struct {
        const char *name;
        double value;
    } needs[] = {{"carrier_hz", known->carrier_hz},
                 {"sample_rate_hz", known->sample_rate_hz},
                 {"prf_hz", pri_given ? 1 : known->prf_hz},
                 {"bandwidth_hz", has_slope ? 1 : known->bandwidth_hz},
                 {"pulse_width_s", has_slope ? 1 : known->pulse_width_s}};
    for (size_t n = 0; n < COUNT(needs); n++)
        if (isnan(needs[n].value))
            cJSON_AddNullToObject(json_get(self->config, "radar"), needs[n].name);
}

// `lengths` is input.shape, or NULL. One that does not fit is refused when the capture is framed.
static Shape reshaped(const Shape *stored, const cJSON *lengths) {
    Shape shape = {.rank = (size_t)cJSON_GetArraySize(lengths)};
    double rest = 1;
    for (size_t d = 0; d < stored->rank; d++)
        rest *= (double)stored->length[d];
    for (size_t d = 0; d < shape.rank; d++)
        rest /= fmax(1, cJSON_GetArrayItem(lengths, (int)d)->valuedouble);
    for (size_t d = 0; d < shape.rank; d++) {
        double length = cJSON_GetArrayItem(lengths, (int)d)->valuedouble;
        shape.length[d] = (size_t)(length < 0 ? rest : length);
    }
    return shape.rank ? shape : *stored;
}

static bool looks_continuous(const Array *samples) {
    const Shape *shape = &samples->shape;
    return samples->dataset.interleaves_channels || shape->rank == 1 ||
           (shape->rank == 2 && min_size(shape->length[0], shape->length[1]) == 1);
}

static void propose_layout(Starter *self, const Array *samples, cJSON *input) {
    if (samples->has_named_axes && !json_get(input, "axes") && !json_get(input, "shape"))
        json_set(input, "axes", cJSON_CreateStringArray(samples->dataset.axis_names, (int)samples->shape.rank));
    bool described = json_get(input, "shape") || json_get(input, "axes");
    double samples_per_pri = self->radar.sample_rate_hz / self->radar.prf_hz;
    self->is_stream = json_get(input, "samples_per_pri") || (!described && looks_continuous(samples));
    if (!json_get(input, "axes") && self->shape.rank > (self->is_stream ? 2 : MOST_UNNAMED_AXES))
        cJSON_AddNullToObject(input, "axes");
    if (!self->is_stream || json_get(input, "samples_per_pri"))
        return;
    // A PRF that was itself worked out from a whole number of samples must not lead to interpolation.
    if (fabs(samples_per_pri / round(samples_per_pri) - 1) < 1e-12)
        samples_per_pri = round(samples_per_pri);
    json_set(input, "samples_per_pri",
             isnan(samples_per_pri) ? cJSON_CreateNull() : cJSON_CreateNumber(samples_per_pri));
    error_append(&self->notes, "The samples are taken for a continuous stream. If only a part of each PRI was "
                               "recorded, give input.shape in place of samples_per_pri.\n");
}

// Takes the PRF that the file's timing gives, or the highest of them. A fault in that is for the trial run to name.
static void survey_timing(Starter *self, Pool *pool, TimingSurvey *timing) {
    bool is_framed = timing_survey(self->config, LABEL, self->origin, pool, timing, &(Error){""}) == OK;
    const ModeShapes *modes = &timing->framed.modes;
    double highest_hz = isnan(self->radar.prf_hz) ? timing->first_prf_hz : self->radar.prf_hz;
    for (size_t m = 0; is_framed && m < modes->count; m++)
        highest_hz = fmax(highest_hz, modes->items[m].prf_hz);
    self->radar.prf_hz = highest_hz;
}

static void propose_bursts(Starter *self, const TimingSurvey *timing, cJSON *input) {
    size_t modes = timing->framed.modes.count;
    if (timing->pulses_per_cpi) {
        json_set(input, "pulses_per_cpi", cJSON_Duplicate(timing->pulses_per_cpi, true));
        error_append(&self->notes, "input.pulses_per_cpi cuts the pulses into the bursts that %s implies.\n",
                     timing->evidence);
    }
    if (modes > 1)
        error_append(&self->notes, "Its CPIs have %zu modes, and the chain is planned for each.\n", modes);
}

static Status propose_cpis(Starter *self, const TimingSurvey *timing, cJSON *input, Error *error) {
    SCOPED Pool scratch = {0};
    Chain chain;
    size_t pulses = SIZE_MAX;
    if (!cJSON_IsNull(json_get(input, "axes")) && !cJSON_IsNull(json_get(input, "samples_per_pri"))) {
        TRY(starter_open_pulses(self, false, 0, &scratch, &chain, error));
        pulses = (size_t)chain.modes->source->cube.cpi_runs.items[0].record_cpis;
        self->axes_are_assumed = !json_get(input, "axes") && !self->is_stream;
        json_set(input, "axes", cJSON_Duplicate(json_get(json_get(chain.config, "input"), "axes"), true));
    }
    if (self->kind != STARTER_SAR)
        propose_bursts(self, timing, input);
    if (self->kind == STARTER_SAR)
        error_append(&self->notes, "Its platform moves, so the chain focuses an image. Give input.pulses_per_cpi if "
                                   "that is too long for one block.\n");
    else if (!json_get(input, "pulses_per_cpi") && !timing->has_own_cpis && pulses > LONGEST_UNCUT_PULSES &&
             (self->is_stream || pulses != SIZE_MAX)) {
        cJSON_AddNumberToObject(input, "pulses_per_cpi", USUAL_CPI_PULSES);
        error_append(&self->notes, "input.pulses_per_cpi is only a usual number.\n");
    }
    return OK;
}

static bool has_several_prfs(const ModeShapes *modes) {
    for (size_t m = 1; m < modes->count; m++)
        if (modes->items[m].prf_hz != modes->items->prf_hz)
            return true;
    return false;
}

static void choose_scanning_ending(Starter *self, AntennaPath path) {
    double scans = antenna_reverses(path) ? path.travelled_deg / fmin(path.span_deg, 360) : path.span_deg / 360;
    if (isnan(self->radar.beamwidth_deg)) {
        error_append(&self->notes, "Its antenna turns. Give radar.beamwidth_deg, and the chain goes on from plots to "
                                   "one report for each pass of the beam.\n");
        return;
    }
    // Even before it has learnt anything, the map keeps out the spikes of the ground, which pass a canceller.
    self->ending.map = self->ending.reports = true;
    if (scans < LEAST_TRACKED_SCANS) {
        error_append(&self->notes,
                     "Its antenna turns, so the chain gives one report for each pass of the beam. It has only %.2g of "
                     "the three scans that tracks take, and that the clutter map takes to show crossing targets.\n",
                     scans);
        return;
    }
    self->ending.track = !antenna_reverses(path);
    // Where much of each turn is not recorded, the tracker cannot time one for itself.
    self->ending.scan_s = path.longest_step_deg > 180 ? path.elapsed_s / scans : 0;
    error_append(
        &self->notes,
        "Its antenna makes %.0f scans of %.3g s, so the chain learns a clutter map and gives one report for each "
        "pass of the beam%s.\nThe map suits aircraft. For slower targets, lower clutter_map.min_speed_mps.\n",
        scans, path.elapsed_s / scans, self->ending.track ? ", and tracks" : "");
}

// Channels that cannot be counted yet are taken to be the elements that the radar describes.
static void choose_array_ending(Starter *self) {
    SCOPED Pool scratch = {0};
    Chain chain;
    bool is_framed = starter_open_pulses(self, false, 0, &scratch, &chain, &(Error){""}) == OK;
    const Cube *cube = is_framed ? &chain.modes->source->cube : NULL;
    self->ending.angle = radar_has_array(&self->radar) && (!cube || cube->channels > 1);
    if (self->ending.angle)
        error_append(
            &self->notes,
            "It has an array, so the chain detects in all channels together and measures each plot's angle.\n");
    else if (cube && cube->array.transmitters > 1)
        error_append(&self->notes, "It has several transmitters. Give radar.element_spacing_m or the elements' "
                                   "positions, and the chain gives a point cloud.\n");
}

// Each stage goes round to the list's end, and the new one follows its own. Debian's cJSON cannot insert in the middle.
static void insert_stage(Starter *self, const char *type, const char *after) {
    cJSON *stages = json_get(self->config, "stages"), *earlier = starter_stage(self, after);
    for (int left = cJSON_GetArraySize(stages); left > 0; left--) {
        cJSON *stage = cJSON_DetachItemFromArray(stages, 0);
        cJSON_AddItemToArray(stages, stage);
        if (stage == earlier)
            cJSON_AddStringToObject(json_append_object(stages), "type", type);
    }
}

static bool any_starts_with(const char *const *settings, size_t count, const char *start) {
    for (size_t s = 0; s < count; s++)
        if (strncmp(settings[s], start, strlen(start)) == 0)
            return true;
    return false;
}

// A user who adds to the list of stages has chosen how it ends. A setting for `stap` asks for that stage.
static void choose_ending(Starter *self, const Inputs *framed, const char *const *settings, size_t count) {
    AntennaPath path = antenna_path(framed);
    bool is_listed = any_starts_with(settings, count, "stages=") || any_starts_with(settings, count, "stages+=");
    self->has_own_stages = is_listed || any_starts_with(settings, count, "angle.");
    if (is_listed)
        return;
    self->ending.stap = any_starts_with(settings, count, "stap.");
    if (!self->ending.stap)
        choose_array_ending(self);
    if (path.span_deg > (isnan(self->radar.beamwidth_deg) ? LEAST_TURN_DEG : self->radar.beamwidth_deg)) {
        choose_scanning_ending(self, path);
    } else if (has_several_prfs(&framed->modes) && isnan(self->radar.scan_s)) {
        self->ending.reports = true;
        error_append(&self->notes, "It has several PRFs, so the chain ends with reports, which unfolds range and "
                                   "range rate.\n");
    }
}

// The chain's kind is known only once the capture is open, so until then a setting may be of a stage that it lacks.
static Status draft(Starter *self, const char *const *settings, size_t count, bool is_final, Pool *pool, Error *error) {
    TRY(json_parse(self->ending.map ? chains[self->kind].mapped : chains[self->kind].plain, pool, &self->config,
                   error));
    if (self->has_ddc)
        cJSON_InsertItemInArray(json_get(self->config, "stages"), 0, cJSON_Parse("{\"type\": \"ddc\"}"));
    if (self->ending.stap)
        insert_stage(self, "stap", "mtd");
    if (self->ending.angle) {
        insert_stage(self, "integrate", "square_law");
        insert_stage(self, "angle", "plots");
    }
    if (self->ending.reports)
        cJSON_AddStringToObject(json_append_object(json_get(self->config, "stages")), "type", "reports");
    if (self->ending.track)
        cJSON_AddStringToObject(json_append_object(json_get(self->config, "stages")), "type", "track");
    if (self->ending.track && self->ending.scan_s > 0)
        cJSON_AddNumberToObject(starter_stage(self, "track"), "scan_s", round(1e4 * self->ending.scan_s) / 1e4);
    for (size_t s = 0; s < count; s++) {
        Status status = config_override(self->config, settings[s], error);
        TRY_AT(is_final ? status : OK, error, "--set %s: ", settings[s]);
    }
    if (!cJSON_IsObject(json_get(self->config, "input")) || !cJSON_IsObject(json_get(self->config, "radar")))
        return FAIL(error, "--set: radar and input must stay objects");
    return OK;
}

static void propose_stations(Starter *self, const Array *samples, cJSON *input) {
    static const char *const axes[][2] = {{"channel", "sample"}, {"sample", "channel"}};
    if (isnan(self->radar.sample_rate_hz))
        cJSON_AddNullToObject(json_get(self->config, "radar"), "sample_rate_hz");
    if (samples->shape.rank == 2 && !json_get(input, "axes") && !json_get(input, "shape"))
        json_set(input, "axes", cJSON_CreateStringArray(axes[samples->dataset.interleaves_channels], 2));
    error_append(&self->notes, "It has stations, so the chain locates emitters.\n");
}

// A pulse's file may have a slope too, but then also a band that fits its samples.
static bool is_fmcw(const Radar *radar) {
    return radar->sweep == SWEEP_TRIANGLE ||
           (!isnan(radar->slope_hz_per_s) && !(radar->bandwidth_hz <= radar->sample_rate_hz));
}

Status starter_create(Origin origin, const char *const *settings, size_t count, bool dechirped, Pool *pool,
                      Starter *starter, Error *error) {
    Recording recording;
    *starter = (Starter){origin, .kind = dechirped ? STARTER_DECHIRPED : STARTER_PULSED};
    TRY(draft(starter, settings, count, false, pool, error));
    TRY(chain_inspect(starter->config, LABEL, origin, &stage_registry, pool, &recording, error));
    starter->radar = recording.radar;
    starter->is_sweep_stated = json_get(json_get(starter->config, "radar"), "sweep");
    for (const cJSON *item = recording.capture->attributes->child; item; item = item->next)
        starter->is_sweep_stated |= strcmp(basename(item->string), "sweep") == 0;
    if (is_fmcw(&recording.radar))
        starter->kind = STARTER_DECHIRPED;
    if (!dechirped && !isnan(recording.radar.platform_speed_mps))
        starter->kind = STARTER_SAR;
    if (!dechirped && radar_stations(&recording.radar))
        starter->kind = STARTER_PASSIVE;
    error_append(&starter->notes, "%s: %s is %s, %s.\n", origin.name, recording.array->name,
                 shape_text(&recording.array->shape).text, element_name(recording.array->element));
    TimingSurvey timing = {0};
    if (starter->kind != STARTER_PASSIVE)
        survey_timing(starter, pool, &timing);
    if (starter->kind == STARTER_PULSED || starter->kind == STARTER_DECHIRPED)
        choose_ending(starter, &timing.framed, settings, count);
    starter->has_real_samples = element_parts(recording.array->element) == 1;
    starter->has_ddc =
        any_starts_with(settings, count, "ddc.") || (starter->has_real_samples && starter->kind != STARTER_DECHIRPED);
    TRY(draft(starter, settings, count, true, pool, error));
    cJSON *ddc = starter_stage(starter, "ddc");
    if (ddc && !json_get(ddc, "frequency_hz"))
        cJSON_AddNullToObject(ddc, "frequency_hz");

    cJSON *input = json_get(starter->config, "input");
    if (starter->kind == STARTER_PASSIVE) {
        propose_stations(starter, recording.array, input);
        return OK;
    }
    starter->shape = reshaped(&recording.array->shape, json_get(input, "shape"));
    ask_for_radar(starter, json_get(input, "samples_per_pri"));
    propose_layout(starter, recording.array, input);
    return propose_cpis(starter, &timing, input, error);
}
