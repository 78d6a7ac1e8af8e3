#include "api/tool.h"

#include "api/array.h"
#include "api/last_error.h"
#include "api/process_state.h"
#include "api/registry.h"
#include "config/load.h"
#include "config/overrides.h"
#include "config/params.h"
#include "pipeline/base/lines.h"

#include <stdlib.h>

static const Param no_params[] = {{0}};

static Status read_settings(Tool *self, const cJSON *list, Error *error) {
    bool is_list = !list || cJSON_IsArray(list);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        is_list &= cJSON_IsString(item) != 0;
        TRY(vector_append(&self->settings, (const void *)&item->valuestring, 1, sizeof(char *), &self->pool, error));
    }
    return is_list ? OK : FAIL(error, ".set: expected a list of texts such as \"cfar.pfa=1e-4\"");
}

static Status read_options(Tool *self, const ToolType *type, const char *text, void *arguments, Error *error) {
    cJSON *json, *of_chain;
    TRY_AT(json_parse(text ? text : "{}", &self->pool, &json, error), error, ": ");
    TRY(params_parse(json, type->params ? type->params : no_params, type->shared, arguments, &self->pool, error));
    TRY(read_settings(self, json_get(json, "set"), error));
    TRY(json_hold(cJSON_CreateObject(), &self->pool, &of_chain, error));
    for (const char *const *key = type->shared; key && *key; key++)
        if (json_get(json, *key) && strcmp(*key, "set") != 0)
            json_set(of_chain, *key, cJSON_Duplicate(json_get(json, *key), true));
    TRY(json_print(of_chain, false, &self->pool, &text, error));
    return options_read(text, true, &self->pool, &self->options, error);
}

static bool report_progress(void *tool, size_t done, size_t total) {
    const rc_watcher *watcher = ((const Tool *)tool)->watcher;
    return !watcher || !watcher->progress || watcher->progress(watcher->context, done, total) == 0;
}

static Status answer(Tool *self, const ToolType *type, const char *options, void *arguments, char **text,
                     Error *error) {
    const Registry *registry;
    const char *printed;
    TRY(process_plain_locale(&self->pool, error));
    TRY(process_lock_planning(&self->pool, error));
    TRY(process_keep_signals(&self->pool, error));
    TRY(registry_copy(&self->pool, &registry, error));
    TRY_AT(read_options(self, type, options, arguments, error), error, "options");
    self->warnings.pool = &self->pool;
    self->caller = (Caller){self->options.run, registry, &self->warnings, report_progress, self};
    self->guard = (FileGuard){&self->pool, self->options.force, "set the option \"force\"", .registry = registry};
    TRY(guard_note_inputs(&self->guard, &self->options.config_file, self->options.config_file != NULL, error));
    TRY(type->work(self, arguments, error));
    TRY(json_add_lines(self->answer, "warnings", lines_text(&self->warnings.all), error));
    TRY(json_print(self->answer, false, &self->pool, &printed, error));
    return (*text = strdup(printed)) ? OK : FAIL(error, "out of memory");
}

char *tool_call(const ToolType *type, const char *options, const rc_watcher *watcher, void *arguments) {
    Tool self = {.watcher = watcher};
    Error error;
    char *text = NULL;
    Status status = answer(&self, type, options, arguments, &text, &error);
    pool_release(&self.pool);
    if (status != OK) {
        tool_respell(type, error.message);
        *api_error() = error;
    }
    return text;
}

void rc_free(char *text) {
    free(text);
}

static bool has_option(const ToolType *type, const char *name) {
    bool has = false;
    for (const Param *param = type->params; param && param->name; param++)
        has |= strcmp(param->name, name) == 0;
    for (const char *const *key = type->shared; key && *key; key++)
        has |= strcmp(*key, name) == 0;
    return has;
}

void tool_respell(const ToolType *type, char *message) {
    for (char *flag = message; (flag = strstr(flag, "--")); flag++) {
        char name[32] = "";
        size_t length = min_size(strspn(flag + 2, "abcdefghijklmnopqrstuvwxyz-"), sizeof name - 1);
        for (size_t i = 0; i < length; i++)
            name[i] = (char)(flag[2 + i] == '-' ? '_' : flag[2 + i]);
        if ((flag > message && flag[-1] != ' ') || !has_option(type, name))
            continue;
        flag[0] = '`';
        memcpy(flag + 1, name, length);
        flag[1 + length] = '`';
    }
}

const char *tool_label(const Tool *self, const char *otherwise) {
    return self->options.config_file ? self->options.config_file : otherwise;
}

Status tool_parse(Tool *self, const char *text, const char *label, cJSON **json, Error *error) {
    if (!text)
        return FAIL(error, "%s: is NULL", label);
    TRY_AT(json_parse(text, &self->pool, json, error), error, "%s: ", label);
    return cJSON_IsObject(*json) ? OK : FAIL(error, "%s: expected an object in { }", label);
}

Status tool_load_files(Tool *self, cJSON *config, const char *label, Error *error) {
    Vector files = {0};
    TRY_AT(config_load_coefficients(config, tool_label(self, ""), self->caller.registry, &self->pool, &files, error),
           error, "%s: ", label);
    return guard_note_inputs(&self->guard, (const char *const *)files.items, files.count, error);
}

Status tool_config(Tool *self, const char *text, const char *label, cJSON **config, Error *error) {
    TRY(tool_parse(self, text, label, config, error));
    TRY(config_override_all(*config, (const char *const *)self->settings.items, self->settings.count, error));
    return tool_load_files(self, *config, label, error);
}

Status tool_input(Tool *self, const rc_input *given, ChainInput *input, Error *error) {
    Shape shape;
    Record record;
    if (!given || !given->count == !given->data)
        return FAIL(error, "input: expected either paths or data");
    *input = (ChainInput){tool_label(self, "config"), given->paths, given->count};
    for (size_t p = 0; p < given->count; p++)
        if (!given->paths || !given->paths[p])
            return FAIL(error, "input: a path is NULL");
    if (given->count)
        return OK;
    if (self->options.run.from)
        return FAIL(error, "options.from: a replay takes a result file");
    TRY(array_describe(&(CallersArray){given->type, given->rank, given->shape}, &shape, &record, error));
    TRY_AT(store_in_memory(given->data, &shape, record, &self->pool, &input->store, error), error, "shape: ");
    return OK;
}

Status json_add_lines(cJSON *object, const char *key, const char *text, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (size_t length; (length = strcspn(text += strspn(text, "\n"), "\n")); text += length) {
        const char *line;
        TRY(pool_printf(&scratch, &line, error, "%.*s", (int)length, text));
        cJSON_AddItemToArray(list, cJSON_CreateString(line));
    }
    return OK;
}
