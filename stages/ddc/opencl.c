// Launches kernels/ddc.cl, for the stage alone or together with the `unpack` before it.
#include "kernels/ddc_records.h"
#include "stages/ddc/ddc.h"
#include "stages/unpack/unpack.h"

extern const char ddc_cl[];

enum { MOST_ITEMS = 64, MOST_BRANCHES = 4 };

typedef struct {
    const Ddc *ddc;
    DdcShape shape;
    size_t tile_bytes;
    cl_mem taps, channel_phases, starts;
    Kernel start, convert;
} State;

static const Stage *converter(const Stage *first) {
    return first + (first->type == &unpack_stage);
}

static bool reads_real(const Stage *first) {
    return element_parts(first->in[0]->cube.element) == 1;
}

// Zeros before the taps, so that a slot starts at a multiple of four samples if it can.
static size_t padding_of(const Ddc *ddc) {
    return ddc->decimation % 4 ? 0 : wrap_index(-(long)ddc->lead, 4);
}

static size_t depth_of(const Ddc *ddc) {
    return DDC_RUN * divide_up(padding_of(ddc) + ddc->length, DDC_RUN * ddc->decimation);
}

static size_t scratch_bytes(const Stage *first) {
    return first->in[0]->cube.channels * first->in[0]->cube.rows.length * sizeof(Turns);
}

static size_t tap_bytes(const Stage *first, const DeviceLimits *limits) {
    (void)limits;
    const Ddc *ddc = converter(first)->settings;
    return ddc->decimation * depth_of(ddc) * (reads_real(first) ? sizeof(float complex) : sizeof(float));
}

// Branch after branch. For real samples they do the mixing within their own span.
static Status upload_taps(State *self, const Setup *setup, Error *error) {
    SCOPED Pool scratch = {0};
    const Ddc *ddc = self->ddc;
    size_t bytes = tap_bytes(setup->stages, NULL);
    float *taps;
    TRY(NEW(taps, bytes / sizeof *taps, &scratch, error));
    for (size_t k = 0; k < ddc->length; k++) {
        size_t padded = padding_of(ddc) + k,
               place = padded % ddc->decimation * depth_of(ddc) + padded / ddc->decimation;
        if (reads_real(setup->stages))
            ((float complex *)taps)[place] =
                (float complex)(ddc->filter[k] * phasor(ddc->mix_turns * ((double)ddc->lead - (double)k)));
        else
            taps[place] = (float)ddc->filter[k];
    }
    return device_buffer(setup->device, bytes, taps, setup->pool, &self->taps, error);
}

static Status upload_channel_phases(State *self, const Setup *setup, Error *error) {
    SCOPED Pool scratch = {0};
    size_t channels = setup->stages->in[0]->cube.channels;
    Turns *phases;
    TRY(NEW(phases, channels, &scratch, error));
    for (size_t c = 0; c < channels; c++)
        phases[c] = fixed_turns(self->ddc->channel_turns[c]);
    return device_buffer(setup->device, channels * sizeof *phases, phases, setup->pool, &self->channel_phases, error);
}

static DdcShape shape_of(const Stage *first) {
    const Ddc *ddc = converter(first)->settings;
    bool unpacks = first->type == &unpack_stage;
    Decoding how = unpacks ? unpack_decoding(first) : (Decoding){.q_sign = 1};
    Turns mix = fixed_turns(-ddc->mix_turns);
    return (DdcShape){
        .mix = mix,
        .shift = (fixed_turns(ddc->shift_turns) + (reads_real(first) ? mix : 0)) * ddc->decimation,
        .samples = (unsigned)first->in[0]->cube.columns.length,
        .outputs = (unsigned)converter(first)->out[0]->cube.columns.length,
        .decimation = (unsigned)ddc->decimation,
        .lead = (unsigned)(padding_of(ddc) + ddc->lead),
        .depth = (unsigned)depth_of(ddc),
        .in_fours = ddc->decimation % 4 == 0 && first->in[0]->cube.columns.length % 4 == 0,
        .stored_bits = (unsigned)element_bits(first->in[0]->cube.element),
        .flipped_bits = how.flipped_bits,
        .unused_bits = how.unused_bits,
        .swap_iq = unpacks && ((const Unpack *)first->settings)->swap_iq,
        .q_sign = how.q_sign,
    };
}

