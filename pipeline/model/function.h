// The caller's own code, which a config's "function" puts in place of a stage's arithmetic.
#pragma once

#include "pipeline/model/stage.h"

typedef enum { GIVES_IQ, GIVES_POWER, GIVES_DETECTIONS } Gives;

// One CPI's way through a stage. A detector fills `out` with a float for each cell: its threshold, or else, if it sets
// `is_mask`, other than 0 where the cell is detected.
typedef struct {
    const Stage *stage;
    const Cpi *cpi;
    const void *in;
    void *out;
    bool is_mask;
} FunctionCall;

struct Function {
    const char *name;
    Status (*run)(const Function *self, FunctionCall *call, Error *error);
    // What it gives for such an input, where neither the config nor the next stage says.
    Status (*gives)(const Function *self, const char *stage_name, const Cube *input, Gives *gives, Error *error);
    const void *context;
};
