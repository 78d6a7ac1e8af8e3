#include "io/capture/framing/inputs.h"

#include "io/capture/framing/read_ahead.h"
#include "io/capture/framing/timing.h"
#include "io/capture/framing/truth.h"
#include "io/capture/health/form.h"
#include "io/capture/health/order.h"
#include "pipeline/base/numeric.h"

#include <string.h>

typedef struct {
    Layout layout;
    Shape stored_shape;
} Surveyed;

typedef struct {
    Source whole;
    InputFiles files;
    SourceFile *listed;
    CpiRun *runs;
    Surveyed *surveyed;
    Radar radar; // of the first file, like these two:
    Element element;
    size_t shape[3]; // of a CPI, though its pulses may differ from one to the next
    CpiList cpis;
    Vector truth;
    Pool open_pool;
    Recording open; // without an array if no file is
    size_t open_index;
    Array *reading;  // gives the open file's CPIs; NULL until one is read
    SampleSpan span; // of the file that was surveyed last
    FileStamp stamp; // the same
} Joined;

// The CPIs of one mode.
typedef struct {
    Source source;
    Joined *joined;
    Framer *framer;
} ModeReader;

static void close_file(void *thing) {
    Joined *self = thing;
    pool_release(&self->open_pool);
    self->open = (Recording){0};
    self->reading = NULL;
}

static Status open_file(Joined *self, size_t index, Error *error) {
    Recording recording;
    close_file(self);
    TRY(self->files.open(self->files.context, self->files.paths[index], &self->open_pool, &recording, error));
    self->open = recording;
    self->open_index = index;
    return OK;
}

// Reading

static Status return_to_file(Joined *self, size_t index, Error *error) {
    if (self->open.array && self->open_index == index)
        return OK;
    TRY(open_file(self, index, error));
    const Array *array = self->open.array;
    if (array->element == self->element && shape_equal(&array->shape, &self->surveyed[index].stored_shape))
        return OK;
    close_file(self);
    return FAIL(error, "%s: its samples have changed shape or type since the run began", self->files.paths[index]);
}

static size_t file_of(const Source *source, size_t index) {
    const Cube *cube = &source->cube;
    return (size_t)(cube_cpi_run(cube, numbering_number(source->cpis, index)) - cube->cpi_runs.items);
}

// Of CPIs that are all in the open file.
static Status frame(const ModeReader *self, size_t first, size_t count, void *data, Error *error) {
    Joined *joined = self->joined;
    Layout layout = joined->surveyed[joined->open_index].layout;
    if (!joined->reading)
        TRY(read_ahead_open(joined->open.array, &layout, &joined->open_pool, &joined->reading, error));
    layout.pulses = self->source.cube.cpi_pulses;
    return framer_read(self->framer, first, count, &layout, joined->reading, data, error);
}

static Status read_cpi(Source *source, size_t index, void *data, Error *error) {
    const ModeReader *self = (ModeReader *)source;
    TRY(return_to_file(self->joined, file_of(source, index), error));
    const Array *array = self->joined->open.array;
    TRY_AT(frame(self, index, 1, data, error), error, "%s: %s: CPI %d cannot be read: ", array->path, array->name,
           numbering_number(source->cpis, index));
    return OK;
}

static Status read_cpis(Source *source, size_t first, size_t count, void *data, Error *error) {
    const ModeReader *self = (ModeReader *)source;
    size_t bytes = cube_bytes(&source->cube);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        size_t file = file_of(source, first + start);
        while (end < count && file_of(source, first + end) == file)
            end++;
        TRY(return_to_file(self->joined, file, error));
        if (frame(self, first + start, end - start, (char *)data + start * bytes, error) == OK)
            continue;
        for (size_t c = start; c < end; c++) // to name the one at fault
            TRY(read_cpi(source, first + c, (char *)data + c * bytes, error));
    }
    return OK;
}

// Surveying

