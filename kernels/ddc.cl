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
#if IS_GPU
#define ALL_AT_ONCE UNROLL
#else
#define ALL_AT_ONCE _Pragma("nounroll")
#endif

// A group for each CPI gives the oscillator's phase at the start of each of its rows.
KERNEL start_rows(global Turns *starts, DdcPhases phases, uint first_cpi, global const Turns *channel_phases,
                  uint channels, uint pulses) {
    uint cpi = get_group_id(0);
    Turns first = phases.first[cpi], step = phases.step[cpi];
    for (uint row = get_local_id(0); row < channels * pulses; row += GROUP)
        starts[(first_cpi + cpi) * channels * pulses + row] =
            first + row % pulses * step + channel_phases[row / pulses];
}

// It is constant wherever it is used, so that each kind of sample has its own code.
typedef struct {
    bool is_real;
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

INLINE float read_real(global const void *in, Stored stored, DdcShape shape, uint i) {
    if (stored.bits == 32)
        return ((global const float *)in)[i];
    uint code = stored.bits == 16 ? ((global const ushort *)in)[i] : ((global const uchar *)in)[i];
    return integer_value(code, shape.flipped_bits, shape.unused_bits);
}

INLINE cfloat read_pair(global const void *in, Stored stored, DdcShape shape, uint i) {
    cfloat pair;
    if (stored.bits == 32) {
        pair = ((global const cfloat *)in)[i];
    } else {
        uint2 codes = stored.bits == 16 ? convert_uint2(((global const ushort2 *)in)[i])
                                        : convert_uint2(((global const uchar2 *)in)[i]);
        pair = (cfloat)(integer_value(codes.x, shape.flipped_bits, shape.unused_bits),
                        integer_value(codes.y, shape.flipped_bits, shape.unused_bits));
    }
    return (shape.swap_iq ? pair.yx : pair) * (cfloat)(1, shape.q_sign);
}

// Samples beyond a row's ends are read from elsewhere and dropped, so that no branch holds the loads back.
INLINE void load_slot(global const void *in, Stored stored, DdcShape shape, Cursor at, uint first_branch,
                      local cfloat *tile, uint place) {
    uint first = at.slot * shape.decimation + first_branch - shape.lead;
    uint samples = at.row < shape.rows ? shape.samples : 0, phase = short_turns(shape.mix * (Turns)as_int(first));
    ALL_AT_ONCE for (uint p = 0; p < BRANCHES; p++) {
        bool inside = first + p < samples;
        uint i = inside ? at.row * shape.samples + first + p : 0, cell = p * (TILE + shape.depth) + place;
        if (stored.is_real) {
            float x = read_real(in, stored, shape, i);
            ((local float *)tile)[cell] = inside ? x : 0;
        } else {
            cfloat x = multiply(read_pair(in, stored, shape, i), phasor(phase + p * short_turns(shape.mix)));
            tile[cell] = inside ? x : (cfloat)0;
        }
    }
}

INLINE void load_branches(global const void *in, Stored stored, DdcShape shape, Cursor at, uint first_branch,
                          local cfloat *tile) {
    ALL_AT_ONCE for (uint r = 0; r < DDC_RUN; r++, at = advance(at))
        load_slot(in, stored, shape, at, first_branch, tile, r * ITEMS + get_local_id(0));
    for (uint beyond = get_local_id(0); beyond < shape.depth; beyond += ITEMS, at = advance(at))
        load_slot(in, stored, shape, at, first_branch, tile, TILE + beyond);
}

// One of a sample and a tap is real, and has its value in both parts.
INLINE cfloat sample_at(local const cfloat *tile, bool is_real, uint cell) {
    local const float *reals = (local const float *)tile;
    return is_real ? (cfloat)(reals[cell], reals[cell]) : tile[cell];
}

INLINE cfloat tap_at(global const cfloat *taps, bool is_real, uint k) {
    global const float *reals = (global const float *)taps;
    return is_real ? taps[k] : (cfloat)(reals[k], reals[k]);
}

// The samples that a tap meets are a ring of registers. Each tap retires one, and the next sample takes its place.
INLINE void filter_branch(local const cfloat *tile, uint cell, global const cfloat *taps, uint tap, bool is_real,
                          uint depth, cfloat sums[DDC_RUN]) {
    cfloat ring[DDC_RUN];
    UNROLL for (uint r = 0; r < DDC_RUN; r++) ring[r] = sample_at(tile, is_real, cell + r);
    for (uint done = 0; done < depth; done += DDC_RUN) {
        UNROLL for (uint k = 0; k < DDC_RUN; k++) {
            cfloat weight = tap_at(taps, is_real, tap + done + k);
            UNROLL for (uint r = 0; r < DDC_RUN; r++) sums[r] += weight * ring[(k + r) % DDC_RUN];
            ring[k] = sample_at(tile, is_real, cell + done + k + DDC_RUN);
        }
    }
}

// Through local memory, so that neighbouring work-items write neighbouring outputs.
INLINE void store_outputs(const cfloat sums[DDC_RUN], DdcShape shape, Cursor at, global const Turns *starts,
                          local cfloat *tile, global cfloat *out) {
    UNROLL for (uint r = 0; r < DDC_RUN; r++) tile[get_local_id(0) * DDC_RUN + r] = sums[r];
    barrier(CLK_LOCAL_MEM_FENCE);
    ALL_AT_ONCE for (uint r = 0; r < DDC_RUN; r++, at = advance(at)) {
        cfloat turn = phasor(short_turns(at.slot * shape.shift - starts[min(at.row, shape.rows - 1)]));
        if (at.row < shape.rows && at.slot < shape.outputs)
            out[at.row * shape.outputs + at.slot] = multiply(tile[r * ITEMS + get_local_id(0)], turn);
    }
}

INLINE void convert(global const void *in, bool is_real, global cfloat *out, DdcShape shape, global const cfloat *taps,
                    global const Turns *starts, local cfloat *tile) {
    Cursor at = first_slot(shape);
    cfloat sums[DDC_RUN] = {0};
    for (uint first = 0; first < shape.decimation; first += BRANCHES) {
        if (shape.stored_bits == 8)
            load_branches(in, (Stored){is_real, 8}, shape, at, first, tile);
        else if (shape.stored_bits == 16)
            load_branches(in, (Stored){is_real, 16}, shape, at, first, tile);
        else
            load_branches(in, (Stored){is_real, 32}, shape, at, first, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint p = 0; p < min((uint)BRANCHES, shape.decimation - first); p++)
            filter_branch(tile, p * (TILE + shape.depth) + get_local_id(0) * DDC_RUN, taps, (first + p) * shape.depth,
                          is_real, shape.depth, sums);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_outputs(sums, shape, at, starts, tile, out);
}

KERNEL_OF(ITEMS)
convert_pairs(global const cfloat *restrict in, global cfloat *restrict out, DdcShape shape,
              global const cfloat *restrict taps, global const Turns *restrict starts, local cfloat *tile) {
    convert(in, false, out, shape, taps, starts, tile);
}

KERNEL_OF(ITEMS)
convert_real(global const float *restrict in, global cfloat *restrict out, DdcShape shape,
             global const cfloat *restrict taps, global const Turns *restrict starts, local cfloat *tile) {
    convert(in, true, out, shape, taps, starts, tile);
}
