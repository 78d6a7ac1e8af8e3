#include "view/picture/spectra.h"

#include "pipeline/base/host_fft.h"
#include "stages/window.h"

enum { PADDING = 4, LEAST_OVERLAP = 4 }; // each pulse is in at least that many short-time FFTs
#define SAME_TIME_PRIS 0.1
#define SAME_PRF 1e-3

// One stored CPI.
typedef struct {
    const Result *result; // of its mode
    const Value *value;
    Cpi cpi;
    Axis rows;
} Stored;

static Stored stored_cpi(const Result *result, const Value *value, size_t index) {
    int number = numbering_number(result->tapped_cpis, index);
    const Result *mode = result_of_cpi(result, number);
    return (Stored){mode, &mode->plan->values[value->index], result_cpi(result, number),
                    result_cube(result, value, number).rows};
}

// A Doppler map stands for the pulses that its CPI has moved on by.
static Limits time_of(const Stored *stored) {
    double half_s = (double)stored->value->cube.cpi_step / stored->cpi.prf_hz / 2;
    if (stored->rows.kind == AXIS_DOPPLER)
        return (Limits){stored->cpi.time_s - half_s, stored->cpi.time_s + half_s};
    Limits within = axis_limits(&stored->rows, (Extent){0, stored->rows.length});
    return (Limits){stored->cpi.start_s + within.from, stored->cpi.start_s + within.to};
}

// Pulses that follow each other evenly.
typedef struct {
    size_t count;
    double next_s, pri_s;
} PulseRun;

// Starts a new run unless a CPI goes on with this one. Returns how many of its pulses the run has had already.
static size_t join_run(PulseRun *run, const Stored *stored) {
    double pri_s = stored->rows.step, first_s = stored->cpi.start_s + stored->rows.origin;
    double shared = (run->next_s - first_s) / pri_s, length = (double)stored->rows.length;
    bool goes_on = fabs(pri_s / run->pri_s - 1) < SAME_PRF && fabs(shared - round(shared)) < SAME_TIME_PRIS &&
                   round(shared) >= 0 && round(shared) <= length;
    *run = (PulseRun){goes_on ? run->count : 0, first_s + length * pri_s, pri_s};
    return goes_on ? (size_t)round(shared) : 0;
}

Coverage spectra_coverage(const Result *result, const Value *value) {
    Coverage all = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    PulseRun run = {0};
    for (size_t c = 0; c < result->tapped_cpis.count; c++) {
        Stored stored = stored_cpi(result, value, c);
        Limits time_s = time_of(&stored), doppler_hz = {-stored.cpi.prf_hz / 2, stored.cpi.prf_hz / 2};
        if (stored.rows.kind == AXIS_DOPPLER) {
            doppler_hz = axis_limits(&stored.rows, (Extent){0, stored.rows.length});
        } else {
            size_t shared = join_run(&run, &stored);
            run.count += stored.rows.length - shared;
        }
        all = (Coverage){{fmin(all.time_s.from, time_s.from), fmax(all.time_s.to, time_s.to)},
                         {fmin(all.doppler_hz.from, doppler_hz.from), fmax(all.doppler_hz.to, doppler_hz.to)},
                         max_size(all.most_pulses, run.count)};
    }
    return all;
}

typedef struct {
    const Spectra *asked;
    PulseRun run;
    float complex *latest; // for each column, a ring of the run's last pulses
    double *window, *power;
    HostFft *fft;
} Stft;

static Status stft_create(const Spectra *asked, Pool *pool, Stft *self, Error *error) {
    *self = (Stft){asked};
    TRY(NEW(self->latest, extent_length(asked->columns) * asked->pulses, pool, error));
    TRY(NEW(self->power, PADDING * asked->pulses + 1, pool, error));
    TRY(window_design(&(Window){WINDOW_HANN, UNSET, NAN, NAN}, asked->pulses, pool, &self->window, error));
    return host_fft_create(PADDING * asked->pulses, 1, pool, &self->fft, error);
}

