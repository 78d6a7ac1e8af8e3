#include "pipeline/model/antenna_array.h"

// Receivers are listed, or evenly spaced. So are transmitters, each of which then carries on the line of receivers.
static Status check_positions(const Radar *radar, size_t transmitters, size_t receivers, Error *error) {
    size_t listed = radar->element_positions_m.count / 2,
           listed_transmitters = radar->transmitter_positions_m.count / 2;
    if (!radar_has_array(radar))
        return FAIL(error, "needs radar.element_spacing_m or radar.element_positions_m, and neither is given");
    if (listed_transmitters && listed_transmitters != transmitters)
        return FAIL(error, "radar.transmitter_positions_m has %zu position%s, but the input has %zu transmitter%s%s",
                    listed_transmitters, plural(listed_transmitters), transmitters, plural(transmitters),
                    transmitters == 1 ? "; name their axis \"transmitter\" in input.axes" : "");
    if (listed && listed_transmitters && listed != receivers)
        return FAIL(error, "radar.element_positions_m has %zu position%s, but the input has %zu receiver%s", listed,
                    plural(listed), receivers, plural(receivers));
    if (listed && !listed_transmitters && listed != transmitters * receivers)
        return FAIL(error, "radar.element_positions_m has %zu position%s, but the input has %zu channel%s%s", listed,
                    plural(listed), transmitters * receivers, plural(transmitters * receivers),
                    listed == receivers ? "; if those are the receivers', give radar.transmitter_positions_m too" : "");
    return OK;
}

static ArrayElement place_element(const Radar *radar, size_t transmitter, size_t receiver, size_t receivers) {
    const double *elements_m = radar->element_positions_m.items, *transmitters_m = radar->transmitter_positions_m.items;
    size_t n = transmitters_m ? receiver : transmitter * receivers + receiver;
    double x_m = elements_m ? elements_m[2 * n] : (double)n * radar->element_spacing_m;
    double z_m = elements_m ? elements_m[2 * n + 1] : 0, wavelength_m = SPEED_OF_LIGHT_MPS / radar->carrier_hz;
    if (transmitters_m) {
        x_m += transmitters_m[2 * transmitter];
        z_m += transmitters_m[2 * transmitter + 1];
    }
    return (ArrayElement){x_m / wavelength_m, z_m / wavelength_m};
}

Status array_of_radar(const Radar *radar, size_t transmitters, size_t receivers, Pool *pool, AntennaArray *array,
                      Error *error) {
    TRY(check_positions(radar, transmitters, receivers, error));
    TRY(RADAR_REQUIRE(radar, carrier_hz, error));
    double step_s =
        isnan(radar->transmitter_step_s) ? 1 / (radar->prf_hz * (double)transmitters) : radar->transmitter_step_s;
    *array = (AntennaArray){.count = transmitters * receivers};
    TRY(NEW(array->elements, array->count, pool, error));
    for (size_t c = 0; c < array->count; c++) {
        size_t transmitter = c / receivers;
        array->elements[c] = place_element(radar, transmitter, c % receivers, receivers);
        array->elements[c].delay_s = transmitter ? (double)transmitter * step_s : 0;
    }
    return OK;
}

Status array_of_cube(const Cube *cube, const Radar *radar, Pool *pool, AntennaArray *array, Error *error) {
    Radar seen = cube_radar(cube, radar);
    if (cube->channel_set.maker) {
        if (isnan(seen.element_spacing_m) && seen.element_positions_m.count)
            return FAIL(error, "radar.element_positions_m places the recorded channels, not those that \"%s\" forms",
                        cube->channel_set.maker);
        seen.element_positions_m = seen.transmitter_positions_m = (List){0};
    }
    TRY(array_of_radar(&seen, cube->array.transmitters, cube->array.receivers, pool, array, error));
    array->mirrored = cube->pulse_mirrored;
    return OK;
}
