// The pictures of a point cloud or of passive location in a page.
#pragma once

#include "io/result/result.h"

enum { MOST_PICTURES = 12 };

// A point cloud has one picture. Passive location has those of the first CPI, of any that are in doubt, and of the
// earliest others. Adds their size to `bytes`, and starts none once that is 5 MB. A picture takes under 4 MB.
Status write_pictures(const Result *result, FILE *stream, size_t *bytes, Error *error);
