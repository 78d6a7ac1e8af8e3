// A polyphase down-converter. Branch p of a row is its samples s D + p - lead, for slots s from 0, and output m is the
// sum over the branches of a short filter on slots m to m + depth - 1. Rows, of outputs + depth slots, are laid end to
// end, and each group takes ITEMS x DDC_RUN of those slots, however long rows are. It holds BRANCHES branches at a
// time.
//
// Complex samples are mixed as they are loaded, and meet real taps. Real samples stay real and meet complex taps, which
// leaves the mixing to the fewer outputs. Either way a tap costs two multiplications.
#include "kernels/ddc_records.h"
#include "kernels/decoding.cl"
#include "kernels/turns.cl"

#define TILE (ITEMS * DDC_RUN)

// A GPU needs many loads in flight. Elsewhere, unrolling them would only make compiling slow.
#define ONE_BY_ONE _Pragma("unroll 1")
#if IS_GPU
#define ALL_AT_ONCE UNROLL
#else
#define ALL_AT_ONCE ONE_BY_ONE
#endif

// A group for each CPI gives the oscillator's phase at the start of each of its rows.
KERNEL start_rows(global Turns *starts, DdcPhases phases, uint first_cpi, global const Turns *channel_phases,
                  uint channels, uint pulses) {
    uint cpi = get_group_id(0);
    Turns first = 0, step = 0;
    UNROLL for (uint c = 0; c < DDC_LISTED_CPIS; c++) { // indexed at run time, each work-item would copy the list
        first = c == cpi ? phases.first[c] : first;
        step = c == cpi ? phases.step[c] : step;
    }
    for (uint row = get_local_id(0); row < channels * pulses; row += GROUP)
        starts[(first_cpi + cpi) * channels * pulses + row] =
            first + row % pulses * step + channel_phases[row / pulses];
}

typedef struct {
    bool is_real, in_fours;
    uint bits;
} Stored;

// Where a work-item is, as it goes through its group's slots ITEMS at a time.
typedef struct {
    uint row, slot;
    uint span, row_step, slot_step;
} Cursor;

INLINE Cursor first_slot(DdcShape shape) {
    uint span = shape.outputs + shape.depth;
    ulong index = (ulong)get_group_id(0) * TILE + get_local_id(0), row = index / span;
    return (Cursor){row, index - row * span, span, ITEMS / span, ITEMS % span};
}

INLINE Cursor advance(Cursor at) {
    bool wraps = at.slot + at.slot_step >= at.span;
    at.row += at.row_step + wraps;
    at.slot += at.slot_step - (wraps ? at.span : 0);
    return at;
}

INLINE float read_one(global const void *in, Stored stored, DdcShape shape, uint i) {
    if (stored.bits == 32)
        return ((global const float *)in)[i];
    uint code = stored.bits == 16 ? ((global const ushort *)in)[i] : ((global const uchar *)in)[i];
    return integer_value(code, shape.flipped_bits, shape.unused_bits);
}

INLINE float2 read_two(global const void *in, Stored stored, DdcShape shape, uint two) {
    if (stored.bits == 32)
        return ((global const float2 *)in)[two];
    uint2 codes = stored.bits == 16 ? convert_uint2(((global const ushort2 *)in)[two])
                                    : convert_uint2(((global const uchar2 *)in)[two]);
    return (float2)(integer_value(codes.x, shape.flipped_bits, shape.unused_bits),
                    integer_value(codes.y, shape.flipped_bits, shape.unused_bits));
}

INLINE float4 read_four(global const void *in, Stored stored, DdcShape shape, uint four) {
    if (stored.bits == 32)
        return ((global const float4 *)in)[four];
    uint4 codes = stored.bits == 16 ? convert_uint4(((global const ushort4 *)in)[four])
                                    : convert_uint4(((global const uchar4 *)in)[four]);
    uint flipped = shape.flipped_bits, unused = shape.unused_bits;
    return (float4)(integer_value(codes.x, flipped, unused), integer_value(codes.y, flipped, unused),
                    integer_value(codes.z, flipped, unused), integer_value(codes.w, flipped, unused));
}

