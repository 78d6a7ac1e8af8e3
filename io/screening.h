// Looks over each CPI as it is read, for samples that the chain cannot process as they are.
#pragma once

#include "pipeline/source.h"

// Sets non-finite samples to zero, and notes them in the source. `cpi` is the CPI's number.
void screen_cpi(Source *source, int cpi, void *data);