// A tile holds as many branches as fit, evened out over the passes, and in the end it holds the outputs. Only a GPU
// gains enough from that to be worth a program for each number. Real branches are half the size, so it takes more.
static Status create_kernels(State *self, const Setup *setup, Error *error) {
    const DeviceLimits *limits = &setup->device->info.limits;
    size_t items = min_size(limits->group_items, MOST_ITEMS), decimation = self->ddc->decimation;
    size_t branch_bytes = (items * DDC_RUN + self->shape.depth) * (reads_real(setup->stages) ? 1 : 2) * sizeof(float);
    bool doubled = limits->is_gpu && reads_real(setup->stages) && decimation % (2 * (size_t)MOST_BRANCHES) == 0;
    size_t most = min_size(max_size(limits->local_bytes / branch_bytes, 1), (size_t)MOST_BRANCHES << doubled);
    size_t branches = limits->is_gpu ? divide_up(decimation, divide_up(decimation, most)) : most;
    KernelSource source = {ddc_cl};
    self->tile_bytes = max_size(branches * branch_bytes, items * DDC_RUN * sizeof(float complex));
    TRY(pool_printf(setup->pool, &source.options, error, "-DITEMS=%zu -DBRANCHES=%zu -DIS_GPU=%d", items, branches,
                    limits->is_gpu));
    TRY(kernel_create(setup->device, source, "start_rows", setup->pool, &self->start, error));
    return kernel_create(setup->device, source, reads_real(setup->stages) ? "convert_real" : "convert_pairs",
                         setup->pool, &self->convert, error);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    self->ddc = converter(setup->stages)->settings;
    self->shape = shape_of(setup->stages);
    TRY(upload_taps(self, setup, error));
    TRY(upload_channel_phases(self, setup, error));
    TRY(device_buffer(setup->device, setup->cpis * scratch_bytes(setup->stages), NULL, setup->pool, &self->starts,
                      error));
    return create_kernels(self, setup, error);
}

// The CPIs' phases travel as arguments, so that nothing is uploaded.
static Status start_rows(const State *self, const Job *job, Error *error) {
    const Cube *cube = &job->stage->in[0]->cube;
    for (size_t first = 0; first < job->cpis; first += DDC_LISTED_CPIS) {
        size_t count = min_size(job->cpis - first, DDC_LISTED_CPIS);
        DdcPhases listed = {0};
        for (size_t c = 0; c < count; c++) {
            PulsePhases phases = ddc_pulse_phases(self->ddc, &job->cpi[first + c]);
            listed.first[c] = fixed_turns(phases.first_turns);
            listed.step[c] = fixed_turns(phases.step_turns);
        }
        TRY(LAUNCH(job->queue, &self->start, count, error, BUFFER(self->starts), STRUCT(listed), UINT(first),
                   BUFFER(self->channel_phases), UINT(cube->channels), UINT(cube->rows.length)));
    }
    return OK;
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    DdcShape shape = self->shape;
    shape.rows = (unsigned)(job->cpis * cube->channels * cube->rows.length);
    size_t slots = (size_t)shape.rows * (shape.outputs + shape.depth);
    TRY(start_rows(self, job, error));
    return LAUNCH(job->queue, &self->convert, kernel_groups(&self->convert, divide_up(slots, DDC_RUN)), error,
                  BUFFER(job->in[0].device), BUFFER(job->out[0].device), STRUCT(shape), BUFFER(self->taps),
                  BUFFER(self->starts), LOCAL(self->tile_bytes));
}

Status ddc_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count, (void)limits;
    const Unpack *unpack = stages->settings;
    const Cube *stored = &stages->in[0]->cube;
    if (unpack->table || (cube_is_float(stored) ? unpack->code_bits > 0 : element_bits(stored->element) > 16))
        return FAIL(why_not, "ddc itself reads only floats, and integers of 8 or 16 bits that need no table");
    return OK;
}

const Implementation ddc_opencl = {
    .method = "polyphase",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .coefficient_bytes = tap_bytes,
    .prepare = prepare,
    .run = run,
};
