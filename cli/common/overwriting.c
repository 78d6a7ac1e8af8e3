#include "cli/common/overwriting.h"

#include "config/load.h"
#include "io/capture.h"
#include "pipeline/file.h"

static Vector claimed_outputs; // of the one command that a process runs

Status check_inputs(const char *const *inputs, size_t count, Error *error) {
    const char *const *outputs = (const char *const *)claimed_outputs.items;
    for (size_t o = 0; o < claimed_outputs.count; o++)
        for (size_t i = 0; i < count; i++)
            if (inputs[i] && capture_includes(inputs[i], outputs[o]))
                return FAIL(error, "%s: writing it would overwrite the input %s", outputs[o], inputs[i]);
    return OK;
}

Status check_outputs(const Call *call, const char *const *outputs, size_t count, Error *error) {
    for (size_t o = 0; o < count; o++) {
        if (!outputs[o])
            continue;
        for (size_t other = 0; other < o; other++)
            if (outputs[other] && file_same(outputs[o], outputs[other]))
                return FAIL(error, "%s: named for two outputs", outputs[o]);
        TRY(vector_append(&claimed_outputs, (const void *)&outputs[o], 1, sizeof *outputs, call->pool, error));
    }
    return check_inputs((const char *const *)call->operands, call->operand_count, error);
}

Status load_config(const char *path, Vector settings, Pool *pool, cJSON **config, Error *error) {
    Vector files = {0};
    TRY(config_load(path, (const char *const *)settings.items, settings.count, pool, config, &files, error));
    return check_inputs((const char *const *)files.items, files.count, error);
}
