#include "cli/common/command.h"
#include "cli/info/timing.h"
#include "config/input.h"
#include "config/overrides.h"
#include "config/params.h"
#include "config/table_input.h"
#include "io/capture/inspect.h"
#include "io/capture/samples.h"
#include "io/result/result.h"

#include <complex.h>
#include <stdio.h>
#include <string.h>

enum { MAX_INSPECTED = 16 };

static Vector settings;

static const Option options[] = {
    {"set", OPTION_TEXTS, &settings, "KEY=VALUE",
     "Say where the samples are, as in input.raw_type=int16, input.dataset=/a or input.axes."},
    {0},
};

static Status read_settings(cJSON *config, Pool *pool, InputSettings *input, Error *error) {
    TRY(config_override_all(config, settings.items, settings.count, error));
    TRY_AT(params_check_keys(config, NULL, (const char *[]){"input", NULL}, error), error, "--set");
    TRY_AT(params_parse(json_get(config, "input"), input_params, NULL, input, pool, error), error, "--set: input");
    return OK;
}

static Status print_attribute(const cJSON *attribute, Pool *pool, Error *error) {
    const char *text = cJSON_GetStringValue(attribute);
    cJSON *nested;
    Error not_json;
    // A result's config and timings are JSON inside a string.
    if (text && *text == '{' && json_parse(text, pool, &nested, &not_json) == OK)
        TRY(json_print(nested, false, pool, &text, error));
    else
        TRY(json_print(attribute, false, pool, &text, error));
    printf("  %-18s %s\n", attribute->string, text);
    return OK;
}

static Status print_samples(const Capture *capture, SampleNames names, SampleForm asked, AxisHints hints,
                            Error *error) {
    SCOPED Pool scratch = {0};
    Array *array;
    Inspection found;
    TRY(capture_samples(capture, &names, &scratch, &array, error));
    TRY(array_inspect(array, hints, &scratch, &found, error));
    printf("Samples of %s%s%s, %s, ", names.name, names.q_name ? " and " : "", names.q_name ? names.q_name : "",
           shape_text(&array->shape).text);
    if (found.examined < found.samples)
        printf("judged by %zu of the %zu, in stretches from start to end:\n", found.examined, found.samples);
    else
        printf("all examined:\n");
    printf(array->form.real ? "  real, from %.10g to %.10g, RMS %.4g, mean %.3g\n"
                            : "  I and Q from %.10g to %.10g, RMS %.4g, mean %.3g%+.3gj\n",
           found.lowest, found.highest, found.rms, creal(found.mean), cimag(found.mean));
    if (array->form.real && !asked.real && !array->dataset.is_real)
        printf("  to read these numbers as real samples, set input.real to true\n");
    for (size_t s = 0; s < found.signs.count; s++)
        printf("  ! %s\n", ((const char **)found.signs.items)[s]);
    if (!found.signs.count)
        printf("  no sign of trouble\n");
    return OK;
}

// A dataset that cannot be read does not hide the others. The first such fault is the command's error.
static Status print_all_samples(const Capture *capture, SampleForm form, AxisHints hints, Pool *pool, Error *error) {
    Vector found;
    Error later;
    bool failed = false;
    TRY(capture_find_samples(capture, form, pool, &found, error));
    if (!found.count)
        printf("Nothing here looks like %s samples.\n", form.real ? "real" : "I/Q");
    if (!found.count)
        TRY(capture_find_samples(capture, (SampleForm){.real = true}, pool, &found, error));
    for (size_t f = 0; f < found.count && f < MAX_INSPECTED; f++)
        failed |=
            print_samples(capture, ((const SampleNames *)found.items)[f], form, hints, failed ? &later : error) != OK;
    if (found.count > MAX_INSPECTED)
        printf("%zu more datasets of samples were not examined; --set input.dataset=NAME chooses one.\n",
               found.count - MAX_INSPECTED);
    return failed ? FAILED : OK;
}

static bool says_triangle(const cJSON *config, const Capture *capture) {
    const cJSON *sweep = json_get(json_get(config, "radar"), "sweep");
    for (const cJSON *item = capture->attributes->child; item && !sweep; item = item->next)
        sweep = strcmp(basename(item->string), "sweep") == 0 ? item : NULL;
    const char *name = cJSON_GetStringValue(sweep);
    return name && strcmp(name, "triangle") == 0;
}

static Status info(Call *call, Error *error) {
    InputSettings input;
    Capture *capture;
    cJSON *config;
    TRY(json_hold(cJSON_CreateObject(), call->pool, &config, error));
    TRY(read_settings(config, call->pool, &input, error));
    TRY(capture_open(call->operands[0], &input.raw, call->pool, &capture, error));
    const DatasetInfo *dataset = capture->datasets.items;
    printf("Format: %s\nDatasets:\n", capture->format);
    for (size_t d = 0; d < capture->datasets.count; d++, dataset++)
        if (dataset->fault)
            printf("  %-30s cannot be opened: %s\n", dataset->name, dataset->fault);
        else
            printf("  %-30s %-24s %s\n", dataset->name, shape_text(&dataset->shape).text, dataset->type);
    printf("Attributes:%s\n", capture->attributes->child ? "" : " none");
    for (const cJSON *attribute = capture->attributes->child; attribute; attribute = attribute->next)
        TRY(print_attribute(attribute, call->pool, error));
    Radar radar = {0};
    Error unlisted; // stations that cannot be read are no reason not to look at the samples
    bool has_stations = passive_take_stations(capture->path, capture->file, &radar, call->pool, &unlisted) == OK;
    AxisHints hints = {input.framing.axes, has_stations ? radar_stations(&radar) : 0, says_triangle(config, capture)};
    if (!is_result_file(capture->path))
        print_timing(config, capture->path);
    SampleNames names = input_sample_names(&input);
    if (input.dataset)
        return print_samples(capture, names, names.form, hints, error);
    return is_result_file(capture->path) ? OK : print_all_samples(capture, names.form, hints, call->pool, error);
}

const Command info_command = {
    "info",  "FILE", "List a file's datasets and attributes, and look at its samples for signs of trouble.", 1, 1,
    options, info};
