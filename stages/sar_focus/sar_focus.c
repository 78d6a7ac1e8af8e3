#include "stages/sar_focus/sar_focus.h"

enum { MAX_FFT_SIZE = 1 << 22, SMALLEST_BLOCK = 1024, GROUP_BLOCK = 4096, MAX_REACH = 1 << 22 };
#define NARROWEST_BAND 1e-3 // of the sample rate or the PRF
#define STEEPEST_SINE 0.95
#define MOST_COUPLING 0.9

static const Param params[] = {
    WINDOW_PARAMS("none", "Weighting across the pulse's band and the Doppler band, against sidelobes."),
    {FIELD(SarFocus, window_axes, CHOICE), .fallback = "\"both\"", CHOICES("both", "range", "azimuth"),
     .help = "The axes that the window applies to."},
    {FIELD(SarFocus, fft_size, COUNT), .min = 2, .max = MAX_FFT_SIZE,
     .help = "Length of the FFTs along pulses, from the pulse count up. By default the next power of two."},
    {0},
};

typedef struct {
    Swath swath;
    Band range, azimuth;
    Demands demands;
} Design;

static Status check_input(const Stage *stage, Error *error) {
    TRY(stage_require_pulses(stage, error));
    if (stage->in[0]->cube.columns.kind == AXIS_SAMPLE)
        return FAIL(error, "needs the echoes of a pulse, but range_fft makes this a chain of dechirped samples");
    for (const Value *value = stage->in[0]; value->producer; value = value->producer->in[0])
        if (value->producer->type->trace_rows ||
            value->cube.columns.kind != value->producer->in[0]->cube.columns.kind ||
            value->cube.noise.range_lags > value->producer->in[0]->cube.noise.range_lags)
            return FAIL(error, "needs raw echoes, which it compresses itself, but \"%s\" has filtered them",
                        value->name);
    return OK;
}

static Status check_radar(const Radar *radar, Error *error) {
    TRY(RADAR_REQUIRE(radar, carrier_hz, error));
    TRY(RADAR_REQUIRE(radar, prf_hz, error));
    TRY(RADAR_REQUIRE(radar, platform_speed_mps, error));
    TRY(radar_check_pulse(radar, error));
    if (radar->bandwidth_hz < NARROWEST_BAND * radar->sample_rate_hz || radar->bandwidth_hz * radar->pulse_width_s < 1)
        return FAIL(error, "needs a chirp, but radar.bandwidth_hz is only %g", radar->bandwidth_hz);
    if (radar->carrier_hz <= radar->bandwidth_hz / 2)
        return FAIL(error, "radar.carrier_hz (%g) is within half the bandwidth of zero", radar->carrier_hz);
    if (radar->range_start_m <= 0)
        return FAIL(error, "needs radar.range_start_m, the true range of the first sample, but it is %g",
                    radar->range_start_m);
    if (radar->doppler_bandwidth_hz < NARROWEST_BAND * radar->prf_hz)
        return FAIL(error, "radar.doppler_bandwidth_hz (%g) is under %g of radar.prf_hz", radar->doppler_bandwidth_hz,
                    NARROWEST_BAND);
    return OK;
}

static Status design_bands(const Stage *stage, Pool *pool, Design *design, Error *error) {
    SarFocus *self = stage->settings;
    const Radar *radar = stage->radar;
    const Swath *swath = &design->swath;
    double bandwidth = radar->bandwidth_hz / radar->sample_rate_hz;
    if (self->window.window == WINDOW_CHEBYSHEV)
        return FAIL(error,
                    ".window: \"chebyshev\" has spikes at its ends, which no continuous band can; use \"taylor\"");
    // The beam's Doppler grows with frequency, so across the pulse's band it moves by this much to each side.
    double doppler_width = fmin(radar->doppler_bandwidth_hz / radar->prf_hz, 1);
    double skew = (fabs(swath->centroid) + doppler_width / 2) * bandwidth / (2 * swath->carrier);
    TRY(band_design(self->window_axes == WEIGH_RANGE ? NULL : &self->window, doppler_width, skew, 0, pool,
                    &design->azimuth, error));
    double steepest = fabs(swath->centroid) + design->azimuth.stop;
    if (!(swath_sine(swath, steepest, -bandwidth / 2) < STEEPEST_SINE))
        return FAIL(error,
                    "the Doppler band reaches %g Hz, and the platform's own motion gives only %g Hz straight ahead; "
                    "check radar.platform_speed_mps, doppler_centroid_hz and doppler_bandwidth_hz",
                    steepest * radar->prf_hz, radar->prf_hz / swath_sine(swath, 1, 0));
    design->demands = swath_demands(swath, design->azimuth.stop, bandwidth);
    if (design->demands.coupling > MOST_COUPLING)
        return FAIL(error, "at this squint, range-Doppler coupling cancels the chirp that chirp scaling works on");
    // A chirp's spectrum has skirts as wide as the root of its rate.
    return band_design(self->window_axes == WEIGH_AZIMUTH ? NULL : &self->window, bandwidth, design->demands.spread,
                       sqrt(fabs(swath->chirp_rate)), pool, &design->range, error);
}

