#include "cli/command.h"
#include "io/capture.h"

#include <stdio.h>
#include <string.h>

static const Option options[] = {{0}};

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

static Status info(Call *call, Error *error) {
    Capture *capture;
    TRY(capture_open(call->operands[0], call->pool, &capture, error));
    const DatasetInfo *dataset = capture->datasets.items;
    printf("Datasets:\n");
    for (size_t d = 0; d < capture->datasets.count; d++, dataset++)
        printf("  %-30s %-24s %s\n", dataset->name, shape_text(&dataset->shape).text, dataset->type);
    printf("Attributes:\n");
    for (const cJSON *attribute = capture->attributes->child; attribute; attribute = attribute->next)
        TRY(print_attribute(attribute, call->pool, error));
    return OK;
}

const Command info_command = {"info",  "FILE", "List the datasets and attributes of a capture or a result.", 1, 1,
                              options, info};
