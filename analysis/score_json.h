// A result's score as JSON, in which a figure that does not exist is null.
#pragma once

#include "analysis/score_result.h"

Status score_json(const ResultScore *score, Pool *pool, cJSON **json, Error *error);
