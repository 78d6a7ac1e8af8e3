// What the calls that answer in JSON have in common: the process's state, their options, and their warnings.
#pragma once

#include "api/options.h"
#include "api/radarchain.h"
#include "run/caller.h"
#include "run/file_guard.h"

// One call.
typedef struct {
    Pool pool;
    Caller caller;
    Options options;
    Vector settings; // of const char *, from the option "set"
    FileGuard guard;
    Warnings warnings;
    const rc_watcher *watcher;
    cJSON *answer; // an object, which `work` makes in the pool
} Tool;

typedef struct {
    const Param *params;       // its own options, which are read into the arguments; may be NULL
    const char *const *shared; // "set", and those of a chain's options that it takes; may be NULL
    Status (*work)(Tool *self, void *arguments, Error *error);
} ToolType;

// The answer as text that the caller frees. NULL on failure, with the reason for rc_error.
char *tool_call(const ToolType *type, const char *options, const rc_watcher *watcher, void *arguments);

// Rewrites each of the command's options in a message as the caller spells it: --range-m becomes range_m.
void tool_respell(const ToolType *type, char *message);

// Parses a config or a scene, which messages call `label`.
Status tool_parse(Tool *self, const char *text, const char *label, cJSON **json, Error *error);

// Reads in the files that it names, which are relative to "config_file".
Status tool_load_files(Tool *self, cJSON *config, const char *label, Error *error);

// The two of those, with the settings applied between them.
Status tool_config(Tool *self, const char *text, const char *label, cJSON **config, Error *error);

// "config_file", or else `otherwise`.
const char *tool_label(const Tool *self, const char *otherwise);

Status tool_input(Tool *self, const rc_input *given, ChainInput *input, Error *error);

// Adds a list with each line of the text.
Status json_add_lines(cJSON *object, const char *key, const char *text, Error *error);
