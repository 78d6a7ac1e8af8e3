// Where a plot's sidelobes lie, and how far below it. This file is C and OpenCL C at once.
#pragma once

typedef struct {
    int range_reach;              // of the sidelobes, in bins on each side
    int range_lobe, doppler_lobe; // of the main lobe, likewise
    int period;                   // Doppler bins after which they wrap; 0 if rows do not
    float ratio;                  // of a peak's power to that of its sidelobes along one axis
    float diagonal_ratio;         // and to that of the Doppler sidelobes of its range sidelobes
} BlankingRule;
