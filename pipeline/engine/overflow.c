#include "pipeline/engine/overflow.h"

enum { MOST_NAMED = 20 };

static const Column overflow_columns[] = {{COLUMN(Overflow, cpi, INT32)}, {COLUMN(Overflow, detections, INT32)}, {0}};

const TableType overflow_table = {"overflows", sizeof(Overflow), overflow_columns};

// The CPIs of a batch share its room, but the limit is on each, so that results do not depend on the size of batches.
bool overflow_in(const Value *detections, const TableHeader *batch) {
    const Detection *rows = TABLE_ROWS(batch);
    if (batch->found > batch->count)
        return true;
    for (size_t r = 0, count; r + detections->capacity < batch->count; r += count) {
        count = rows_of_cpi(table_rows(batch), detections->table, rows[r].cell.cpi).count;
        if (count > detections->capacity)
            return true;
    }
    return false;
}

bool overflow_has(Rows overflows, int cpi) {
    for (const Overflow *overflow = overflows.rows; overflows.count-- > 0; overflow++)
        if (overflow->cpi == cpi)
            return true;
    return false;
}

void overflow_describe(const Plan *plan, Rows overflows, Error *text) {
    const Value *detections = plan_overflowing(plan);
    const Overflow *rows = overflows.rows;
    size_t most = 0, limit = detections->capacity;
    error_set(text, "%s: ", detections->name);
    for (size_t r = 0; r < overflows.count; r++) {
        most = max_size(most, (size_t)rows[r].detections);
        limit = min_size(limit, (size_t)rows[r].detections - 1); // the CPIs of a smaller mode have less room
        if (r < MOST_NAMED)
            error_append(text, "%sCPI %d", r == 0 ? "" : r + 1 < overflows.count ? ", " : " and ", rows[r].cpi);
    }
    if (overflows.count > MOST_NAMED)
        error_append(text, " and %zu more", overflows.count - MOST_NAMED);
    error_append(text, " %s more than %zu detections, so %s detections and plots are left out",
                 overflows.count == 1 ? "has" : "have", limit, overflows.count == 1 ? "its" : "their");
    error_append(text, "; raise the threshold, or set %s.max_detections to %zu or more", detections->name, most);
}
