#include "analysis/resident.h"

Status resident_create(const Schedule *schedule, Device *device, Timing timing, ResidentFill fill, const void *context,
                       Pool *pool, Resident *resident, Error *error) {
    *resident = (Resident){schedule};
    TRY(executor_create(schedule, device, timing, pool, &resident->executor, error));
    TRY(ordered_create(&(Schedules){{schedule}, 1}, pool, &resident->ordered, error));
    for (size_t s = 0; s < schedule->slots; s++) {
        TRY(fill(context, resident->executor, s * schedule->batch_cpis, error));
        TRY(executor_submit(resident->executor, schedule->batch_cpis, error));
        TRY(executor_collect(resident->executor, &resident->last, error));
        if (resident->last.overflow_count) {
            overflow_describe(schedule->plan, batch_overflows(&resident->last), error);
            return FAILED;
        }
    }
    return executor_poison(resident->executor, error);
}

static Status collect(Resident *self, Error *error) {
    SCOPED Pool scratch = {0};
    Batch *batch = &self->last;
    TRY(executor_collect_labelled(self->executor, batch, error));
    TRY(ordered_step(self->ordered, batch, error));
    if (!self->exported)
        return OK;
    return rows_export(self->exported, cpis_of_batch(batch), table_rows(batch->data[self->exported->index]), &scratch,
                       &(Rows){0}, error);
}

Status resident_run(Resident *resident, size_t rounds, double *seconds, Error *error) {
    size_t slots = resident->schedule->slots, batches = rounds * slots;
    double start_s = clock_s();
    for (size_t submitted = 0, collected = 0; collected < batches;) {
        for (; submitted < min_size(collected + slots, batches); submitted++)
            TRY(executor_resubmit(resident->executor, error));
        TRY(collect(resident, error));
        if (++collected % slots == 0)
            ordered_reset(resident->ordered); // each round has the same CPIs
    }
    *seconds = clock_s() - start_s;
    return OK;
}
