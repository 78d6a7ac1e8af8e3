#include "analysis/preview.h"

#include "config/starter.h"
#include "stages/registry.h"
#include "stages/sar_focus/sar_focus.h"

enum { CENTROID_BLOCKS = 256 };

#define LABEL "the config"

// `copy` reads the samples of `config` a pulse at a time, which shows how many a block can have.
static Status open_blocks(const cJSON *config, cJSON *copy, Origin origin, Pool *pool, Chain *preview, Error *error) {
    SCOPED Pool scratch = {0};
    TRY(chain_open(copy, LABEL, origin, &stage_registry, &scratch, preview, error));
    const Cube *pulse = &preview->modes->source->cube;
    double pulses = fmin(BLOCK_PULSES, cJSON_GetNumberValue(json_get(json_get(config, "input"), "pulses_per_cpi")));
    pulses = fmin(pulses, pulse->cpi_runs.items[0].record_cpis);
    pulses = fmin(pulses, (double)divide_up(MOST_EXCERPT_SAMPLES, pulse->columns.length));
    json_set(json_get(copy, "input"), "pulses_per_cpi", cJSON_CreateNumber(pulses));
    return chain_open(copy, LABEL, origin, &stage_registry, pool, preview, error);
}

Status preview_open(const cJSON *config, const cJSON *compression, Origin origin, Pool *pool, Chain *preview,
                    Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *copy;
    TRY(config_of_pulses(config, &scratch, &copy, error));
    config_add_compression(copy, config,
                           compression ? cJSON_Duplicate(compression, true)
                                       : cJSON_Parse("{\"type\": \"pulse_compression\"}"));
    return open_blocks(config, copy, origin, pool, preview, error);
}

Status preview_open_raw(const cJSON *config, Origin origin, Pool *pool, Chain *preview, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *copy;
    TRY(config_of_pulses(config, &scratch, &copy, error));
    return open_blocks(config, copy, origin, pool, preview, error);
}

Status preview_centroid(const Chain *preview, Centroid *centroid, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *compressed = waveform_stage(preview->modes->plan)->out[0];
    Excerpt excerpt;
    TRY(excerpt_read(preview->modes->plan, compressed, preview->modes->source, CENTROID_BLOCKS, &scratch, &excerpt,
                     error));
    return centroid_estimate(compressed, &excerpt, centroid, error);
}

Error preview_centroid_warning(const Chain *chain) {
    SCOPED Pool scratch = {0};
    const Radar *radar = &chain->modes->plan->radar;
    const SourceFile *file = chain->whole->files;
    Chain preview;
    Centroid centroid;
    Error words; // a failure to read the file is the run's to report
    if (!plan_stage_of(chain->modes->plan, &sar_focus_stage) || !file ||
        preview_open(chain->config, NULL, (Origin){file->path}, &scratch, &preview, &words) != OK ||
        preview_centroid(&preview, &centroid, &words) != OK)
        return (Error){""};
    double right_hz = centroid_correction_hz(&centroid, radar);
    error_set(&words,
              "%s: the echoes' Doppler centroid is %.0f Hz, give or take a whole number of PRFs, but the image is "
              "focused about %g Hz, which blurs it and makes ghosts; set radar.doppler_centroid_hz, in hertz",
              file->path, right_hz, isnan(radar->doppler_centroid_hz) ? 0 : radar->doppler_centroid_hz);
    return isnan(right_hz) ? (Error){""} : words;
}
