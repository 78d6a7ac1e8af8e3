#include "run/simulate/simulate.h"

#include "config/sar_scene.h"

Status simulate_scene(Simulation *simulation, Error *error) {
    SCOPED Pool scratch = {0};
    if (is_sar_scene(simulation->config))
        return simulate_sar(simulation, &scratch, error);
    if (json_get(simulation->config, "emitters"))
        return simulate_emitters(simulation, &scratch, error);
    return simulate_targets(simulation, &scratch, error);
}
