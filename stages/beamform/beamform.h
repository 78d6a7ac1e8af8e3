// Digital beamforming: each beam is the plain sum over the channels of weight times channel.
#pragma once

#include "pipeline/model/stage.h"
#include "stages/window.h"

typedef struct {
    Window window;
    List angles_deg;
    Matrix weights;
    float complex *coefficients; // beams x channels, as they apply to the input: y[b] = sum over c of this[b][c] x[c]
    float complex
        *motion; // NULL, or rows x channels: first takes out the phase that a mover gains between transmitters
} Beamform;

extern const StageType beamform_stage;
extern const Implementation beamform_cpu, beamform_opencl;
