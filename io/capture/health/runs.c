// Runs of one value, where a recorder has made up for lost samples. Blanked gates, coarse quantisation and scenes
// without noise have runs too, so a run counts only if the same gates of a pulse beside it are live.
#include "io/capture/health/checks.h"

enum {
    MOST_JUDGED = 512, // samples of the pulse beside it
    SURPRISE_BITS = 60 // a run counts if chance would make it less than once in 2 to this power
};

typedef struct {
    uint64_t bits;
    size_t first, end;
} Run;

static Run run_around(Map map, size_t i) {
    Run run = {map_bits(map, i), i};
    while (run.first > 0 && map_bits(map, run.first - 1) == run.bits)
        run.first--;
    run.end = map_run_end(map, run.bits, i, map.size);
    return run;
}

// Whether the samples from `first` change too readily for the run to be chance. They wrap round within their row.
static bool is_live(Map map, Run run, size_t first) {
    size_t width = map.block->samples, row = first - first % width, length = run.end - run.first;
    size_t count = min_size(min_size(length, width), MOST_JUDGED), still = 0;
    for (size_t n = 0; n < count; n++) {
        uint64_t bits = map_bits(map, row + (first + n) % width);
        still += bits == run.bits || bits == map_bits(map, row + (first + n + 1) % width);
    }
    double chance = (double)(still + 1) / (double)(count + 2);
    // Coarse samples of a slow signal stay still for longer than chance would have them.
    return length >= LEAST_RUN && chance < 0.9 && -log2(chance) * (double)length > SURPRISE_BITS * (1 + 6 * chance);
}

// Without noise an echo starts at a steady level, and zeros are simply where no echo is.
static bool is_noiseless(Map map, size_t first) {
    float complex samples[RUN_GLANCE];
    if (first + RUN_GLANCE > map.size)
        return false;
    map_unpack(map, first, RUN_GLANCE, samples);
    bool are_whole = true;
    for (size_t n = 0; n < RUN_GLANCE; n++)
        are_whole &= crealf(samples[n]) == floorf(crealf(samples[n]));
    float level = cabsf(samples[0]), rounding = are_whole ? 1.5F : 0;
    for (size_t n = 1; n < RUN_GLANCE; n++)
        if (fabsf(cabsf(samples[n]) - level) > 1e-4F * level + rounding)
            return false;
    return level > 10 * rounding;
}

static bool is_run_at(Map map, uint64_t bits, size_t i) {
    size_t count = 0;
    while (count < RUN_GLANCE && i + count < map.size && map_bits(map, i + count) == bits)
        count++;
    return count == RUN_GLANCE;
}

static bool has_run(Map map, size_t pulse, uint64_t bits) {
    for (size_t n = 0; n + RUN_GLANCE <= map.block->samples; n++)
        if (is_run_at(map, bits, pulse * map.block->samples + n))
            return true;
    return false;
}

// Judges a run by another pulse, and trims from it the gates that are blank in that one too.
static bool stands_out_from_pulse(Map map, size_t pulse, Run *run) {
    size_t width = map.block->samples, row = pulse * width;
    Run own = *run;
    while (own.first < min_size(own.end, run->first + width) && map_bits(map, row + own.first % width) == own.bits)
        own.first++;
    while (own.end > own.first && own.end + width > run->end && map_bits(map, row + (own.end - 1) % width) == own.bits)
        own.end--;
    size_t start = row + own.first % width;
    if (!is_live(map, own, start) || (is_noiseless(map, start) && has_run(map, pulse, own.bits)))
        return false;
    *run = own;
    return true;
}

// The start of the next run of the same value and about the same length, forwards or backwards, or the map's size.
static size_t next_like(Map map, Run run, bool forwards) {
    size_t length = run.end - run.first, step = length / 2;
    for (size_t i = forwards ? run.end : run.first - 1; i < map.size; i += forwards ? step : -step) {
        Run other = map_bits(map, i) == run.bits ? run_around(map, i) : (Run){0};
        if (other.end - other.first + 2 >= length)
            return other.first;
    }
    return map.size;
}

