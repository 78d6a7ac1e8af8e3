// The functions that the caller has registered, for configs to name.
#pragma once

#include "pipeline/model/function.h"

// A copy of the list as it is now, which ends with one that has no name.
Status functions_copy(Pool *pool, const Function **functions, Error *error);
