// How far one version of delays or fixes lies from another. A difference counts against the error that the row itself
// states, so that the twins agree to a small part of what the data can tell.
#pragma once

#include "analysis/difference.h"

// The same pairs must be gaps, but for peaks within `tolerance` of the threshold, relatively.
void difference_add_delays(Difference *difference, const Value *value, const Rows delays[VERSIONS], double tolerance);

// A fix may differ where its `delays` have different gaps: those are judged on their own.
void difference_add_fixes(Difference *difference, const Value *value, const Rows fixes[VERSIONS],
                          const Rows delays[VERSIONS]);