static Status check_agreement(const Joined *self, const size_t shape[3], Error *error) {
    const char *first = self->files.paths[0];
    const Param *differing = radar_difference(&self->open.radar, &self->radar);
    if (self->open.array->element != self->element)
        return FAIL(error, "its samples are %s, but those of %s are %s", element_name(self->open.array->element), first,
                    element_name(self->element));
    if (shape[0] != self->shape[0] || shape[2] != self->shape[2] ||
        (shape[1] != self->shape[1] && !self->cpis.cpis.count))
        return FAIL(error,
                    "its CPIs are %zu x %zu x %zu (channels x pulses x samples), but those of %s are %zu x %zu x %zu",
                    shape[0], shape[1], shape[2], first, self->shape[0], self->shape[1], self->shape[2]);
    if (differing)
        return FAIL(error, "its %s is not that of %s; run them apart, or give radar.%s for both", differing->name,
                    first, differing->name);
    return OK;
}

// Gives the open file its CPI numbers and its time, after those of the files before it.
static Status append_file(Joined *self, const Layout *layout, Error *error) {
    size_t f = self->open_index, first = self->whole.cpis.count;
    double first_pulse = f ? self->runs[f - 1].first_pulse +
                                 (double)self->surveyed[f - 1].layout.records * self->runs[f - 1].record_pulses
                           : 0;
    if (layout_cpis(layout) > INT32_MAX - first)
        return FAIL(error, ".pulses_per_cpi: %zu CPIs are more than the limit of %d", first + layout_cpis(layout),
                    INT32_MAX);
    self->surveyed[f] = (Surveyed){*layout, self->open.array->shape};
    self->listed[f] = (SourceFile){self->files.paths[f], (int)first, (int)layout_cpis(layout)};
    self->runs[f] = (CpiRun){(int)first, (int)layout->cuts, first_pulse, layout_record_pris(layout)};
    self->whole.cpis.count += layout_cpis(layout);
    self->whole.leftover_pulses += layout_leftover_pulses(layout);
    self->whole.leftover_samples += layout_leftover_samples(layout);
    return OK;
}

static Status lay_out(Joined *self, Framing *framing, RecordedTiming *timing, Pool *pool, Layout *layout,
                      Error *error) {
    Recording *open = &self->open;
    const char *path = open->array->path;
    TRY_AT(timing_read(open->capture, open->array, framing, open->config_gives_prf, &self->open_pool, timing, error),
           error, "%s: ", path);
    if (framing->ignore_timing) {
        open->radar.prf_cycle_hz = (List){0};
        open->radar.cpi_period_s = NAN;
    }
    Radar checked = open->radar;
    if (isnan(checked.prf_hz))
        checked.prf_hz = framing->ignore_timing && self->open_index && timing->prf.name ? self->radar.prf_hz
                                                                                        : timing_first_prf_hz(timing);
    TRY_AT(framing_check(framing, &checked, error), error, "%s: input", self->files.label);
    if (!timing->prf.name || !framing_is_timed(framing))
        open->radar = checked;
    TRY_AT(layout_plan(framing, &open->radar, open->array, layout, error), error, "%s: input", self->files.label);
    TRY_AT(timing_cut(timing, framing, self->whole.cpis.count, pool, layout, error), error, "%s: ", path);
    return OK;
}

static Status list_cpis(Joined *self, RecordedTiming *timing, Pool *pool, Error *error) {
    Recording *open = &self->open;
    TRY_AT(timing_list(&self->cpis, timing, &open->radar, &self->surveyed[self->open_index].layout,
                       &self->runs[self->open_index], pool, &open->array->warning, error),
           error, "%s: ", open->array->path);
    if (self->cpis.has_measured_prf) {
        open->radar.prf_hz = NAN;
        open->radar.prf_cycle_hz = (List){0};
    }
    return OK;
}