// In a stream that is not cut into pulses, blanked gates come back at even steps.
static bool recurs(Map map, Run run) {
    size_t length = run.end - run.first;
    for (int forwards = 0; forwards < 2; forwards++) {
        size_t next = next_like(map, run, forwards), inside = run.first + length / 2;
        size_t beyond = inside + 2 * (next - run.first), opposite = inside - (next - run.first);
        if (next < map.size && ((beyond < map.size && is_run_at(map, run.bits, beyond)) ||
                                (opposite < map.size && is_run_at(map, run.bits, opposite))))
            return true;
    }
    return false;
}

static bool stands_out_from_stream(Map map, Run run) {
    size_t judged = min_size(run.end - run.first, MOST_JUDGED);
    bool has_after = run.end + judged <= map.size;
    size_t start = has_after ? run.end : run.first - judged;
    return (has_after || run.first >= judged) && is_live(map, run, start) && !is_noiseless(map, start) &&
           !recurs(map, run);
}

static void judge_run(Map map, Run run) {
    const SampleBlock *block = map.block;
    size_t width = block->samples, first_whole = divide_up(run.first, width), end_whole = run.end / width;
    size_t before = run.first / width - 1, after = divide_up(run.end, width);
    bool stands_out = block->pulses == 1 ? stands_out_from_stream(map, run)
                                         : (before < block->pulses && stands_out_from_pulse(map, before, &run)) ||
                                               (after < block->pulses && stands_out_from_pulse(map, after, &run));
    if (!stands_out || run.end <= block->shared_pulses * width)
        return;
    float complex value;
    map_unpack(map, run.first, 1, &value);
    if (value != 0)
        map_note(map, run.first, FAULT_HELD_VALUE, fmaxf(fabsf(crealf(value)), fabsf(cimagf(value))),
                 run.end - run.first);
    else if (run.first + RUN_GLANCE > first_whole * width && run.end < end_whole * width + RUN_GLANCE &&
             end_whole > first_whole)
        map_note(map, first_whole * width, FAULT_LOST_PULSES, 0, end_whole - first_whole);
    else
        map_note(map, run.first, FAULT_ZEROS, 0, run.end - run.first);
}

// The first probe that may be in a run, or the comb's end. One is passed over if the samples `apart` before and after
// it are the same too. It is then in a blanked gate, or deep in a run that the probes at its ends will find.
static inline size_t next_repeat_of(Element element, Map map, Comb comb, size_t apart) {
    const char *data = map.block->data;
#define BITS(i) sample_bits(data, element, map_offset(map, i))
    for (size_t i = comb.first; i < comb.end && i + RUN_GLANCE <= map.size; i += comb.stride) {
        uint64_t bits = BITS(i);
        if (bits == BITS(i + 1) && bits == BITS(i + RUN_GLANCE - 1) &&
            ((i >= apart && BITS(i - apart) != bits) || (i + apart < map.size && BITS(i + apart) != bits)))
            return i;
    }
#undef BITS
    return comb.end;
}

// With a constant element, a probe takes a few instructions.
static size_t next_repeat(Map map, Comb comb, size_t apart) {
    switch (map.block->examiner->element) {
    case ELEMENT_INT8: return next_repeat_of(ELEMENT_INT8, map, comb, apart);
    case ELEMENT_INT16: return next_repeat_of(ELEMENT_INT16, map, comb, apart);
    case ELEMENT_INT32: return next_repeat_of(ELEMENT_INT32, map, comb, apart);
    case ELEMENT_REAL_INT16: return next_repeat_of(ELEMENT_REAL_INT16, map, comb, apart);
    case ELEMENT_COMPLEX64: return next_repeat_of(ELEMENT_COMPLEX64, map, comb, apart);
    default: return next_repeat_of(map.block->examiner->element, map, comb, apart);
    }
}

void check_runs(Map map, Comb comb) {
    size_t apart = map.block->pulses > 1 ? map.block->samples : comb.stride + 2 * RUN_GLANCE;
    apart *= divide_up(comb.stride, apart); // rows may be too narrow to have a probe each
    for (size_t i; (i = next_repeat(map, comb, apart)) < comb.end;) {
        Run run = run_around(map, i);
        if (run.end - run.first >= LEAST_RUN)
            judge_run(map, run);
        comb.first = i + divide_up(run.end - i, comb.stride) * comb.stride;
    }
}
