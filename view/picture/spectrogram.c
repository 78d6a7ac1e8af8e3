#include "view/picture/spectrogram.h"

#include "pipeline/base/numeric.h"
#include "view/picture/lookup.h"
#include "view/picture/spectra.h"

enum { USUAL_PULSES = 64, LEAST_PULSES = 4, MOST_PULSES = 1 << 16 };

typedef struct {
    Limits time_s, doppler_hz;
    Levels pixels;
} Spectrogram;

// Dechirped samples have no ranges yet, and their Doppler is mirrored.
static bool has_pulses(const Value *value, const Plan *plan) {
    const Cube *cube = &value->cube;
    return cube->rows.kind == AXIS_PULSE && cube->quantity == QUANTITY_IQ &&
           !(cube->columns.kind == AXIS_SAMPLE && plan->traits & TRAIT_DECHIRPED);
}

static bool has_doppler(const Value *value) {
    return value->cube.rows.kind == AXIS_DOPPLER && !value->table && !value->is_reduced;
}

// Pulses whose echoes have been gathered into ranges show the most. One CPI's Doppler bins come next, and then raw
// ones.
static int merit(const Result *result, const Value *value) {
    if (value->part || !result_has(result, value))
        return 0;
    if (has_pulses(value, result->plan))
        return value->cube.noise.range_lags ? 3 : 1;
    return has_doppler(value) ? 2 : 0;
}

// `mti` leaves a gap at each CPI's start, so of two cubes of pulses the earlier is better.
static Status choose_value(const Result *result, const Value *named, const Value **value, Error *error) {
    const Plan *plan = result->plan;
    const Value *suitable = NULL;
    *value = named ? lookup_cube(named) : NULL;
    for (const Value *other = plan->values; other < plan->values + plan->value_count; other++) {
        if (!named && merit(result, other) > (*value ? merit(result, *value) : 0))
            *value = other;
        if (has_pulses(other, plan) && !(suitable && suitable->cube.noise.range_lags))
            suitable = other;
    }
    if (*value && (has_pulses(*value, plan) || has_doppler(*value)))
        return result_require(result, *value, error);
    error_set(error, "%s: a spectrogram needs a stored cube of Doppler bins, or of I/Q pulses by range", result->path);
    if (suitable)
        error_append(error, "; %s %s", result_has(result, suitable) ? "give --stage" : "run with --tap",
                     suitable->name);
    return FAILED;
}

static Status choose_pulses(const PictureRequest *request, size_t most, Spectra *spectra, Error *error) {
    size_t asked = request->stft_pulses;
    if (has_doppler(spectra->value))
        return asked == UNSET ? OK
                              : FAIL(error, "--stft-pulses: \"%s\" has Doppler bins, not pulses", spectra->value->name);
    if (asked != UNSET && (asked < LEAST_PULSES || asked > MOST_PULSES))
        return FAIL(error, "--stft-pulses: expected %d to %d", LEAST_PULSES, MOST_PULSES);
    spectra->pulses = asked == UNSET ? max_size(min_size(USUAL_PULSES, most / 2), LEAST_PULSES) : asked;
    if (spectra->pulses > most)
        return FAIL(error, "a short-time FFT has %zu pulses, but at most %zu of those of \"%s\" follow each other",
                    spectra->pulses, most, spectra->value->name);
    return OK;
}

// The pixels whose middles lie in a part of an axis, or else the one that has that part's middle.
static Extent pixels_of(Limits part, Limits axis, size_t count) {
    double from = limits_share(axis, part.from) * (double)count, to = limits_share(axis, part.to) * (double)count;
    double first = ceil(from - 0.5 - 1e-6), end = ceil(to - 0.5 + 1e-6);
    if (end <= first)
        end = (first = floor((from + to) / 2)) + 1;
    return (Extent){(size_t)fmin(fmax(first, 0), (double)count), (size_t)fmin(fmax(end, 0), (double)count)};
}

// A pixel shows the greatest of its cells, and NaN beats any number.
static void place_spectrum(void *context, const Spectrum *spectrum) {
    const Spectrogram *self = context;
    const Levels *pixels = &self->pixels;
    Extent across = pixels_of(spectrum->time_s, self->time_s, pixels->columns);
    for (size_t bin = 0; bin < spectrum->doppler.length; bin++) {
        Extent up = pixels_of(axis_limits(&spectrum->doppler, (Extent){bin, bin + 1}), self->doppler_hz, pixels->rows);
        float db = (float)decibels(spectrum->power[bin]);
        for (size_t y = up.first; y < up.end; y++) {
            float *row = pixels->db + (pixels->rows - 1 - y) * pixels->columns;
            for (size_t x = across.first; x < across.end; x++)
                row[x] = db > row[x] || isnan(db) ? db : row[x];
        }
    }
}

