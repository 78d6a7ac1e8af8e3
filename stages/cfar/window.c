// Where a cell's training cells are: a rectangle, less the guard rectangle at its centre.
#include "stages/cfar/cfar.h"

#include <stdlib.h>

Status cfar_list_window(CfarRule *rule, Pool *pool, CfarOffset **offsets, Error *error) {
    int reach = rule->guard + rule->train, doppler_reach = rule->doppler_guard + rule->doppler_train;
    rule->cells = (2 * reach + 1) * (2 * doppler_reach + 1) - (2 * rule->guard + 1) * (2 * rule->doppler_guard + 1);
    if (rule->cells < 2 || rule->cells > CFAR_MAX_CELLS)
        return FAIL(error, ".train: the window has %d training cells, and may have 2 to %d", rule->cells,
                    CFAR_MAX_CELLS);
    TRY(NEW(*offsets, (size_t)rule->cells, pool, error));
    CfarOffset *next = *offsets;
    for (int c = -reach; c <= reach; c++)
        for (int r = -doppler_reach; r <= doppler_reach; r++)
            if (abs(c) > rule->guard || abs(r) > rule->doppler_guard)
                *next++ = (CfarOffset){r, c};
    return OK;
}

static int shifted_column(const CfarRule *rule, int columns, int column, CfarOffset offset) {
    int reach = rule->guard + rule->train, before = rule->train;
    if (abs(offset.rows) > rule->doppler_guard) // no guard in this row: the whole run moves
        return (column < reach ? reach : columns - 1 - reach) + offset.columns;
    if (column < reach)
        before = column > rule->guard ? column - rule->guard : 0;
    else
        before += column + rule->guard < columns ? column + reach + 1 - columns : rule->train;
    int slot = offset.columns < 0 ? offset.columns + reach : offset.columns - rule->guard - 1 + rule->train;
    return slot < before ? column - rule->guard - before + slot : column + rule->guard + 1 + slot - before;
}

int cfar_edge_column(const CfarRule *rule, int columns, int column, CfarOffset offset) {
    int c = column + offset.columns, reach = rule->guard + rule->train;
    if (rule->edge == EDGE_SHIFT)
        return shifted_column(rule, columns, column, offset);
    if (c >= 0 && c < columns)
        return c;
    switch (rule->edge) {
    case EDGE_MIRROR: return c < 0 ? -c : 2 * (columns - 1) - c;
    case EDGE_COPY: return c < 0 ? c + reach : c - reach;
    default: return c < 0 ? c + columns : c - columns;
    }
}
