#include "io/framing.h"

Status framing_step(const Framing *framing, size_t pulses, size_t *step, Error *error) {
    size_t overlap = framing->overlap_pulses == UNSET ? 0 : framing->overlap_pulses;
    if (overlap && framing->pulses_per_cpi == UNSET)
        return FAIL(error, ".overlap_pulses: needs pulses_per_cpi");
    if (overlap >= pulses)
        return FAIL(error, ".overlap_pulses: %zu is not less than the %zu pulses of a CPI", overlap, pulses);
    *step = pulses - overlap;
    return OK;
}

Status framing_cube(const Framing *framing, const Radar *radar, Element element, const size_t shape[3], Cube *cube,
                    Error *error) {
    *cube = cube_recorded(radar, element, shape[0], shape[1], shape[2]);
    return framing_step(framing, shape[1], &cube->cpi_step, error);
}