static Status fill_pixels(Spectrogram *self, Spectra *spectra, Box frame, Pool *pool, Error *error) {
    self->pixels = (Levels){(size_t)frame.height, (size_t)frame.width};
    TRY(NEW(self->pixels.db, self->pixels.rows * self->pixels.columns, pool, error));
    for (size_t p = 0; p < self->pixels.rows * self->pixels.columns; p++)
        self->pixels.db[p] = -INFINITY;
    spectra->time_s = self->time_s;
    spectra->spacing_s = (self->time_s.to - self->time_s.from) / frame.width;
    spectra->take = place_spectrum;
    spectra->context = self;
    return spectra_read(spectra, error);
}

static void draw_heading(const Canvas *canvas, const Spectra *spectra) {
    const Axis *columns = &spectra->value->cube.columns;
    size_t count = extent_length(spectra->columns);
    int decimals = axis_decimals(columns);
    Error title, caption;
    error_set(&title, "%s: spectrogram of channel %d at %.*f", spectra->value->name, spectra->channel, decimals,
              axis_position(columns, (double)spectra->columns.first));
    if (count > 1)
        error_append(&title, " to %.*f", decimals, axis_position(columns, (double)spectra->columns.end - 1));
    error_append(&title, " %s", columns->unit);
    error_set(&caption, "%s · ", basename(spectra->result->path));
    error_append(&caption, spectra->pulses ? "short-time FFTs of %zu pulses, window hann" : "a spectrum for each CPI",
                 spectra->pulses);
    if (count > 1)
        error_append(&caption, " · the power of %zu %ss, summed", count, axis_cell_name(columns));
    canvas_heading(canvas, title.message, caption.message);
}

static Status check_view(const char *option, Limits view, Limits covered, const char *unit, Error *error) {
    if (view.to <= covered.from || view.from >= covered.to)
        return FAIL(error, "--%s: the spectrogram covers only %.13g to %.13g %s", option, covered.from, covered.to,
                    unit);
    return OK;
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    const Result *result = request->result;
    const Radar *radar = &result->plan->radar;
    Spectra spectra = {result};
    TRY(choose_value(result, named, &spectra.value, error));
    TRY_AT(RADAR_REQUIRE(radar, prf_hz, error), error, "--spectrogram: ");
    TRY(lookup_ranges(request, &spectra.value->cube, &spectra.columns, error));
    spectra.channel = lookup_number(request->channel, result->stored_channels[spectra.value->index]);
    Coverage all = spectra_coverage(result, spectra.value);
    Spectrogram self = {limits_or(request->x, all.time_s), limits_or(request->y, all.doppler_hz)};
    TRY(check_view("xlim", self.time_s, all.time_s, "s", error));
    TRY(check_view("ylim", self.doppler_hz, all.doppler_hz, "Hz", error));
    TRY(choose_pulses(request, all.most_pulses, &spectra, error));
    TRY(request_canvas(request, COLOUR_BAR_MARGIN + (isnan(radar->carrier_hz) ? 0 : RATE_MARGIN), pool, canvas, error));
    TRY(fill_pixels(&self, &spectra, canvas->frame, pool, error));

    Scale scale = request_scale(request, levels_scale(&self.pixels, request->dynamic_range_db, MAP_MARGIN_DB));
    Ruler time = time_ruler(self.time_s);
    canvas_paint(canvas, &self.pixels, scale);
    draw_heading(canvas, &spectra);
    canvas_outline(canvas, canvas->frame);
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &time, false);
    canvas_doppler_rulers(canvas, radar, self.doppler_hz, false);
    canvas_colour_bar(canvas, scale, "Power (dB)");
    return OK;
}

static bool suits(const PictureRequest *request, const Value *named) {
    (void)named;
    return request->spectrogram;
}

const PictureKind spectrogram_picture = {
    .suits = suits,
    .draw = draw,
    .width = 1280,
    .height = 720,
    .choices = CHOICE_CHANNEL | CHOICE_RANGES | CHOICE_DYNAMIC_RANGE | CHOICE_ZOOM | CHOICE_COLOURS,
    .refusal = "a spectrogram takes none of --cpi, --cut, --minus, --scans and --aspect; --xlim chooses its times",
};
