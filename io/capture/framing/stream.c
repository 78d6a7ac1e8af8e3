#include "io/capture/framing/stream.h"

#include "pipeline/base/numeric.h"

#define ENDLESS_PULSES 0x1p53

// The CPIs of one mode that were cut last.
typedef struct {
    Source source;
    Source so_far; // for the framer: has every CPI since the start, so that a CPI's index is its number
    Stream *stream;
    Framer *framer;
} ModeReader;

struct Stream {
    Source whole;
    Backlog *backlog;
    Array *array;
    Framing *framing;
    Radar radar;
    Cpis round; // one turn of the cycle of modes
    ModeReader *readers;
    size_t mode_count;
    Layout layout; // of all that has arrived
    CpiRun run;
    CpiClock clock;
    size_t next_cpi, next_pulse; // the latter counts any padding
};

static Status read_cpi(Source *source, size_t index, void *data, Error *error) {
    const ModeReader *self = (ModeReader *)source;
    Layout layout = self->stream->layout;
    layout.pulses = source->cube.cpi_pulses;
    return framer_read(self->framer, (size_t)numbering_number(source->cpis, index), 1, &layout, self->stream->array,
                       data, error);
}

static size_t margin(const Stream *self) {
    return framing_interpolates(self->framing) ? TUNING_MARGIN : 0;
}

// How long an array must be along the growing axis for this many pulses, wherever they start.
static size_t length_for(const Stream *self, size_t pulses) {
    if (!framing_is_stream(self->framing))
        return pulses;
    return (size_t)fmin(((double)pulses + 1) * self->framing->samples_per_pri, ENDLESS_PULSES) + 2 * margin(self) + 2;
}

static Status lay_out(Stream *self, size_t length, Error *error) {
    self->array->shape.length[self->backlog->axis] = length;
    return layout_plan(self->framing, &self->radar, self->array, &self->layout, error);
}

// Opening

static Status check_framing(const Framing *framing, Error *error) {
    const char *key = framing->shape.count                    ? "shape"
                      : framing->cpis                         ? "cpis"
                      : framing->prf_dataset                  ? "prf_dataset"
                      : framing->time_dataset                 ? "time_dataset"
                      : framing->azimuth_dataset              ? "azimuth_dataset"
                      : framing->azimuth_steps == STEPS_STALE ? "azimuth_steps"
                      : framing->ignore_timing                ? "ignore_timing"
                                                              : NULL;
    if (key)
        return FAIL(error, ".%s: is for a whole recording, and not for a stream that is fed", key);
    return framing->pulses_per_cpi == UNSET ? FAIL(error, ".pulses_per_cpi: needed, since a stream has no end") : OK;
}

static Status check_axes(const Stream *self, Error *error) {
    bool of_samples = framing_is_stream(self->framing);
    if (self->layout.axis_of[ROLE_CPI] != ABSENT)
        return FAIL(error, ".axes: a stream that is fed has no \"cpi\" axis; name its axes, or push whole CPIs");
    if (self->layout.axis_of[of_samples ? ROLE_SAMPLE : ROLE_PULSE] != (int)self->backlog->axis)
        return FAIL(error, ".axes: axis %zu grows, so it must be \"%s\"", self->backlog->axis,
                    of_samples ? "sample" : "pulse\", or else be cut by \"samples_per_pri");
    return OK;
}

static Status open_mode(Stream *self, const InputFiles *files, size_t mode, Pool *pool, Inputs *inputs, Error *error) {
    ModeReader *reader = &self->readers[mode];
    Radar radar = radar_in_mode(&self->radar, inputs->modes.items[mode].prf_hz);
    Source *source = inputs->of_mode[mode] = &reader->source;
    Numbering channels;
    TRY_AT(
        numbering_choose((Numbering){layout_channels(&self->layout)}, self->framing->channels, pool, &channels, error),
        error, ".channels: ");
    size_t shape[] = {channels.count, (size_t)inputs->modes.items[mode].pulses, self->layout.gate.count};
    *source = (Source){.path = self->whole.path, .read = read_cpi, .whole = &self->whole};
    TRY(framing_cube(self->framing, &radar, self->array->element, shape, pool, &source->cube, error));
    source->cube.element = framing_tunes(self->framing) ? ELEMENT_COMPLEX64 : self->array->element;
    source->cube.cpi_runs = (CpiRuns){&self->run, 1};
    source->channels = cube_channels(&source->cube);
    reader->so_far = *source;
    reader->stream = self;
    return framer_create(self->framing, &radar, files->unpacker, &reader->so_far, pool, &reader->framer, error);
}

// The axes and the gate are found as for a file that holds one CPI.
static Status open_modes(Stream *self, const InputFiles *files, Pool *pool, Inputs *inputs, Error *error) {
    Framing *framing = self->framing;
    TRY(check_framing(framing, error));
    TRY(framing_check(framing, &self->radar, error));
    size_t start = isnan(framing->start_sample) ? 0 : (size_t)framing->start_sample;
    TRY(lay_out(self, start + length_for(self, framing->pulses_per_cpi), error));
    TRY(check_axes(self, error));
    *inputs = (Inputs){&self->whole, self->radar};
    TRY_AT(modes_of_cycle(&self->radar, framing->pulse_cycle, framing->pulses_per_cpi, pool, &self->round,
                          &inputs->modes, error),
           error, ": ");
    TRY(NEW(self->readers, self->mode_count = inputs->modes.count, pool, error));
    for (size_t m = 0; m < self->mode_count; m++)
        TRY(open_mode(self, files, m, pool, inputs, error));
    return OK;
}

