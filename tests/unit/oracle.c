#include "tests/unit/oracle.h"

#include "tests/unit/harness.h"

double *oracle_window(Window window, size_t length) {
    double *weights;
    MUST(window_design(&window, length, &pool, &weights, &error));
    return weights;
}

static double stored_part(const Stage *first, const void *input, size_t i) {
    const Unpack *unpack = first->type == &unpack_stage ? first->settings : &(Unpack){0};
    Element element = element_with_parts(first->in[0]->cube.element, 2);
    size_t bits = unpack->code_bits ? unpack->code_bits : element_bits(element);
    double codes = ldexp(1, (int)bits), code;
    switch (element) {
    case ELEMENT_INT8: code = fmod(((const uint8_t *)input)[i], codes); break;
    case ELEMENT_INT16: code = fmod(((const uint16_t *)input)[i], codes); break;
    case ELEMENT_INT32: code = fmod(((const uint32_t *)input)[i], codes); break;
    default: code = ((const float *)input)[i];
    }
    if (unpack->table)
        return unpack->table[(size_t)code];
    if (element == ELEMENT_COMPLEX64 && !unpack->code_bits)
        return code;
    return unpack->offset_binary ? code - codes / 2 : code >= codes / 2 ? code - codes : code;
}

double complex *oracle_cube(const Stage *stages, size_t count, const void *input, size_t cpis) {
    size_t cells = cpis * cube_cells(&stages->in[0]->cube);
    double complex *x = allocate(cells, sizeof *x);
    for (size_t i = 0; i < cells; i++)
        x[i] = element_parts(stages->in[0]->cube.element) == 1
                   ? stored_part(stages, input, i)
                   : stored_part(stages, input, 2 * i) + I * stored_part(stages, input, 2 * i + 1);
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        const Cube *from = &stage->in[0]->cube, *to = &stage->out[0]->cube;
        const Suite *suite = suite_of(stage->type);
        double complex *y = allocate(cpis * cube_cells(to), sizeof *y);
        // A stage that combines channels is defined on all the maps of a CPI at once.
        size_t parts = cube_same_channels(from, to) ? to->channels : 1;
        for (size_t part = 0; part < cpis * parts; part++)
            suite->define_map(stage, x + part * cube_cells(from) / parts, y + part * cube_cells(to) / parts);
        x = y;
    }
    return x;
}

size_t oracle_offset(const Cube *cube, Cell cell) {
    size_t map = (size_t)cell.cpi * cube->channels + (size_t)cell.channel;
    return (map * cube->rows.length + (size_t)(cell.doppler_bin - cube->rows.first_bin)) * cube->columns.length +
           (size_t)cell.range_bin;
}