// The tile holds a float for a real sample, and two for a complex one. Pointers, unlike unsigned indices, let the
// compiler turn constant steps into the offsets of its instructions.
INLINE local float *tile_at(local float *from, bool is_real, int samples) {
    return from + (is_real ? samples : 2 * samples);
}

INLINE void store_sample(cfloat x, bool inside, Stored stored, DdcShape shape, uint phase, local float *cell) {
    if (stored.is_real) {
        *cell = inside ? x.x : 0;
    } else {
        cfloat mixed = multiply((shape.swap_iq ? x.yx : x) * (cfloat)(1, shape.q_sign), phasor(phase));
        *(local cfloat *)cell = inside ? mixed : (cfloat)0;
    }
}

// Samples beyond a row's ends are read from elsewhere and dropped, so that no branch holds the loads back.
INLINE void load_slot(global const void *in, Stored stored, DdcShape shape, Cursor at, uint first_branch,
                      local float *cell) {
    uint first = at.slot * shape.decimation + first_branch - shape.lead, start = at.row * shape.samples + first;
    uint samples = at.row < shape.rows ? shape.samples : 0, parts = stored.is_real ? 1 : 2;
    uint phase = short_turns(shape.mix * (Turns)as_int(first)), step = short_turns(shape.mix);
    float4 four = 0;
    ALL_AT_ONCE for (uint p = 0; p < BRANCHES; p++, cell = tile_at(cell, stored.is_real, TILE + shape.depth)) {
        bool inside = first + (stored.in_fours ? p / 4 * 4 : p) < samples;
        cfloat x;
        if (stored.in_fours) {
            if (p * parts % 4 == 0)
                four = read_four(in, stored, shape, inside ? (start + p) / (4 / parts) : 0);
            x = four.xy;
            four = stored.is_real ? four.yzww : four.zwzw;
        } else {
            uint i = inside ? start + p : 0;
            x = stored.is_real ? (cfloat)(read_one(in, stored, shape, i), 0) : read_two(in, stored, shape, i);
        }
        store_sample(x, inside, stored, shape, phase + p * step, cell);
    }
}

INLINE void load_branches(global const void *in, Stored stored, DdcShape shape, Cursor at, uint first_branch,
                          local float *tile) {
    local float *own = tile_at(tile, stored.is_real, get_local_id(0));
    ALL_AT_ONCE for (int r = 0; r < DDC_RUN; r++, at = advance(at))
        load_slot(in, stored, shape, at, first_branch, tile_at(own, stored.is_real, r * ITEMS));
    ONE_BY_ONE for (uint done = 0; done + get_local_id(0) < shape.depth; done += ITEMS, at = advance(at))
        load_slot(in, stored, shape, at, first_branch, tile_at(own, stored.is_real, TILE + done));
}

// With constants, each kind of sample gets its own code, which has no branch among its loads.
INLINE void load_as_stored(global const void *in, bool is_real, bool in_fours, DdcShape shape, Cursor at,
                           uint first_branch, local float *tile) {
#if IS_GPU
    if (shape.stored_bits == 8)
        load_branches(in, (Stored){is_real, in_fours, 8}, shape, at, first_branch, tile);
    else if (shape.stored_bits == 16)
        load_branches(in, (Stored){is_real, in_fours, 16}, shape, at, first_branch, tile);
    else
        load_branches(in, (Stored){is_real, in_fours, 32}, shape, at, first_branch, tile);
#else
    load_branches(in, (Stored){is_real, in_fours, shape.stored_bits}, shape, at, first_branch, tile);
#endif
}

