#include "stages/mti/mti.h"

enum { DEFAULT_PULSES = 3 };

static const Param params[] = {
    {FIELD(Mti, pulses, COUNT), .min = 2, .max = 5,
     .help = "Pulses in the binomial canceller; 3 unless `taps` or `remove_mean` is given."},
    {FIELD(Mti, taps, REAL), .list_max = 1024, .min = -1e12, .max = 1e12,
     .help = "Your own filter, newest pulse first: [1, -1] is the two-pulse canceller."},
    {FIELD(Mti, remove_mean, FLAG), .fallback = "false",
     .help = "Subtracts each range bin's mean over the CPI instead, which keeps every pulse."},
    {0},
};

static Status design_weights(Mti *self, Pool *pool, Error *error) {
    if (self->taps.count && self->pulses != UNSET)
        return FAIL(error, ".taps: give either pulses or taps, not both");
    if (!self->taps.count && self->pulses == UNSET)
        self->pulses = DEFAULT_PULSES;
    size_t count = self->weight_count = self->taps.count ? self->taps.count : self->pulses;
    TRY(NEW(self->weights, count, pool, error));

    double binomial = 1; // with alternating sign
    bool any = false;
    for (size_t k = 0; k < count; k++) {
        self->weights[count - 1 - k] = (float)(self->taps.count ? self->taps.items[k] : binomial);
        any |= self->weights[count - 1 - k] != 0;
        binomial *= -(double)(count - 1 - k) / (double)(k + 1);
    }
    return any ? OK : FAIL(error, ".taps: all are zero");
}

static Status plan_mean_removal(Stage *stage, Error *error) {
    const Mti *self = stage->settings;
    size_t pulses = stage->in[0]->cube.rows.length;
    if (self->taps.count || self->pulses != UNSET)
        return FAIL(error, ".remove_mean: give either %s or remove_mean, not both",
                    self->taps.count ? "taps" : "pulses");
    if (pulses < 2)
        return FAIL(error, ".remove_mean: leaves nothing of the one pulse that \"%s\" gives", stage->in[0]->name);
    DESCRIBE(stage, "removes the mean of %zu pulses", pulses);
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Mti *self = stage->settings;
    Axis *pulses = &stage->out[0]->cube.rows;
    TRY(stage_require_pulses(stage, error));
    if (self->remove_mean)
        return plan_mean_removal(stage, error);
    if (stage->radar->sweep == SWEEP_TRIANGLE)
        return FAIL(error, "a filter would raise what differs between a triangle's sweeps above the slow targets that "
                           "it comes from; use remove_mean");
    TRY(design_weights(self, pool, error));
    if (self->weight_count > pulses->length)
        return FAIL(error, ".%s: the filter spans %zu pulses, but \"%s\" gives %zu",
                    self->taps.count ? "taps" : "pulses", self->weight_count, stage->in[0]->name, pulses->length);
    pulses->origin = axis_position(pulses, (double)(self->weight_count - 1) / 2);
    pulses->length -= self->weight_count - 1;
    DESCRIBE(stage, "%zu-pulse %s", self->weight_count, self->taps.count ? "filter" : "canceller");
    return OK;
}

// Mean removal is its own transpose.
static void trace_mean_removal(size_t pulses, const double complex *after, double complex *before) {
    double complex sum = 0;
    for (size_t p = 0; p < pulses; p++)
        sum += after[p];
    for (size_t p = 0; p < pulses; p++)
        before[p] += after[p] - sum / (double)pulses;
}

static void trace_rows(const Stage *stage, const double complex *after, double complex *before) {
    const Mti *self = stage->settings;
    if (self->remove_mean) {
        trace_mean_removal(stage->out[0]->cube.rows.length, after, before);
        return;
    }
    for (size_t p = 0; p < stage->out[0]->cube.rows.length; p++)
        for (size_t k = 0; k < self->weight_count; k++)
            before[p + k] += self->weights[k] * after[p];
}

const StageType mti_stage = {
    .name = "mti",
    .summary = "Cancels stationary clutter with a filter along pulses. A filter of n pulses leaves n - 1 fewer.",
    .params = params,
    .settings_size = sizeof(Mti),
    .inputs = {{"iq", QUANTITY_IQ}},
    .cancels_clutter = true,
    .plan = plan,
    .trace_rows = trace_rows,
    .on = {&mti_cpu, &mti_opencl},
};
