// Post-Doppler adaptive beams. In each Doppler row a beam's weights are w = (R + loading x noise x I)^-1 s, scaled to
// unit energy, where s is its steering vector and R the covariance of the training cells. The beam is w^H x.
#pragma once

#include "kernels/stap_rule.h"
#include "pipeline/model/antenna_array.h"
#include "pipeline/model/stage.h"
#include "stages/window.h"

typedef struct {
    Window window;
    List angles_deg;
    size_t guard, train, neighbours;
    double loading_db;
    StapRule rule;
    float complex *steering; // rows x beams x channels; the rest of a snapshot's is zero
    // For each row, a lower triangular matrix that mixes the parts of its snapshots. NULL without neighbours.
    float complex *decorrelation;
} Stap;

// The Doppler rows in a snapshot.
static inline size_t stap_parts(const Stap *stap) {
    return 2 * stap->neighbours + 1;
}

// Fills in `decorrelation`.
Status stap_plan_neighbours(const Stage *stage, Pool *pool, Error *error);

// Gives the output its ChannelSet's `leakage`, from the steering of the first row, which is at `doppler_hz`.
Status stap_plan_leakage(const Stage *stage, const AntennaArray *array, double doppler_hz, Pool *pool, Error *error);

extern const StageType stap_stage;
extern const Implementation stap_cpu, stap_opencl;
