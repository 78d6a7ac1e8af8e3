// The C library's side of library.py: pushes one CPI again and again, and prints each push's time in seconds.
//   push-times CONFIG OPTIONS CHANNELS PULSES SAMPLES PUSHES <CPI
#include "api/radarchain.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int time_pushes(char **arguments, const size_t numbers[4], const void *iq) {
    rc_chain *chain = rc_chain_create_measured(arguments[1], arguments[2], RC_COMPLEX_FLOAT32, numbers[0], numbers[1],
                                               numbers[2], iq, 1);
    int failed = !chain;
    for (size_t cpi = 0; cpi < numbers[3] && !failed; cpi++) {
        double start_s = omp_get_wtime();
        failed = rc_chain_push(chain, iq, 1, cpi) != 0 || !rc_chain_plot(chain, 0);
        printf("%.9f\n", omp_get_wtime() - start_s);
    }
    if (failed)
        fprintf(stderr, "no plots: %s\n", rc_error());
    rc_chain_destroy(chain);
    return failed;
}

int main(int count, char **arguments) {
    size_t numbers[4];
    if (count != 7)
        return 2;
    for (size_t n = 0; n < 4; n++)
        numbers[n] = strtoul(arguments[3 + n], NULL, 10);
    size_t floats = 2 * numbers[0] * numbers[1] * numbers[2];
    float *iq = malloc(floats * sizeof *iq);
    int failed = !iq || fread(iq, sizeof *iq, floats, stdin) != floats || time_pushes(arguments, numbers, iq);
    free(iq);
    return failed;
}