// Capture cards go on into another file when one is full, wherever they are in a frame.
static void warn_of_last_frame(const Joined *self, const Layout *layout) {
    Error *warning = &self->open.array->warning;
    if (!layout->beyond_shape)
        return;
    WARN(warning,
         "%zu samples are left over after the last whole frame of input.shape, and are not processed: the recording "
         "stopped within a frame, or the shape is wrong",
         layout->beyond_shape);
    if (self->open_index + 1 < self->files.count)
        WARN(warning,
             "if the next file has the rest of that frame, it is misread: join them first, as `cat` does raw files");
}

// Where the file does not say how its numbers pair up. What cannot be read is for the run to report.
static void warn_of_form(Array *array, List axes) {
    FormFinding finding;
    bool is_presumed = array->dataset.unpaired || array->dataset.interleaves_channels;
    if ((is_presumed || array->form.iq_block) &&
        form_examine(array, axes_interleave_rows(axes), &finding, &(Error){""}) == OK && finding.is_wrong)
        WARN(&array->warning, "%s", finding.words.message);
}

static Status survey_file(Joined *self, size_t index, Framing *framing, Pool *pool, Error *error) {
    RecordedTiming timing;
    Layout layout;
    Numbering channels;
    TRY(open_file(self, index, error));
    span_follow(&self->span, self->open.array->dataset.gaps.span, &self->open.array->warning);
    TRY(lay_out(self, framing, &timing, pool, &layout, error));
    warn_of_last_frame(self, &layout);
    if (index == 0)
        warn_of_form(self->open.array, framing->axes);
    TRY_AT(append_file(self, &layout, error), error, "%s: input", self->files.label);
    if (framing_is_timed(framing))
        TRY(list_cpis(self, &timing, pool, error));
    if (framing_is_timed(framing) && index + 1 == self->files.count)
        TRY(timing_finish(&self->cpis, framing, &self->open.array->warning, error));
    TRY_AT(
        numbering_choose((Numbering){layout_channels(&layout)}, framing->channels, &self->open_pool, &channels, error),
        error, "%s: input.channels: %s: ", self->files.label, self->files.paths[index]);
    size_t shape[] = {channels.count, layout.pulses, layout.gate.count};
    if (index == 0) {
        self->radar = self->open.radar;
        self->element = self->open.array->element;
        memcpy(self->shape, shape, sizeof shape);
    }
    TRY_AT(check_agreement(self, shape, error), error, "%s: ", self->files.paths[index]);
    FramedFile file = {&layout,
                       &self->runs[index],
                       {self->cpis.cpis.items, self->cpis.cpis.count},
                       self->radar.prf_hz,
                       self->radar.scan_s};
    return framing->shape.count ? OK
                                : truth_resample(self->open.truth, &timing.lengths, &file, pool, &self->truth, error);
}

// One warning is enough, however many files are out of order. Where the receiver has counted its samples, span_follow
// has judged by that.
static Status check_order(Joined *self, size_t index, Pool *pool, Error *error) {
    FileStamp before = self->stamp;
    Error words;
    self->stamp = file_stamp(self->files.paths[index], self->open.capture->attributes);
    if (index == 0 || self->span.end || self->whole.misorder || !file_is_out_of_order(before, self->stamp, &words))
        return OK;
    return pool_printf(pool, &self->whole.misorder, error, "%s: %s", self->stamp.path, words.message);
}

