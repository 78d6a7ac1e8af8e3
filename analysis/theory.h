// The probability of detection that theory gives a CFAR stage, for independent cells and its finite window.
#pragma once

#include "stages/cfar/cfar.h"

// `snr` is a ratio: the target's mean power in its cell over the noise's. Its echo is the same in every look. NAN for
// Swerling 2 and 4, whose echoes do not stay in one Doppler cell.
double theory_pd(const Cfar *cfar, size_t swerling, double snr);
