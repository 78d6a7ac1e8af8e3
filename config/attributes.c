#include "config/attributes.h"

#include "config/params.h"

#include <string.h>

// Whether the attribute's owner is the root, the dataset, or a group that holds it.
static bool describes(const char *attribute, const char *dataset) {
    if (*attribute != '/')
        return basename(attribute) == attribute;
    const char *owner = attribute + 1, *path = dataset + (*dataset == '/');
    size_t length = (size_t)(basename(attribute) - owner); // with its slash
    return length > 0 && strncmp(owner, path, length - 1) == 0 && (path[length - 1] == '/' || !path[length - 1]);
}

static Status find_attribute(const Capture *capture, const char *dataset, const char *name, const cJSON **found,
                             Error *error) {
    *found = NULL;
    for (const cJSON *item = capture->attributes->child; item; item = item->next) {
        if (strcmp(basename(item->string), name) != 0 || !describes(item->string, dataset))
            continue;
        if (*found && !cJSON_Compare(*found, item, true))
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
    for (const Param *param = radar_params; param->name; param++) {
        const cJSON *attribute;
        if (param->pairs || json_get(given, param->name))
            continue;
        TRY_AT(find_attribute(capture, samples->name, param->name, &attribute, error), error, "%s: ", capture->path);
        if (attribute)
            TRY_AT(param_read(attribute, param, radar, pool, error), error, "%s: attribute %s", capture->path,
                   attribute->string);
        // A value such as the sweep has a default, which would stand in without a word.
        const char *unread = attribute ? NULL : find_namesake(capture, param->name);
        if (unread)
            WARN(&samples->warning, "the file's %s is not read as a radar value; give radar.%s", unread, param->name);
    }
    return OK;
}