// The size that takes the least arithmetic, but one that fits a work-group if a quarter of that would be output.
static RangeBlocks choose_blocks(size_t lead, size_t columns) {
    RangeBlocks best = {0};
    size_t smallest = max_size(power_of_two(2 * lead + 1), SMALLEST_BLOCK);
    size_t largest = 2 * lead <= (size_t)GROUP_BLOCK / 4 * 3 ? GROUP_BLOCK : 4 * smallest;
    double least_cost = INFINITY;
    for (size_t size = smallest; size <= largest; size *= 2) {
        size_t step = size - 2 * lead, count = divide_up(columns, step);
        double cost = (double)(count * size) * log2((double)size);
        if (cost < least_cost) {
            least_cost = cost;
            best = (RangeBlocks){size, step, lead, count};
        }
    }
    return best;
}

static Status plan_filters(Stage *stage, const Design *design, Pool *pool, Error *error) {
    SarFocus *self = stage->settings;
    const Swath *swath = &design->swath;
    const Cube *in = &stage->in[0]->cube;
    double lead = design->range.stop / fabs(swath->chirp_rate) * design->demands.stretch;
    if (!(lead < MAX_REACH && design->demands.aperture < MAX_REACH && design->demands.migration < MAX_REACH))
        return FAIL(error, "the filters would span more than %d samples or pulses; check the radar's values",
                    MAX_REACH);
    self->fft_size = self->fft_size == UNSET ? max_size(power_of_two(in->rows.length), 2) : self->fft_size;
    if (self->fft_size < in->rows.length)
        return FAIL(error, ".fft_size: %zu is less than the %zu pulses that \"%s\" gives", self->fft_size,
                    in->rows.length, stage->in[0]->name);
    self->blocks = choose_blocks((size_t)ceil(lead) + band_tail(&design->range), in->columns.length);
    size_t size = self->blocks.size;
    if ((double)in->channels * (double)self->fft_size * (double)(self->blocks.count * size) > (double)MAX_BATCH_CELLS)
        return FAIL(error,
                    "a spectrum of %zu x %zu x %zu points is more than the limit of %zu; see input.pulses_per_cpi",
                    in->channels, self->fft_size, self->blocks.count * size, MAX_BATCH_CELLS);

    TRY(NEW(self->range_weights, size, pool, error));
    TRY(NEW(self->rows, self->fft_size, pool, error));
    for (size_t k = 0; k < size; k++)
        self->range_weights[k] = (float)band_weight(&design->range, fold((double)k / (double)size, 1));
    for (size_t k = 0; k < self->fft_size; k++) {
        double offset = fold((double)k / (double)self->fft_size - swath->centroid, 1);
        double weight = band_weight(&design->azimuth, offset);
        if (weight == 0)
            continue;
        self->rows[k] = swath_row(swath, swath->centroid + offset, size);
        self->rows[k].gain = weight / (double)(self->fft_size * size);
    }
    return OK;
}

// A block of a strip loses the rows that it cannot focus fully, since its neighbours have them. A lone one keeps all.
static Status describe_image(Stage *stage, const Design *design, Pool *pool, Error *error) {
    SarFocus *self = stage->settings;
    const Swath *swath = &design->swath;
    Cube *out = &stage->out[0]->cube;
    Strip *strip = &out->strip;
    double row_m = stage->radar->platform_speed_mps / stage->radar->prf_hz;
    strip->partial_rows = (size_t)ceil(design->demands.aperture);
    stage->row_reach = strip->partial_rows + band_tail(&design->azimuth);
    self->first_row = strip->in_blocks ? stage->row_reach : 0;
    strip->margin -= self->first_row;
    // The echo that peaks in a column comes from a little nearer along the beam than the filters take it to.
    double offset_m = radar_pulse_offset_samples(stage->radar) * out->columns.step;
    double origin_m =
        (swath->image_ahead - (double)strip->margin) * row_m + offset_m * swath_sine(swath, swath->centroid, 0);
    out->rows =
        (Axis){AXIS_AZIMUTH, out->rows.length - 2 * self->first_row, .origin = origin_m, .step = row_m, .unit = "m"};
    out->columns.origin = (out->columns.origin + offset_m) * swath->squint_cos;
    out->columns.step *= swath->squint_cos;
    stage->column_reach = (size_t)ceil(2 * swath->pulse_middle + design->demands.migration) + 1;
    cube_gather_echoes(out, stage->column_reach);
    TRY(band_correlation(&design->range, pool, &out->noise.range_correlation, &out->noise.range_lags, error));
    return band_correlation(&design->azimuth, pool, &out->noise.azimuth_correlation, &out->noise.azimuth_lags, error);
}