Status stream_open(const InputFiles *files, Backlog *backlog, Framing *framing, Pool *pool, Inputs *inputs,
                   Stream **stream, Error *error) {
    Recording recording;
    TRY(files->open(files->context, files->paths[0], pool, &recording, error));
    TRY(NEW(*stream, 1, pool, error));
    **stream = (Stream){{.path = files->paths[0]}, backlog, recording.array, framing, recording.radar};
    stream_reset(*stream);
    TRY_AT(open_modes(*stream, files, pool, inputs, error), error, "%s: input", files->label);
    return OK;
}

Status stream_allocate(Stream *stream, size_t cpis, Pool *pool, Error *error) {
    size_t longest = 0;
    for (size_t m = 0; m < stream->mode_count; m++)
        longest = max_size(longest, stream->readers[m].source.cube.cpi_pulses);
    size_t step = stream->framing->pulse_cycle.count ? longest : stream->layout.step;
    return backlog_allocate(stream->backlog, length_for(stream, longest + (cpis - 1) * step), pool, error);
}

void stream_reset(Stream *stream) {
    backlog_empty(stream->backlog);
    stream->whole = (Source){.path = stream->whole.path};
    stream->run = (CpiRun){.record_cpis = INT32_MAX, .record_pulses = ENDLESS_PULSES};
    stream->clock = (CpiClock){&stream->radar};
    stream->next_cpi = stream->next_pulse = 0;
}

// Cutting

size_t stream_append(Stream *stream, const void *piece, size_t length, size_t from) {
    const Layout *layout = &stream->layout;
    size_t pulse = stream->next_pulse - min_size(stream->next_pulse, layout->padding);
    size_t needed = framing_is_stream(stream->framing) ? layout_nearest_start(layout, pulse) : pulse;
    backlog_drop_before(stream->backlog, needed - min_size(needed, margin(stream)));
    return backlog_append(stream->backlog, piece, length, from);
}

// Whether the next CPI is there, and nothing that is still to arrive can change it.
static bool is_complete(const Stream *self, size_t pulses, bool has_ended) {
    const Layout *layout = &self->layout;
    size_t end = self->next_pulse + pulses - layout->padding;
    if (has_ended && self->framing->strip != STRIP_NONE)
        return self->next_cpi < layout->cuts;
    if (end > layout->record_pulses)
        return false;
    return has_ended || !margin(self) ||
           layout_nearest_start(layout, end - 1) + layout->gate.first + layout->gate.count + margin(self) <=
               backlog_end(self->backlog);
}

static Status list_cpis(Stream *self, bool has_ended, Pool *pool, Vector *cpis, Vector *bursts, Error *error) {
    for (;; self->next_cpi++) {
        Cpi cpi = self->round.items[self->next_cpi % self->round.count];
        Burst burst = {.first = self->next_pulse, .pulses = (size_t)cpi.pulses};
        if (!is_complete(self, burst.pulses, has_ended))
            return OK;
        if (self->next_cpi == INT32_MAX)
            return FAIL(error, "a stream has at most %d CPIs", INT32_MAX);
        cpi.number = (int)self->next_cpi;
        cpi.start_s = cpi.azimuth_deg = NAN;
        TRY(cpi_clock_step(&self->clock, &cpi, (double)burst.first, error));
        TRY(vector_append(cpis, &cpi, 1, sizeof cpi, pool, error));
        TRY(vector_append(bursts, &burst, 1, sizeof burst, pool, error));
        self->next_pulse += self->framing->pulse_cycle.count ? burst.pulses : self->layout.step;
    }
}

static Status give_cpis(Stream *self, Cpis cpis, Pool *pool, Error *error) {
    int *numbers;
    TRY(NEW(numbers, cpis.count, pool, error));
    for (size_t c = 0; c < cpis.count; c++)
        numbers[c] = cpis.items[c].number;
    self->whole.cpis = (Numbering){cpis.count, numbers};
    for (size_t m = 0; m < self->mode_count; m++) {
        ModeReader *reader = &self->readers[m];
        reader->source.listed = framing_is_timed(self->framing) ? cpis : (Cpis){0};
        reader->so_far.cpis = (Numbering){self->next_cpi};
        TRY(modes_select(cpis, self->whole.cpis, m, pool, &reader->source.cpis, error));
    }
    return OK;
}

Status stream_cut(Stream *stream, bool has_ended, Pool *pool, Error *error) {
    Layout *layout = &stream->layout;
    Vector cpis = {0}, bursts = {0};
    size_t first = stream->next_cpi;
    if (!backlog_end(stream->backlog))
        return give_cpis(stream, (Cpis){0}, pool, error);
    TRY_AT(lay_out(stream, backlog_end(stream->backlog), error), error, "input");
    TRY(list_cpis(stream, has_ended, pool, &cpis, &bursts, error));
    if (has_ended) {
        stream->run.record_pulses = layout_record_pris(layout);
        stream->whole.leftover_samples = layout_leftover_samples(layout);
        stream->whole.leftover_pulses = stream->framing->pulse_cycle.count ? layout->record_pulses - stream->next_pulse
                                                                           : layout_leftover_pulses(layout);
    }
    if (stream->framing->pulse_cycle.count) { // the layout lists only these CPIs, as if a file began with them
        layout->in_bursts = true;
        layout->bursts = bursts.items;
        layout->cuts = bursts.count;
        stream->run.first_cpi = (int)first;
    }
    return give_cpis(stream, (Cpis){cpis.items, cpis.count}, pool, error);
}

Source *stream_source(Stream *stream, size_t mode) {
    return &stream->readers[mode].source;
}

Source *stream_whole(Stream *stream) {
    return &stream->whole;
}
