// The caller's functions as stages. A stage of type "function" has no arithmetic of its own, and any other keeps its
// plan while a function does its work. They run on the host, one CPI at a time.
#pragma once

#include "pipeline/model/function.h"

typedef struct {
    int gives; // a Gives. One that gives detections is planned as a CFAR stage instead.
    size_t channels;
    bool keeps_noise;
} FunctionSettings;

extern const StageType function_stage;
extern const Implementation function_cpu, function_detector;

// Makes a planned stage run its function.
Status function_take_over(Stage *stage, Error *error);
