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

Status framing_make_strip(Framing *framing, size_t reach, Error *error) {
    if (framing->pulses_per_cpi <= 2 * reach)
        return FAIL(error, ".pulses_per_cpi: the stages need blocks that overlap by %zu pulses, so %zu are too few",
                    2 * reach, framing->pulses_per_cpi);
    if (framing->overlap_pulses == UNSET)
        framing->overlap_pulses = 2 * reach;
    if (framing->overlap_pulses < 2 * reach)
        return FAIL(error, ".overlap_pulses: %zu would leave seams; the stages need %zu, which is the default",
                    framing->overlap_pulses, 2 * reach);
    framing->strip = true;
    return OK;
}

Status framing_cube(const Framing *framing, const Radar *radar, Element element, const size_t shape[3], Cube *cube,
                    Error *error) {
    *cube = cube_recorded(radar, element, shape[0], shape[1], shape[2]);
    if (framing->strip) {
        cube->strip = (Strip){.in_blocks = true, .margin = framing->overlap_pulses / 2};
        cube->rows.origin = axis_position(&cube->rows, -(double)cube->strip.margin);
    }
    return framing_step(framing, shape[1], &cube->cpi_step, error);
}