// One of a sample and a tap is real, and has its value in both parts.
INLINE cfloat sample_at(local const float *cells, bool is_real, int k) {
    return is_real ? (cfloat)(cells[k], cells[k]) : ((local const cfloat *)cells)[k];
}

INLINE cfloat tap_at(global const float *taps, bool is_real, int k) {
    return is_real ? ((global const cfloat *)taps)[k] : (cfloat)(taps[k], taps[k]);
}

// The samples that a tap meets are a ring of registers. Each tap retires one, and the next sample takes its place.
// Returns the next branch's taps.
INLINE global const float *filter_branch(local float *cells, global const float *taps, bool is_real, uint depth,
                                         cfloat sums[DDC_RUN]) {
    cfloat ring[DDC_RUN];
    UNROLL for (int r = 0; r < DDC_RUN; r++) ring[r] = sample_at(cells, is_real, r);
    ONE_BY_ONE for (uint done = 0; done < depth; done += DDC_RUN, taps += is_real ? 2 * DDC_RUN : DDC_RUN) {
        cells = tile_at(cells, is_real, DDC_RUN);
        UNROLL for (int k = 0; k < DDC_RUN; k++) {
            cfloat weight = tap_at(taps, is_real, k);
            UNROLL for (int r = 0; r < DDC_RUN; r++) sums[r] += weight * ring[(k + r) % DDC_RUN];
            ring[k] = sample_at(cells, is_real, k);
        }
    }
    return taps;
}

// Through local memory, so that neighbouring work-items write neighbouring outputs.
INLINE void store_outputs(const cfloat sums[DDC_RUN], DdcShape shape, global const Turns *starts, local cfloat *tile,
                          global cfloat *out) {
    local cfloat *run = tile + get_local_id(0) * DDC_RUN, *spread = tile + get_local_id(0);
    uint phases[DDC_RUN];
    Cursor at = first_slot(shape), ahead = at;
    UNROLL for (int r = 0; r < DDC_RUN; r++, ahead = advance(ahead)) {
        phases[r] = short_turns(ahead.slot * shape.shift - starts[min(ahead.row, shape.rows - 1)]);
        run[r] = sums[r];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ALL_AT_ONCE for (int r = 0; r < DDC_RUN; r++, at = advance(at)) if (at.row < shape.rows && at.slot < shape.outputs)
        out[at.row * shape.outputs + at.slot] = multiply(spread[r * ITEMS], phasor(phases[r]));
}

INLINE void convert(global const void *in, bool is_real, global cfloat *out, DdcShape shape, global const float *taps,
                    global const Turns *starts, local cfloat *tile) {
    Cursor at = first_slot(shape);
    cfloat sums[DDC_RUN] = {0};
    for (uint first = 0; first < shape.decimation; first += BRANCHES) {
        if (BRANCHES % 4 == 0 && shape.in_fours)
            load_as_stored(in, is_real, true, shape, at, first, (local float *)tile);
        else
            load_as_stored(in, is_real, false, shape, at, first, (local float *)tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        local float *cells = tile_at((local float *)tile, is_real, get_local_id(0) * DDC_RUN);
        ONE_BY_ONE for (uint p = 0; p < min((uint)BRANCHES, shape.decimation - first); p++) taps =
            filter_branch(tile_at(cells, is_real, p * (TILE + shape.depth)), taps, is_real, shape.depth, sums);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_outputs(sums, shape, starts, tile, out);
}

KERNEL_OF(ITEMS)
convert_pairs(global const cfloat *restrict in, global cfloat *restrict out, DdcShape shape,
              global const float *restrict taps, global const Turns *restrict starts, local cfloat *tile) {
    convert(in, false, out, shape, taps, starts, tile);
}

KERNEL_OF(ITEMS)
convert_real(global const float *restrict in, global cfloat *restrict out, DdcShape shape,
             global const float *restrict taps, global const Turns *restrict starts, local cfloat *tile) {
    convert(in, true, out, shape, taps, starts, tile);
}
