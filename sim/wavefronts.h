// The phase that each channel gives to a plane wave: from a target, a patch of clutter or a jammer.
#pragma once

#include "sim/scene.h"

// Waves are numbered through the targets, then the patches, then the jammers.
static inline size_t patch_wave(const Scene *scene, size_t patch) {
    return scene->target_count + patch;
}

static inline size_t jammer_wave(const Scene *scene, size_t jammer) {
    return patch_wave(scene, scene->clutter_count) + jammer;
}

static inline size_t scene_waves(const Scene *scene) {
    return jammer_wave(scene, scene->jammer_count);
}

// `turns` is [wave][channel]: by how much an element leads the array's origin. It is zero without an array, and
// negated in dechirped samples, whose mixer conjugates what it receives.
Status wavefronts_create(const Scene *scene, Pool *pool, double **turns, Error *error);
