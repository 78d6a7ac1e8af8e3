#include "stages/pulse_compression/pulse_compression.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

typedef struct {
    double complex *taps;
    long length, lead;
} Filter;

// As Lewis and Kretschmer write the polyphase codes: chip k, or sample i of frequency j, all counted from 1.
static double chip_radians(int code, long chips, long k) {
    static const unsigned barker_minuses[] = {
        [2] = 01, [3] = 01, [4] = 02, [5] = 02, [7] = 015, [11] = 0355, [13] = 0312};
    double n = sqrt((double)chips), j = ceil((double)k / n), i = (double)k - (j - 1) * n;
    switch (code) {
    case WAVEFORM_BARKER: return M_PI * (barker_minuses[chips] >> (chips - k) & 1);
    case WAVEFORM_FRANK: return 2 * M_PI / n * (i - 1) * (j - 1);
    case WAVEFORM_P1: return -M_PI / n * (n - (2 * j - 1)) * ((j - 1) * n + (i - 1));
    case WAVEFORM_P2: return (M_PI / 2 * (n - 1) / n - M_PI / n * (i - 1)) * (n + 1 - 2 * j);
    case WAVEFORM_P3: return M_PI * (double)((k - 1) * (k - 1)) / (double)chips;
    default: return M_PI * (double)((k - 1) * (k - 1 - chips)) / (double)chips;
    }
}

