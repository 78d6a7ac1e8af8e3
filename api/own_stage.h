// Runs a stage that the caller has written, as a StageType like any other.
#pragma once

#include "api/radarchain.h"
#include "pipeline/model/stage.h"

// Checks the caller's description, and copies it into the pool.
Status own_stage_create(const rc_stage_type *described, Pool *pool, const StageType **type, Error *error);

// Around a call of the caller's code: gives the code that it returned as a Status, with the reason from rc_stage_fail.
void callback_begin(void);
Status callback_status(const char *callback, int code, Error *error);
