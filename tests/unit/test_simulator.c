// The simulator's kernels against its CPU twin. tests/cli/test_simulate.py holds the twin to theory.
#include "sim/clutter.h"
#include "sim/flight.h"
#include "tests/unit/support.h"

static const Target targets[] = {
    {.range_m = 900, .range_rate_mps = 40, .snr_db = 12, .swerling = 1, .angle_deg = 20}, // starts before the row
    {.range_m = 2100, .range_rate_mps = -310, .rcs_m2 = 3, .swerling = 4, .angle_deg = -55},
    {.range_m = 2500, .snr_db = 20}, // runs past its end
    {.range_m = 9e6, .snr_db = 20},  // is never sampled
};

static const Clutter clutter[] = {
    {.range_to_m = 1800, .cnr_db = 15, .spread_mps = 0.5, .shape = 0.7, .texture_m = 200, .angle_deg = 10},
    {.range_from_m = 1500, .range_to_m = 1e12, .cnr_db = 5, .range_rate_mps = 3, .angle_deg = NAN},
};

static Scene busy_scene(void) {
    return (Scene){.radar = {1e10, 2e6, 1000, 1000, 1.5e6, 3e-6, SWEEP_DOWN, 0.015},
                   .cpis = 3,
                   .channels = 2,
                   .pulses = 3,
                   .samples = 23,
                   .seed = 0x123456789ABCD,
                   .noise_power = 9,
                   .targets = targets,
                   .target_count = COUNT(targets),
                   .clutter = clutter,
                   .clutter_count = COUNT(clutter),
                   .peak_power_w = 1e8};
}

static size_t parts_of(const Scene *scene) {
    return scene_parts(scene) * scene->cpis * scene_channels(scene) * scene->pulses * scene->samples;
}

static const void *simulate(const Scene *scene, Device *on, size_t batch_cpis) {
    Source *source;
    MUST(scene_source_on(scene, on, batch_cpis, &pool, &source, &error));
    void *samples = allocate(scene->cpis, cube_bytes(&source->cube));
    MUST(source_read(source, 0, scene->cpis, samples, &error));
    return samples;
}

// Every value counts, as an RMS would hide one echo's misplaced end.
static void check_twins_agree(const Scene *scene, Device *on) {
    const float *reference = simulate(scene, NULL, 0), *whole = simulate(scene, on, 0);
    double power = 0;
    for (size_t i = 0; i < parts_of(scene); i++)
        power += reference[i] * reference[i] / (double)parts_of(scene);
    for (size_t i = 0; i < parts_of(scene); i++)
        CHECK_NEAR(whole[i], reference[i], 1e-5 * sqrt(power));
    assert_memory_equal(simulate(scene, on, 2), whole, parts_of(scene) * sizeof *whole);
}

static void tiny_scene_is_the_same_on_a_device_in_any_batches(void **state) {
    (void)state;
    Scene scene = busy_scene();
    check_twins_agree(&scene, device);
    scene.target_count = scene.clutter_count = 0;
    check_twins_agree(&scene, device);
}

static void tiny_adc_rounds_and_saturates(void **state) {
    (void)state;
    Scene scene = busy_scene();
    for (int twin = 0; twin < 2; twin++) {
        scene.adc_bits = 0;
        const float *analogue = simulate(&scene, twin ? device : NULL, 0);
        scene.adc_bits = 5;
        const int16_t *codes = simulate(&scene, twin ? device : NULL, 2);
        size_t low = 0, high = 0;
        for (size_t i = 0; i < parts_of(&scene); i++) {
            CHECK_NEAR(codes[i], fmin(fmax(analogue[i], -16), 15), 0.5);
            low += analogue[i] < -17;
            high += analogue[i] > 16;
        }
        assert_true(low && high);
    }
}

// The beam crosses north, a target's echo is cut in two by the ends of the row, and the ground is three trips deep.
static void tiny_scanning_scene_is_the_same_on_a_device(void **state) {
    (void)state;
    Target far = {.range_m = 3450, .azimuth_deg = 1, .east_mps = 90, .snr_db = 20, .swerling = 1};
    Clutter ground = clutter[0];
    ground.range_to_m = 5000;
    ground.azimuth_from_deg = 355;
    ground.azimuth_to_deg = ground.texture_deg = 2;
    ground.points = 2;
    Scene scene = busy_scene();
    scene.radar = (Radar){1e10,
                          2e6,
                          85e3,
                          0,
                          1.5e6,
                          3e-6,
                          SWEEP_DOWN,
                          0.015,
                          .scan_s = 3e-3,
                          .start_azimuth_deg = 354,
                          .beamwidth_deg = 5};
    scene.second_time_around = true;
    scene.targets = &far;
    scene.clutter = &ground;
    scene.target_count = scene.clutter_count = 1;
    target_place(&far);
    MUST(clutter_place_points(&scene, &pool, &error));
    check_twins_agree(&scene, device);
}

static void tiny_jammed_scenes_of_any_receiver_are_the_same_on_a_device(void **state) {
    (void)state;
    const Jammer jammers[] = {{15, 40}, {8, -12}};
    Scene scene = busy_scene();
    scene.jammers = jammers;
    scene.jammer_count = COUNT(jammers);
    scene.transmitters = 2;
    scene.radar.transmitter_step_s = 3e-4;
    scene.real = true;
    scene.if_hz = 4.321e5;
    check_twins_agree(&scene, device);
    scene.dechirped = true;
    scene.real = false;
    scene.if_hz = 0;
    scene.radar.sweep = SWEEP_TRIANGLE;
    scene.radar.pulse_width_s = 12.3e-6;
    check_twins_agree(&scene, device);
}

// In floats, this chirp's 2,500 turns and this range's 2e9 would leave nothing of the phase's last digits.
static void a_device_keeps_the_phase_of_a_long_chirp_from_far_away(void **state) {
    (void)state;
    const Target far = {.range_m = 3.6e7 + 777, .range_rate_mps = -3000, .snr_db = 40, .angle_deg = 33};
    Scene scene = busy_scene();
    scene.radar = (Radar){1e10, 2e7, 100, 3.6e7, 2e7, 1e-3, SWEEP_UP, 0.015};
    scene.samples = 21000;
    scene.targets = &far;
    scene.target_count = 1;
    scene.clutter_count = 0;
    check_twins_agree(&scene, device);
}

TESTS(TEST(tiny_scene_is_the_same_on_a_device_in_any_batches), TEST(tiny_adc_rounds_and_saturates),
      TEST(tiny_scanning_scene_is_the_same_on_a_device),
      TEST(tiny_jammed_scenes_of_any_receiver_are_the_same_on_a_device),
      TEST(a_device_keeps_the_phase_of_a_long_chirp_from_far_away))
