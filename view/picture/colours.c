#include "view/picture/colours.h"

#include "pipeline/base/numeric.h"

#include <string.h>

enum { MOST_STOPS = 11 };

struct ColourMap {
    const char *name;
    size_t count;
    Colour stops[MOST_STOPS]; // evenly spaced
};

// In the first, lightness rises throughout, so that the order of levels survives grey print and colour blindness. Red,
// orange and white are left to the marks. Viridis and inferno follow van der Walt and Smith's, which are CC0.
static const ColourMap maps[] = {
    {"ocean", 6, {0x070b1e, 0x17306b, 0x19699b, 0x23a396, 0x9bd35a, 0xfff68c}},
    {"viridis",
     11,
     {0x440154, 0x482475, 0x414487, 0x355f8d, 0x2a788e, 0x21918c, 0x22a884, 0x44bf70, 0x7ad151, 0xbddf26, 0xfde725}},
    {"inferno",
     11,
     {0x000004, 0x160b39, 0x420a68, 0x6a176e, 0x932667, 0xbc3754, 0xdd513a, 0xf37819, 0xfca50a, 0xf6d746, 0xfcffa4}},
    {"jet", 9, {0x000080, 0x0000ff, 0x0080ff, 0x00ffff, 0x80ff80, 0xffff00, 0xff8000, 0xff0000, 0x800000}},
    {"grey", 2, {0x000000, 0xffffff}},
    {"gray", 2, {0x000000, 0xffffff}},
};

Status colour_map_find(const char *name, const ColourMap **map, Error *error) {
    for (*map = maps; *map < maps + COUNT(maps); ++*map)
        if (strcmp((*map)->name, name) == 0)
            return OK;
    error_set(error, "\"%s\" is none of", name);
    for (size_t m = 0; m < COUNT(maps); m++)
        error_append(error, "%s %s", m ? "," : "", maps[m].name);
    return FAILED;
}

static Colour colour_at(const ColourMap *map, double share) {
    const Colour *stops = map->stops;
    size_t last = map->count - 1;
    double place = fmin(fmax(share, 0), 1) * (double)last;
    size_t below = min_size((size_t)place, last - 1);
    Colour colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = stops[below] >> shift & 0xff, to = stops[below + 1] >> shift & 0xff;
        colour |= (Colour)lround(from + (to - from) * (place - (double)below)) << shift;
    }
    return colour;
}

Colour colour_ramp(double share) {
    return colour_at(maps, share);
}

Colour level_colour(Scale scale, double db) {
    if (isnan(db))
        return COLOUR_NAN;
    if (db == INFINITY)
        return COLOUR_INFINITE;
    return colour_at(scale.colours ? scale.colours : maps, (db - scale.bottom_db) / (scale.top_db - scale.bottom_db));
}
