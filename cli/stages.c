#include "cli/common/command.h"
#include "cli/common/print.h"
#include "config/chain.h"
#include "config/noise.h"
#include "config/params.h"
#include "config/schema.h"
#include "sim/emitters.h"
#include "sim/sar_scene.h"
#include "sim/scene.h"
#include "stages/registry.h"

#include <string.h>

static bool markdown;
static const char *schema_kind;

static const Option options[] = {
    {"markdown", OPTION_FLAG, &markdown, NULL, "Print the whole config reference, as docs/config.md has it."},
    {"schema", OPTION_TEXT, &schema_kind, "KIND", "Print the JSON Schema of a chain or of a scene."},
    {0},
};

static void print_param(const Param *param) {
    Error takes = {""};
    param_describe(param, &takes);
    if (param->unit)
        error_append(&takes, " (%s)", param->unit);
    const char *fallback = param->required ? "required" : param->fallback ? param->fallback : "";
    if (markdown)
        printf("| `%s` | %s | %s | %s |\n", param->name, takes.message, fallback, param->help);
    else
        printf("  %-20s %s\n  %-20s %s%s%s\n", param->name, param->help, "", takes.message,
               param->fallback ? "; default " : "", fallback);
}

static void print_params(const Param *params) {
    for (; params && params->name; params++)
        print_param(params);
}

static void print_joined(const char *title, const char *summary, const Param *params, const Param *more) {
    printf(markdown ? "\n## %s\n\n%s\n" : "%s: %s\n", title, summary);
    if (markdown && (params->name || (more && more->name)))
        printf("\n| key | takes | default | meaning |\n|---|---|---|---|\n");
    print_params(params);
    print_params(more);
    if (!markdown)
        putchar('\n');
}

static void print_section(const char *title, const char *summary, const Param *params) {
    print_joined(title, summary, params, NULL);
}

static Status print_stages(const char *only, Error *error) {
    bool found = false;
    for (const StageType *const *type = stage_registry.types; *type; type++) {
        Error summary;
        if (only && strcmp(only, (*type)->name) != 0)
            continue;
        const TableType *other = (*type)->inputs->or_table;
        error_set(&summary, "%s Takes %s%s%s.", (*type)->summary, input_content((*type)->inputs), other ? " or " : "",
                  other ? other->name : "");
        print_joined((*type)->name, summary.message, (*type)->params, stage_input_keys(*type).params);
        found = true;
    }
    return found || !only ? OK : FAIL(error, "no stage has the type \"%s\"; `radarchain stages` lists them", only);
}

static Status print_schema(Pool *pool, Error *error) {
    bool chains = strcmp(schema_kind, "chain") == 0;
    cJSON *schema;
    if (!chains && strcmp(schema_kind, "scene") != 0)
        return FAIL(error, "--schema: expected chain or scene, not \"%s\"", schema_kind);
    TRY(chains ? schema_of_chains(&stage_registry, pool, &schema, error) : schema_of_scenes(pool, &schema, error));
    return print_json(schema, error);
}

static Status stages(Call *call, Error *error) {
    if (schema_kind)
        return print_schema(call->pool, error);
    if (!markdown)
        return print_stages(call->operand_count ? call->operands[0] : NULL, error);
    printf(
        "# Config reference\n\n<!-- Written by `make docs` from the parameter tables. -->\n\n"
        "A chain is `{\"version\": 1, \"radar\": {...}, \"input\": {...}, \"stages\": [...]}`, of which only `stages` "
        "is required.\nUnknown and repeated keys are errors. [Conventions](conventions.md) has the formulas. There "
        "are\n"
        "[schemas for editors](framing.md#mistakes-in-a-config).\n");
    print_section("radar",
                  "Each value defaults to the input's [attribute](captures.md#formats) of the same name. Only those "
                  "that the chain needs are required.",
                  radar_params);
    print_section("input", "Where the samples are, and how they are cut into CPIs.", input_params);
    print_section("noise",
                  "The recording's noise, which `cfar` calibrates `pfa` for. What is left out is "
                  "[measured](detection.md#the-recordings-noise).",
                  noise_params);
    print_section("Every stage",
                  "`type` is one of those below. Any sequence in which each stage takes what the last one "
                  "gives is a chain.",
                  stage_params);
    TRY(print_stages(NULL, error));
    print_section(
        "Scenes",
        "A scene, for `simulate`, has `version`, `radar` as above, lists of `targets`, `clutter` and `jammers`, and:",
        scene_params);
    print_section("Targets",
                  "A target moves through all pulses and CPIs: at a constant range rate, or in east and north.",
                  target_params);
    print_section("Clutter", "A patch of ground or weather. [Simulation](simulation.md) has the model.",
                  clutter_params);
    print_section("Jammers", "A jammer sends Gaussian noise that fills the sampled band.", jammer_params);
    print_section("SAR scenes",
                  "A scene whose `radar` has a `platform_speed_mps`. [SAR](sar.md) has the model. It has `version`, "
                  "`radar`, an `antenna`, a list of `scatterers` or an `image` or both, and:",
                  sar_scene_params);
    print_section("Antenna", "It sets the capture's Doppler centroid and bandwidth.", antenna_params);
    print_section("Scatterers", "Points that stand still.", scatterer_params);
    print_section("Image", "A reflectivity image, each of whose pixels is a scatterer.", image_params);
    print_section("Passive scenes",
                  "A scene for passive location has `version`, `radar` with its stations, a list of `emitters`, and:",
                  emitter_scene_params);
    print_section("Emitters", "An emitter sends Gaussian noise that lies within `radar.bandwidth_hz`.", emitter_params);
    return OK;
}

const Command stages_command = {"stages", "[TYPE]", "Describe the stage types and their parameters.", 0, 1,
                                options,  stages};
