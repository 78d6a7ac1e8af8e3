// A picture of the probability of detection against SNR: each detector's measured points, and its line from theory.
#pragma once

#include "pipeline/base/file.h"

typedef struct {
    double snr_db, pd;
} PdPoint;

typedef struct {
    const char *name;
    Vector measured, theory;    // of PdPoint, in order of SNR, for one mode after another; either may be empty
    double false_plots, trials; // over all its points; NAN if they are not known
} PdCurve;

typedef struct {
    const char *title, *caption;
    const PdCurve *curves;
    size_t count;
} PdPicture;

Status pd_curves_write(const PdPicture *picture, OutputFile *file, Error *error);
