// Recorders and users disagree on two signs: the sweep's and Doppler's. `probe` tries the chain with each reversed.
#pragma once

#include "analysis/probe.h"
#include "run/caller.h"

// A chain, with what it takes to plan it again with a change.
typedef struct {
    const Caller *caller;
    const ChainInput *input;
    const Chain *chain;
    Device *device;
} ProbedChain;

// If the chain finds the target much better with other signs, makes that the probe's conclusion.
void try_other_signs(const ProbedChain *probed, const Question *question, Probe *probe);
