#include "config/attributes.h"

#include "config/params.h"
#include "io/capture/framing/series.h"

#include <math.h>
#include <string.h>

// Values that differ by less were rounded, to float32 or to six digits.
#define ROUNDING 1e-5

static bool same_number(double a, double b) {
    return fabs(a - b) <= ROUNDING * fmax(fabs(a), fabs(b));
}

// Stations are datasets.
static bool is_attribute(const Param *param) {
    return param->offset != offsetof(Radar, stations_m) && param->offset != offsetof(Radar, stations_deg);
}

static bool agree(const cJSON *a, const cJSON *b) {
    return cJSON_IsNumber(a) && cJSON_IsNumber(b) ? same_number(a->valuedouble, b->valuedouble)
                                                  : cJSON_Compare(a, b, true);
}

static bool same_positions(const Param *param, const Radar *a, const Radar *b) {
    const List *x = (const List *)((const char *)a + param->offset),
               *y = (const List *)((const char *)b + param->offset);
    bool same = x->count == y->count;
    for (size_t i = 0; same && i < x->count; i++)
        same = same_number(x->items[i], y->items[i]);
    return same;
}

static Status find_attribute(const cJSON *attributes, const char *name, const cJSON **found, Error *error) {
    *found = NULL;
    for (const cJSON *item = attributes->child; item; item = item->next) {
        if (strcmp(basename(item->string), name) != 0)
            continue;
        if (*found && !agree(*found, item))
            return FAIL(error, "the attributes %s and %s disagree; give radar.%s", (*found)->string, item->string,
                        name);
        *found = item;
    }
    return OK;
}

static const char *find_namesake(const Capture *capture, const char *name) {
    const DatasetInfo *datasets = capture->datasets.items;
    for (size_t d = 0; d < capture->datasets.count; d++)
        if (strcmp(basename(datasets[d].name), name) == 0)
            return datasets[d].name;
    for (const cJSON *item = capture->attributes->child; item; item = item->next)
        if (strcmp(basename(item->string), name) == 0)
            return item->string;
    return NULL;
}

Status attributes_take(const Capture *capture, Array *samples, const cJSON *given, Radar *radar, Pool *pool,
                       Error *error) {
    cJSON *attributes;
    TRY_AT(capture_attributes_of(capture, samples->name, pool, &attributes, &samples->warning, error), error,
           "%s: ", capture->path);
    for (const Param *param = radar_params; param->name; param++) {
        const cJSON *attribute;
        if (!is_attribute(param) || json_get(given, param->name))
            continue;
        TRY_AT(find_attribute(attributes, param->name, &attribute, error), error, "%s: ", capture->path);
        if (attribute)
            TRY_AT(param_read(attribute, param, radar, pool, error), error, "%s: attribute %s", capture->path,
                   attribute->string);
        // A value such as the sweep has a default, which would stand in without a word.
        bool is_series = param->cycle_offset && series_find(capture, samples->name, param->name);
        const char *unread = attribute || is_series ? NULL : find_namesake(capture, param->name);
        if (unread)
            WARN(&samples->warning, "the file's %s is not read as a radar value; give radar.%s", unread, param->name);
    }
    return OK;
}

// The file's values describe its samples as they are stored, and the config's may describe them once `input` has
// conjugated them, mixed them down or moved their start.
static bool input_explains(const InputSettings *input, const Param *param, const cJSON *given, const cJSON *stored) {
    if (param->offset == offsetof(Radar, sweep))
        return input->conjugate != input->swap_iq;
    if (param->offset == offsetof(Radar, range_start_m))
        return !isnan(input->framing.start_sample);
    return param->offset == offsetof(Radar, carrier_hz) &&
           fabs(given->valuedouble - stored->valuedouble) <=
               fabs(input->framing.frequency_offset_hz) + ROUNDING * given->valuedouble;
}

static void append_value(Error *text, const cJSON *value) {
    if (cJSON_IsString(value))
        error_append(text, "\"%s\"", value->valuestring);
    else if (cJSON_IsArray(value) && cJSON_IsArray(value->child))
        error_append(text, "a list of %d pairs", cJSON_GetArraySize(value));
    else if (cJSON_IsArray(value))
        error_append(text, "a list of %d from %.7g", cJSON_GetArraySize(value), value->child->valuedouble);
    else
        error_append(text, "%.7g", value->valuedouble);
}

Status attributes_compare(const Capture *capture, Array *samples, const cJSON *given, const InputSettings *input,
                          Error *error) {
    SCOPED Pool scratch = {0};
    Error ignored = {""}, differences = {""};
    cJSON *attributes;
    TRY(capture_attributes_of(capture, samples->name, &scratch, &attributes, &ignored, error));
    for (const Param *param = radar_params; param->name; param++) {
        const cJSON *value = json_get(given, param->name), *stored;
        // The config is also the way to replace what a file has no one valid value for.
        Radar in_file = {0}, in_config = {0};
        if (!is_attribute(param) || !value || find_attribute(attributes, param->name, &stored, &ignored) != OK ||
            !stored || param_read(stored, param, &in_file, &scratch, &ignored) != OK)
            continue;
        TRY(param_read(value, param, &in_config, &scratch, error));
        if ((param->pairs ? same_positions(param, &in_config, &in_file) : agree(value, stored)) ||
            input_explains(input, param, value, stored))
            continue;
        error_append(&differences, "%sradar.%s is ", *differences.message ? ", and " : "", param->name);
        append_value(&differences, value);
        error_append(&differences, " in the config but ");
        append_value(&differences, stored);
        error_append(&differences, " in the file");
    }
    if (*differences.message)
        WARN(&samples->warning, "%s: the config is followed, so if the file is right, leave that out of the config",
             differences.message);
    return OK;
}