// Changing the sign of every other pulse moves zero Doppler to the middle.
static void stft_transform(const Stft *self, Limits time_s) {
    size_t pulses = self->asked->pulses, size = PADDING * pulses;
    float complex *signal = host_fft_signal(self->fft), *spectrum = host_fft_spectrum(self->fft);
    double prf_hz = 1 / self->run.pri_s;
    memset(self->power, 0, size * sizeof *self->power);
    for (size_t c = 0; c < extent_length(self->asked->columns); c++) {
        for (size_t p = 0; p < pulses; p++)
            signal[p] = (float)(p % 2 ? -self->window[p] : self->window[p]) *
                        self->latest[c * pulses + (self->run.count + p) % pulses];
        host_fft_forward(self->fft);
        for (size_t k = 0; k < size; k++)
            self->power[k] += squared_magnitude(spectrum[k]);
    }
    self->power[size] = self->power[0]; // half of the lowest bin lies at the top
    Axis doppler = {AXIS_DOPPLER, size + 1, .origin = -prf_hz / 2, .step = prf_hz / (double)size};
    self->asked->take(self->asked->context, &(Spectrum){time_s, doppler, self->power});
}

static bool overlap(Limits a, Limits b) {
    return a.to > b.from && a.from < b.to;
}

static void stft_add(Stft *self, const Stored *stored, const float complex *map) {
    const Spectra *asked = self->asked;
    size_t pulses = asked->pulses, columns = stored->value->cube.columns.length;
    double pri_s = stored->rows.step;
    size_t step = (size_t)fmax(fmin(asked->spacing_s / pri_s, (double)pulses / LEAST_OVERLAP), 1);
    for (size_t p = join_run(&self->run, stored); p < stored->rows.length; p++) {
        for (size_t c = 0; c < extent_length(asked->columns); c++)
            self->latest[c * pulses + self->run.count % pulses] = map[p * columns + asked->columns.first + c];
        self->run.count++;
        double middle_s = stored->cpi.start_s + axis_position(&stored->rows, (double)p - (double)(pulses - 1) / 2);
        Limits time_s = {middle_s - (double)step * pri_s / 2, middle_s + (double)step * pri_s / 2};
        if (self->run.count >= pulses && (self->run.count - pulses) % step == 0 && overlap(time_s, asked->time_s))
            stft_transform(self, time_s);
    }
}

static Status sum_ranges(const Spectra *self, const Stored *stored, const void *map, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &stored->value->cube;
    double *power;
    TRY(NEW(power, cube->rows.length, &scratch, error));
    for (size_t row = 0; row < cube->rows.length; row++)
        for (size_t column = self->columns.first; column < self->columns.end; column++)
            power[row] += cube_power(cube, map, row * cube->columns.length + column);
    self->take(self->context, &(Spectrum){time_of(stored), stored->rows, power});
    return OK;
}

static Status read_cpi(const Spectra *self, const Stored *stored, Stft *stft, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &stored->value->cube;
    char *map;
    TRY(NEW(map, cube_map_cells(cube) * element_size(cube->element), &scratch, error));
    TRY(result_map(stored->result, stored->value, stored->cpi.number, self->channel, map, error));
    if (stored->rows.kind == AXIS_DOPPLER)
        return sum_ranges(self, stored, map, error);
    stft_add(stft, stored, (void *)map);
    return OK;
}

Status spectra_read(const Spectra *self, Error *error) {
    SCOPED Pool scratch = {0};
    Stft stft = {0};
    if (self->value->cube.rows.kind == AXIS_PULSE)
        TRY(stft_create(self, &scratch, &stft, error));
    for (size_t c = 0; c < self->result->tapped_cpis.count; c++) {
        Stored stored = stored_cpi(self->result, self->value, c);
        double reach_s = (double)self->pulses / stored.cpi.prf_hz;
        if (overlap(time_of(&stored), (Limits){self->time_s.from - reach_s, self->time_s.to + reach_s}))
            TRY(read_cpi(self, &stored, &stft, error));
    }
    return OK;
}
