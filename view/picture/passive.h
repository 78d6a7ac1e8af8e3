// The picture of passive location: stations, fixes and truth, with one CPI's hyperbolas, and a close-up of its fix.
#pragma once

#include "view/picture/kind.h"

extern const PictureKind passive_picture;

bool has_passive_picture(const Result *result);

// For each processed CPI, whether its fix has a flag or a second solution.
Status passive_doubts(const Result *result, Pool *pool, bool **doubtful, Error *error);

// Of the request, it takes the result, the size, the title and the limits of the overview.
Status passive_draw(const PictureRequest *request, int cpi, Pool *pool, Canvas *canvas, Error *error);