static Status describe_whole(Joined *self, const Framing *framing, Pool *pool, Error *error) {
    Source *whole = &self->whole;
    const Layout *last = &self->surveyed[self->files.count - 1].layout;
    if (!whole->cpis.count)
        return FAIL(error, ".pulses_per_cpi: %zu is more than the %zu pulses of %s in %s", last->pulses,
                    last->record_pulses, self->open.array->name, self->open.array->path);
    if (framing->strip != STRIP_PENDING)
        TRY_AT(numbering_choose(whole->cpis, framing->cpis, pool, &whole->cpis, error), error, ".cpis: ");
    Cpi *cpis = self->cpis.cpis.items;
    for (size_t c = 0; cpis && c < whole->cpis.count; c++)
        cpis[c] = cpis[numbering_number(whole->cpis, c)];
    whole->listed = (Cpis){cpis, cpis ? whole->cpis.count : 0};
    whole->files = self->listed;
    whole->file_count = self->files.count;
    return pool_printf(pool, &whole->path, error, self->files.count > 1 ? "%s and %zu more" : "%s",
                       self->files.paths[0], self->files.count - 1);
}

// The only mode's source is the whole recording.
static Status open_mode(Joined *self, const Framing *framing, size_t mode, Pool *pool, Inputs *inputs, Error *error) {
    ModeReader *reader;
    ModeShape of_mode = inputs->modes.items[mode];
    Radar radar = radar_in_mode(&self->radar, of_mode.prf_hz);
    size_t shape[] = {self->shape[0], (size_t)of_mode.pulses, self->shape[2]};
    TRY(NEW(reader, 1, pool, error));
    *reader = (ModeReader){self->whole, self};
    Source *source = inputs->of_mode[mode] = &reader->source;
    if (inputs->modes.count > 1) {
        source->whole = &self->whole;
        TRY(modes_select(source->listed, self->whole.cpis, mode, pool, &source->cpis, error));
    }
    inputs->source = source_whole(source);
    TRY(framing_cube(framing, &radar, self->element, shape, pool, &source->cube, error));
    source->cube.element = framing_tunes(framing) ? ELEMENT_COMPLEX64 : self->element;
    source->cube.cpi_runs = (CpiRuns){self->runs, self->files.count};
    source->channels = cube_channels(&source->cube);
    source->read = read_cpi;
    source->read_many = read_cpis;
    return framer_create(framing, &radar, self->files.unpacker, source, pool, &reader->framer, error);
}

static Status open_modes(Joined *self, const Framing *framing, Pool *pool, Inputs *inputs, Error *error) {
    TRY_AT(describe_whole(self, framing, pool, error), error, "%s: input", self->files.label);
    if (self->shape[1] > INT32_MAX)
        return FAIL(error, "%s: a CPI of %zu pulses is too long; see input.pulses_per_cpi", self->whole.path,
                    self->shape[1]);
    *inputs = (Inputs){.radar = self->radar, .modes = {{{self->radar.prf_hz, (int)self->shape[1]}}, 1}};
    if (self->whole.listed.count)
        TRY_AT(modes_assign(self->cpis.cpis.items, self->whole.listed.count, self->cpis.has_measured_prf,
                            &inputs->modes, error),
               error, "%s: ", self->whole.path);
    for (size_t m = 0; m < inputs->modes.count; m++)
        TRY_AT(open_mode(self, framing, m, pool, inputs, error), error, "%s: input", self->files.label);
    return OK;
}

Status inputs_open(const InputFiles *files, Framing *framing, Pool *pool, Inputs *inputs, Error *error) {
    Joined *self;
    TRY(NEW(self, 1, pool, error));
    *self = (Joined){.files = *files};
    TRY(NEW(self->listed, files->count, pool, error));
    TRY(NEW(self->runs, files->count, pool, error));
    TRY(NEW(self->surveyed, files->count, pool, error));
    TRY(pool_hold(pool, self, close_file, error));
    for (size_t f = 0; f < files->count; f++) {
        TRY(survey_file(self, f, framing, pool, error));
        TRY(check_order(self, f, pool, error));
        const Array *array = self->open.array;
        if (*array->warning.message)
            TRY(pool_printf(pool, &self->listed[f].warning, error, "%s: %s", array->name, array->warning.message));
    }
    TRY(open_modes(self, framing, pool, inputs, error));
    inputs->truth = truth_keep(&self->truth, self->whole.cpis);
    return OK;
}
