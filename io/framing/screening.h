// Looks over each CPI as it is read, for samples that the chain cannot process as they are.
#pragma once

#include "io/framing/cpi_reader.h"

// Sets non-finite samples to zero. Notes them in the source, and also a CPI that is silent, or whose level will be too
// high or too low once it is scaled. The rows were read for the source's CPI at `index`, and hold its cube's elements.
void screen_cpi(Source *source, size_t index, const CpiRequest *request, double scale, void *rows);

typedef struct {
    Error lines[4];
    size_t count;
} Findings;

// What has been noted so far, in words. `rescale` tells the reader how to change the samples' level.
Findings screening_findings(const Source *source, const char *rescale);
