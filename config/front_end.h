// A chain's down-converter on its own, so that the recording's noise can be measured in the band that it keeps.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/model/stage.h"

typedef struct {
    const Stage *stage; // NULL if the chain has none, and the samples pass as they are
    void *state;
    Cube cube; // that comes out
    float complex *samples;
} FrontEnd;

// For CPIs like `recorded`, once they are unpacked. A stage that cannot be planned is left for the chain to report.
Status front_end_create(const cJSON *stages, const Registry *registry, const Radar *radar, const Cube *recorded,
                        Pool *pool, FrontEnd *self, Error *error);

// Points `samples`, which are one CPI, at what becomes of them.
Status front_end_run(const FrontEnd *self, const float complex **samples, Error *error);

// The samples by which its filter rings on into zeros at the end of a row.
size_t front_end_ringing(const FrontEnd *self);
