// A result that the caller has copied out of a chain, read as its file would be.
#pragma once

#include "api/tool.h"
#include "io/result/result.h"

// Messages call one that has no file `name`. Warns of the CPIs that its tables leave out.
Status tool_result(Tool *self, const rc_result *given, const char *name, const Result **result, Error *error);
