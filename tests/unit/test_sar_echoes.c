// The SAR simulator's twins. tests/cli/test_sar_simulation.py holds both against the definition.
#include "sim/sar_echoes.h"
#include "tests/unit/support.h"

static float complex *echoes_on(const SarScene *scene, Device *on) {
    SarEchoes *echoes;
    float complex *samples = allocate(scene->recording.pulses * scene->recording.samples, sizeof *samples);
    MUST(sar_echoes_create(scene, on, 0, &pool, &echoes, &error));
    MUST(sar_echoes_make(echoes, 0, scene->recording.pulses, samples, &error));
    return samples;
}

// More scatterers than a work-group takes at once.
static void tiny_sar_echoes_match_the_twin(void **state) {
    (void)state;
    Radar radar = {5.3e9,
                   3e7,
                   1250,
                   1e6,
                   2.5e7,
                   2e-6,
                   .platform_speed_mps = 7000,
                   .doppler_centroid_hz = NAN,
                   .doppler_bandwidth_hz = NAN};
    SarScene scene = {{radar, .pulses = 2, .samples = 150, .noise_power = 1}, {PATTERN_SINC, 0.3, NAN, 0}};
    MUST(sar_scene_check(&scene, &error));
    random_seed(1);
    for (int s = 0; s < 270; s++) {
        Scatterer scatterer = {1e6 - 400 + 1.1 * (double)random_between(0, 1200), 2000 * creal(random_gaussian())};
        MUST(vector_append(&scene.scatterers, &scatterer, 1, sizeof scatterer, &pool, &error));
    }
    const float complex *twin = echoes_on(&scene, NULL), *tested = echoes_on(&scene, device);
    for (size_t i = 0; i < scene.recording.pulses * scene.recording.samples; i++)
        CHECK(cabsf(tested[i] - twin[i]) < 1e-3, "sample %zu errs by %g", i, cabsf(tested[i] - twin[i]));
}

TESTS(TEST(tiny_sar_echoes_match_the_twin))
