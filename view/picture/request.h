// What a picture is to show.
#pragma once

#include "io/result/result.h"
#include "pipeline/base/file.h"
#include "view/picture/colours.h"

#include <math.h>

typedef enum { ASPECT_USUAL, ASPECT_EQUAL, ASPECT_AUTO } Aspect;

// Numbers that are NAN, and pointers that are NULL, leave the choice to the picture.
typedef struct {
    const Result *result;
    const Result *minus; // draw |result - minus|
    const char *stage;
    size_t cpi, channel; // or UNSET
    const char *scans;   // "N" or "FIRST-LAST"
    bool cut;
    double doppler_bin, range_rate_mps; // of the cut
    double range_from_m, range_to_m;
    double dynamic_range_db;
    const char *title;
    Limits x, y;      // of the bottom and left axes, in their units without a prefix
    Limits levels_db; // of the colours
    const ColourMap *colours;
    Aspect aspect;
    bool spectrogram;
    size_t stft_pulses;   // or UNSET
    size_t width, height; // or UNSET
    bool may_trim;        // neither of those was given
} PictureRequest;

// Members of an initialiser that leaves every choice but the size to the picture.
#define REQUEST_DEFAULTS                                                                                               \
    .cpi = UNSET, .channel = UNSET, .doppler_bin = NAN, .range_rate_mps = NAN, .range_from_m = NAN, .range_to_m = NAN, \
    .dynamic_range_db = NAN, .x = {NAN, NAN}, .y = {NAN, NAN}, .levels_db = {NAN, NAN}, .stft_pulses = UNSET
