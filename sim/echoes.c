// Echoes from first principles, in continuous time. Nothing here is shared with the stages, so that an error in one
// cannot cancel the same error in the other.
#include "pipeline/numeric.h"
#include "sim/random.h"
#include "sim/scene.h"

typedef struct {
    Source source;
    const Scene *scene;
} SceneSource;

static void fill_noise(const Scene *scene, size_t cpi, size_t channel, size_t pulse, float complex *row) {
    double rms = sqrt(scene->noise_power);
    RandomBlock random = {0};
    for (size_t n = 0; n < scene->samples; n++) {
        if (n % 2 == 0)
            random = philox((RandomBlock){{(uint32_t)(n / 2), (uint32_t)pulse, (uint32_t)channel, (uint32_t)cpi}},
                            scene->seed);
        row[n] = (float complex)(rms * gaussian(random.word[n % 2 * 2], random.word[n % 2 * 2 + 1]));
    }
}

// A sample stands for the sampling interval that starts at it, so it is taken half an interval later.
static void add_echo(const Scene *scene, const Target *target, double pulse_time_s, float complex *row) {
    const Radar *radar = &scene->radar;
    double rate_hz = radar->sample_rate_hz, width_s = radar->pulse_width_s;
    double sweep_hz_per_s = (radar->sweep == SWEEP_UP ? 1 : -1) * radar->bandwidth_hz / width_s;
    double wavelength_m = SPEED_OF_LIGHT_MPS / radar->carrier_hz;
    double amplitude = sqrt((scene->noise_power > 0 ? scene->noise_power : 1) * pow(10, target->snr_db / 10));

    double range_m = target->range_m + target->range_rate_mps * pulse_time_s;
    double leading_edge = 2 * (range_m - radar->range_start_m) / SPEED_OF_LIGHT_MPS * rate_hz; // in samples
    double carrier_turns = fold(-2 * range_m / wavelength_m, 1),
           doppler_hz = -2 * target->range_rate_mps / wavelength_m;
    double length = fmax(round(width_s * rate_hz), 1), samples = (double)scene->samples;
    size_t first = (size_t)fmin(fmax(ceil(leading_edge - 0.5), 0), samples);
    size_t end = (size_t)fmin(fmax(ceil(leading_edge - 0.5) + length, 0), samples);
    for (size_t n = first; n < end; n++) {
        double t_s = ((double)n + 0.5 - leading_edge - length / 2) / rate_hz; // from the middle of the echo
        row[n] +=
            (float complex)(amplitude * phasor(carrier_turns + doppler_hz * t_s + sweep_hz_per_s * t_s * t_s / 2));
    }
}

static Status simulate_cpi(Source *source, size_t cpi, void *data, Error *error) {
    (void)error;
    const Scene *scene = ((SceneSource *)source)->scene;
#pragma omp parallel for collapse(2)
    for (size_t channel = 0; channel < scene->channels; channel++) {
        for (size_t pulse = 0; pulse < scene->pulses; pulse++) {
            float complex *row = (float complex *)data + (channel * scene->pulses + pulse) * scene->samples;
            fill_noise(scene, cpi, channel, pulse, row);
            for (size_t t = 0; t < scene->target_count; t++)
                add_echo(scene, &scene->targets[t], (double)(cpi * scene->pulses + pulse) / scene->radar.prf_hz, row);
        }
    }
    return OK;
}

Status scene_source(const Scene *scene, Pool *pool, Source **source, Error *error) {
    SceneSource *self;
    TRY(NEW(self, 1, pool, error));
    self->source = (Source){.path = "scene",
                            .cube = scene_cube(scene),
                            .cpis = {scene->cpis},
                            .channels = {scene->channels},
                            .read = simulate_cpi};
    self->scene = scene;
    *source = &self->source;
    return OK;
}
