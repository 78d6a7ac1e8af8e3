// The file guard of the one command that a process runs.
#pragma once

#include "cli/common/command.h"
#include "pipeline/base/json.h"
#include "run/file_guard.h"

// The command's operands are its first inputs.
extern FileGuard command_files;

// Every command that writes files has this option.
// clang-format off
#define FORCE_OPTION                                                                                                   \
    {"force", OPTION_FLAG, &command_files.force, NULL, "Replace a file that is not an earlier output of the same kind. An input is never replaced."}
// clang-format on

Status guard_command(const Call *call, Error *error);

// Notes a file that the command reads, other than its operands. NULL is skipped.
Status note_input(const char *path, Error *error);

// Claims a picture as an output, if its name is that of a format. NULL is skipped.
Status claim_picture(const char *path, Error *error);

// Loads a config or a scene with these --set options, and notes the files that it names.
Status load_config(const char *path, Vector settings, Pool *pool, cJSON **config, Error *error);
