// The colours of levels and of marks, which pictures and pages share.
#pragma once

#include "view/picture/levels.h"

typedef uint32_t Colour; // 0xRRGGBB

enum {
    COLOUR_PAPER = 0xffffff,
    COLOUR_INK = 0x1c2430,
    COLOUR_FAINT = 0x5d6877,
    COLOUR_GRID = 0xe2e6eb,
    COLOUR_NAN = 0xff00ff,
    COLOUR_INFINITE = 0x8a8a8a,
    COLOUR_DETECTION = 0xff3b30,
    COLOUR_PLOT = 0xffffff,
    COLOUR_TRUTH = 0xff9d2e,
    COLOUR_TRACK = 0xff5fa2,
    COLOUR_TRACK_LABEL = 0xffc2dc,
    COLOUR_LEVEL = 0x1f5fa8,
    COLOUR_NOISE = 0x3d9970,
    COLOUR_THRESHOLD = 0xd62f27,
};

Status colour_map_find(const char *name, const ColourMap **map, Error *error);

// The usual colours, from dark at 0 to light at 1.
Colour colour_ramp(double share);

Colour level_colour(Scale scale, double db);