static void describe(Stage *stage, const Design *design) {
    const SarFocus *self = stage->settings;
    const Swath *swath = &design->swath;
    const Cube *out = &stage->out[0]->cube;
    double prf_hz = stage->radar->prf_hz;
    DESCRIBE(stage,
             "chirp scaling, squint %.3g°, %.6g Hz about %.6g Hz, window %s; FFTs of %zu pulses and %zu samples; ",
             asin(swath_sine(swath, swath->centroid, 0)) * 180 / M_PI, design->azimuth.width * prf_hz,
             swath->centroid * prf_hz, window_names[self->window.window], self->fft_size, self->blocks.size);
    DESCRIBE_MORE(stage, "fully focused in the first %zu range bins, and from %zu rows inside the strip's ends",
                  out->whole_columns, out->strip.partial_rows);
    if (out->strip.in_blocks)
        DESCRIBE_MORE(stage, "; blocks overlap by %zu pulses, and each owns rows %zu to %zu of its image",
                      out->cpi_pulses - out->cpi_step, out->strip.margin, out->strip.margin + out->cpi_step - 1);
    if (design->demands.error_rad > M_PI / 4)
        snprintf(stage->warning, sizeof stage->warning,
                 "the squint or the beam is too wide for this band and swath: chirp scaling leaves up to %.2g rad of "
                 "phase error, which blurs the image; narrow the swath or radar.doppler_bandwidth_hz",
                 design->demands.error_rad);
    else if (design->range.width / 2 + design->demands.spread > 0.5 + design->range.roll_off)
        snprintf(stage->warning, sizeof stage->warning,
                 "scaling moves the pulse's band by up to %.3g Hz, past half the sample rate, which blurs near and far "
                 "range; narrow the swath or radar.doppler_bandwidth_hz",
                 design->demands.spread * stage->radar->sample_rate_hz);
    else if (!out->strip.in_blocks && self->fft_size < out->rows.length + out->strip.partial_rows)
        snprintf(stage->warning, sizeof stage->warning,
                 "what lies just beyond one end of the strip will show, blurred, at the other; to prevent that, give "
                 "input.pulses_per_cpi, or an fft_size of %zu or more",
                 out->rows.length + out->strip.partial_rows);
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    SarFocus *self = stage->settings;
    TRY(cube_require_iq(&stage->in[0]->cube, error));
    TRY(check_input(stage, error));
    TRY(check_radar(stage->radar, error));
    Design design = {swath_of(stage->radar, &stage->in[0]->cube)};
    TRY(design_bands(stage, pool, &design, error));
    self->range_band = design.range;
    self->azimuth_band = design.azimuth;
    TRY(plan_filters(stage, &design, pool, error));
    TRY(describe_image(stage, &design, pool, error));
    describe(stage, &design);
    return OK;
}

static Status respond(const Stage *stage, PointResponse *response, Pool *pool, Error *error) {
    const SarFocus *self = stage->settings;
    const Cube *image = &stage->out[0]->cube;
    EnvelopeShape range = {(int)image->columns.length,
                           .reach = (int)(stage->column_reach + band_tail(&self->range_band))};
    EnvelopeShape azimuth = {(int)image->rows.length, .reach = IMAGE_RESPONSE_ROWS};
    TRY(band_envelope(&self->range_band, range, pool, &response->along[ALONG_RANGE], error));
    double chirp_rate = swath_of(stage->radar, &stage->in[0]->cube).chirp_rate;
    TRY(band_cover_chirp(&self->range_band, chirp_rate, &response->along[ALONG_RANGE], error));
    return band_envelope(&self->azimuth_band, azimuth, pool, &response->along[ALONG_ROWS], error);
}

const StageType sar_focus_stage = {
    .name = "sar_focus",
    .summary = "Focuses raw stripmap SAR echoes into an image of azimuth by range, by chirp scaling.",
    .params = params,
    .settings_size = sizeof(SarFocus),
    .inputs = {{"iq", QUANTITY_IQ}},
    .traits = TRAIT_STRIP | TRAIT_NO_NOISE_FLOOR,
    .plan = plan,
    .respond = respond,
    .on = {&sar_focus_cpu, &sar_focus_opencl},
};
