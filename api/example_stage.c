// A chain with two pieces of your own: a stage that takes the platform's Doppler shift out of the echoes, and a
// function that stands in for CFAR.
//   cc example_stage.c $(pkg-config --cflags --libs radarchain) -lm
#include <radarchain.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PULSES = 32, SAMPLES = 256, ECHO_BIN = 100 };

static int plan(rc_stage *stage) {
    double shift_hz = rc_stage_number(stage, "shift_hz", 0), *turns_per_pulse;
    if (!(fabs(shift_hz) <= stage->prf_hz / 2))
        return rc_stage_fail(".shift_hz: %g is beyond half the PRF", shift_hz);
    if (!(stage->state = turns_per_pulse = malloc(sizeof *turns_per_pulse)))
        return rc_stage_fail("out of memory");
    *turns_per_pulse = shift_hz / stage->prf_hz;
    stage->keeps_noise = 1; // white noise stays white
    return 0;
}

static int run(const rc_stage *stage, const void *in, void *out) {
    const float complex *x = in;
    float complex *y = out;
    size_t pulses = stage->rows->length, samples = stage->columns->length;
    for (size_t row = 0; row < stage->channels * pulses; row++) {
        double turns = *(const double *)stage->state * (double)(row % pulses);
        for (size_t n = row * samples; n < (row + 1) * samples; n++)
            y[n] = x[n] * (float complex)cexp(6.283185307 * I * turns);
    }
    return 0;
}

// One threshold for each Doppler row: a multiple of its mean power.
static int over_row_mean(rc_call *call) {
    const float *power = call->input->data;
    float *threshold = call->out;
    size_t columns = call->input->columns->length;
    for (size_t row = 0; row < call->input->channels * call->input->rows->length; row++) {
        float mean = 0;
        for (size_t n = row * columns; n < (row + 1) * columns; n++)
            mean += power[n] / (float)columns;
        for (size_t n = row * columns; n < (row + 1) * columns; n++)
            threshold[n] = *(const float *)call->context * mean;
    }
    return 0;
}

static const char config[] =
    "{\"radar\": {\"carrier_hz\": 3e9, \"sample_rate_hz\": 1e6, \"prf_hz\": 1000},"
    " \"stages\": [{\"type\": \"shift_doppler\", \"shift_hz\": -125}, {\"type\": \"mtd\"}, {\"type\": \"square_law\"},"
    "              {\"type\": \"cfar\", \"function\": \"over_row_mean\"}, {\"type\": \"plots\"}]}";

int main(void) {
    static const char *const keys[] = {"shift_hz", NULL};
    static float complex iq[PULSES][SAMPLES];
    for (int p = 0; p < PULSES; p++) // noise, and an echo at 250 Hz
        for (int n = 0; n < SAMPLES; n++)
            iq[p][n] = (float complex)((n == ECHO_BIN) * cpow(I, p) + drand48() - 0.5 + I * (drand48() - 0.5));

    rc_stage_type type = {sizeof type, "shift_doppler", RC_COMPLEX_FLOAT32, keys, plan, run, free, NULL};
    rc_function detector = {sizeof detector, "over_row_mean", over_row_mean, NULL, &(float){20}};
    rc_chain *chain = NULL;
    const rc_plot *plot;
    int failed = rc_stage_register(&type) != 0 || rc_function_register(&detector) != 0 ||
                 !(chain = rc_chain_create(config, NULL, RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES)) ||
                 rc_chain_push(chain, iq, 1, 0) != 0;
    for (size_t i = 0; (plot = rc_chain_plot(chain, i)); i++)
        printf("%.0f m, %.0f Hz\n", plot->range_m, plot->doppler_hz);
    if (failed)
        fprintf(stderr, "%s\n", rc_error());
    rc_chain_destroy(chain);
    return failed;
}