static Filter sent_pulse(const Stage *stage) {
    const PulseCompression *settings = stage->settings;
    const Radar *radar = stage->radar;
    long given = (long)(settings->replica.rows * settings->replica.columns), chips = (long)settings->chips;
    long length = given ? given : lround(radar->pulse_width_s * radar->sample_rate_hz);
    double rate = (radar->sweep == SWEEP_UP ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s;
    double complex *pulse = allocate((size_t)length, sizeof *pulse);
    for (long n = 0; n < length; n++) {
        double t = ((double)n - (double)(length - 1) / 2) / radar->sample_rate_hz;
        long chip = 1 + (long)(((double)n + 0.5) * (double)chips / (double)length);
        if (given)
            pulse[n] = settings->replica.items[n];
        else
            pulse[n] = cexp(I * (settings->waveform == WAVEFORM_LFM ? M_PI * rate * t * t
                                                                    : chip_radians(settings->waveform, chips, chip)));
        pulse[n] = stage->in[0]->cube.pulse_mirrored ? conj(pulse[n]) : pulse[n];
    }
    return (Filter){pulse, length};
}

// A sum of the tones in the band, each with the pulse's own amplitude times the window's.
static Filter weigh_band(Filter pulse, Window window, const Radar *radar) {
    long lead = (long)ceil(16 * radar->sample_rate_hz / radar->bandwidth_hz), length = pulse.length + 2 * lead,
         edge = 0;
    while ((double)(edge + 1) * radar->sample_rate_hz <= radar->bandwidth_hz / 2 * (double)length)
        edge++;
    double *w = oracle_window(window, (size_t)(2 * edge + 1));
    double complex *taps = allocate((size_t)length, sizeof *taps);
    for (long k = -edge; k <= edge; k++) {
        double complex turn = 2 * M_PI * I * (double)k / (double)length, amplitude = 0;
        for (long n = 0; n < pulse.length; n++)
            amplitude += pulse.taps[n] * cexp(-turn * (double)n);
        for (long n = 0; n < length; n++)
            taps[n] += w[k + edge] * amplitude * cexp(turn * (double)(n - lead));
    }
    return (Filter){taps, length, lead};
}

static Filter weigh_time(Filter pulse, Window window) {
    double *w = oracle_window(window, (size_t)pulse.length);
    for (long n = 0; n < pulse.length; n++)
        pulse.taps[n] *= w[n];
    return pulse;
}

static void compress(const Stage *stage, const double complex *x, double complex *y) {
    const PulseCompression *settings = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    Filter h = settings->weighting == WEIGHTING_BAND ? weigh_band(sent_pulse(stage), settings->window, stage->radar)
                                                     : weigh_time(sent_pulse(stage), settings->window);
    double norm = 0;
    for (long n = 0; n < h.length; n++)
        norm = hypot(norm, cabs(h.taps[n]));
    long columns = (long)cube->columns.length;
    for (long n = 0; n < h.length; n++) {
        double complex factor = conj(h.taps[n]) / norm;
        long shift = n - h.lead;
        for (long row = 0; row < (long)cube->rows.length; row++)
            for (long m = shift < 0 ? -shift : 0; m < columns && m + shift < columns; m++)
                y[row * columns + m] += x[row * columns + m + shift] * factor;
    }
}

#define PULSE(settings) "{'type': 'pulse_compression', " settings "}"
#define CODE(name, chips) PULSE("'waveform': '" name "', 'chips': " #chips)
#define BAND(window) "'weighting': 'band', 'window': '" window "'"
#define REPLICA "'replica': {'real': [1, 0.5, -2, 0, 3], 'imag': [0, 1, 0.25, -1, -2]}"

static const Case tiny[] = {
    {PULSE(BAND("hann")), 1, 1, {1, 1, 1100}, 13},
    {COMPRESS("none"), 1, 1, {1, 1, 1400}, 600, .skip_general = true},
    {COMPRESS("none"), 1, 1, {1, 1, 2049}, 2048, .skip_general = true},
    {COMPRESS("none"), 1, 1, {1, 1, 2200}, 4100, .skip_general = true},
};

static const Case all[] = {
    {COMPRESS("none"), 1, 1, {1, 1, 1}, 1},
    {COMPRESS("hamming"), 1, 2, {2, 3, 403}, 100},
    {COMPRESS("taylor"), 1, 1, {1, 2, 50}, 84, .sweep = "down"}, // a pulse longer than the row
    {COMPRESS("kaiser"), 1, 1, {3, 1, 941}, 84},                 // exactly one block
    {COMPRESS("blackman"), 1, 1, {3, 1, 942}, 84},
    {COMPRESS("chebyshev"), 1, 1, {1, 2, 1537}, 512, .sweep = "down", .skip_general = true},
    {COMPRESS("hann"), 1, 2, {1, 2, 9000}, 1000},
    {COMPRESS("none"), 1, 1, {1, 2, 2049}, 2048},
    {COMPRESS("none"), 1, 1, {1, 1, 4099}, 3072},
    {COMPRESS("hann"), 1, 1, {1, 1, 9001}, 8191, .skip_general = true},
    {COMPRESS("none"), 1, 1, {1, 1, 2100}, 16384, .skip_general = true}, // the longest fused pulse
    {COMPRESS("hamming"), 1, 1, {1, 2, 3001}, 5000},
    {CODE("barker", 2), 1, 1, {1, 1, 30}, 2},
    {CODE("barker", 3), 1, 1, {1, 1, 30}, 6},
    {CODE("barker", 4), 1, 1, {1, 1, 30}, 4},
    {CODE("barker", 5), 1, 1, {1, 1, 30}, 17}, // unequal chips
    {CODE("barker", 7), 1, 1, {1, 1, 30}, 7},
    {CODE("barker", 11), 1, 1, {1, 1, 30}, 11},
    {CODE("barker", 13), 1, 2, {2, 2, 130}, 39},
    {CODE("frank", 25), 1, 1, {1, 2, 130}, 50, .input = "'invert_doppler': true"},
    {CODE("p1", 16), 1, 1, {1, 1, 130}, 16},
    {CODE("p1", 9), 1, 1, {1, 1, 130}, 18},
    {CODE("p2", 36), 1, 1, {1, 1, 130}, 72},
    {CODE("p3", 17), 1, 1, {1, 1, 130}, 40},
    {PULSE("'waveform': 'p4', 'chips': 31, 'window': 'hamming'"), 1, 1, {1, 1, 130}, 31},
    {PULSE(REPLICA), 1, 2, {1, 2, 1100}},
    {PULSE("'replica': [[1], [2], [-3]], 'window': 'hamming'"), 1, 1, {1, 1, 30}},
    {PULSE(REPLICA "," BAND("kaiser")), 1, 1, {1, 2, 70}, .input = "'invert_doppler': true"},
    {PULSE("'waveform': 'p4', 'chips': 20," BAND("hann")), 1, 1, {1, 1, 130}, 40},
    {PULSE(BAND("hamming")), 1, 2, {2, 2, 2703}, 84},              // exactly three blocks
    {PULSE(BAND("taylor")), 1, 1, {1, 3, 7}, 31, .sweep = "down"}, // a lead longer than the row
    {PULSE(BAND("none")), 1, 1, {1, 2, 45}, 980},                  // blocks that advance by less than the lead
    // Rows enough for the host's vectors: a short last group, a lead, and FFTs of odd and even powers of two.
    {PULSE(BAND("hamming")), 1, 1, {3, 3, 2001}, 42, .skip_general = true},
    {COMPRESS("hann"), 1, 2, {1, 9, 1403}, 600, .skip_general = true},
    {COMPRESS("none"), 1, 1, {2, 4, 3}, 13, .skip_general = true},
};

const Suite pulse_compression_suite = {&pulse_compression_stage, .define_map = compress, .tiny = CASES(tiny),
                                       .all = CASES(all)};
