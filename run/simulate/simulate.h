// Simulates a scene of any kind, and writes its capture.
#pragma once

#include "run/simulate/scenes.h"

Status simulate_scene(Simulation *simulation, Error *error);
