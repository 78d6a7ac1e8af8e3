// Decides which detections are targets. stages/plots/resolve.c has the reasons.
//
// A work-group takes a tile of detections. It looks for their valleys, with a work-item for each direction, and lists
// those that may be targets. Then each work-item takes a detection near the tile, and adds its sidelobes to those of
// the list that share its row or column. Sums are in fixed point, so that their order does not matter.
#pragma once
#include "kernels/plots_beams.cl"
#include "kernels/plots_floor.cl"

#define LINES 256
#define ONE_SQUARED 0x1p22f

// The cells or detections that are loaded before any is looked at, so as to wait for memory only once.
#define AT_ONCE 4

// Points are (column, row).
INLINE int2 point_of(MapShape shape, Cell cell) {
    return (int2)(cell.range_bin, cell.doppler_bin - shape.first_bin);
}

INLINE int2 heading(int direction) {
    int way = direction + (direction >= 4);
    return (int2)(way / 3 - 1, way % 3 - 1);
}

INLINE bool step_towards(MapShape shape, int2 towards, int2 *point) {
    int rows = shape.rows;
    *point += towards;
    if (shape.rows_wrap)
        (*point).y += (*point).y < 0 ? rows : (*point).y >= rows ? -rows : 0;
    return (uint)(*point).x < shape.columns && (uint)(*point).y < shape.rows;
}

INLINE float valley_clearance(global const float *map, MapShape shape, ResolveRule rule, Detection peak,
                              int direction) {
    int2 towards = heading(direction), own = point_of(shape, peak.cell), point = own;
    int gap = min(towards.x ? rule.gap[ALONG_RANGE] : INT_MAX, towards.y ? rule.gap[ALONG_ROWS] : INT_MAX);
    float amplitude = sqrt(peak.power), clearance = 0;
    float valley = fmin(VALLEY_SHARE * amplitude, amplitude - VALLEY_DEPTH * sqrt(peak.threshold));
    for (int steps = 1; steps <= gap + LONGEST_WAY; steps += AT_ONCE) {
        float powers[AT_ONCE];
        bool earlier[AT_ONCE];
        UNROLL for (int k = 0; k < AT_ONCE; k++) {
            bool inside = step_towards(shape, towards, &point) && steps + k <= gap + LONGEST_WAY;
            powers[k] = inside ? map[point.y * shape.columns + point.x] : -1;
            earlier[k] = point.x < own.x || (point.x == own.x && point.y < own.y);
        }
        UNROLL for (int k = 0; k < AT_ONCE; k++) {
            if (powers[k] < 0)
                return INFINITY;
            if (powers[k] > peak.power || (powers[k] == peak.power && earlier[k]))
                return 0;
            clearance = fmax(clearance, 1 - sqrt(powers[k]) / valley);
            if (clearance > 0 && steps + k > gap)
                return clearance;
        }
    }
    return INFINITY;
}

// The detection at the top of the slope that detection i lies on, or `otherwise` if that is not detected.
INLINE uint summit_of(const Detections *all, global const float *power, uint i, uint otherwise) {
    MapShape shape = all->shape;
    uint map = map_of(shape, all->rows[i].cell);
    int2 summit = point_of(shape, all->rows[i].cell), from = -1;
    float highest = all->rows[i].power;
    while (any(from != summit)) {
        from = summit;
        UNROLL for (int direction = 0; direction < 8; direction++) {
            int2 next = from;
            float level =
                step_towards(shape, heading(direction), &next) ? power[offset_at(shape, map, next.y, next.x)] : 0;
            summit = level > highest ? next : summit;
            highest = fmax(highest, level);
        }
    }
    uint wanted = position_at(shape, map, summit.y, summit.x), found = count_before(all, wanted);
    return found < all->count && position(all, found) == wanted ? found : otherwise;
}

typedef struct {
    uint first, last;
} Tile;

// A detection that may be a target, and the sidelobes at it as shares of its amplitude.
typedef struct {
    int2 point;
    uint map, index;
    float power;
    uint leads;
    uint largest, squares; // the bits of a float, and the sum over all in units of 1 / ONE_SQUARED
    uint masked;           // the bits of the largest from peaks that are found by their flanks
    ushort next[MAP_AXES]; // on its lines
} Candidate;

// Each is on two lists: by its row and by its column, modulo LINES. Lists count items from 1, and end with 0.
typedef struct {
    Candidate items[LONGEST_RESOLVE_TILE];
    uint count;
    uint on_line[MAP_AXES][LINES];
} Candidates;

typedef struct {
    global const float *power, *bounds[MAP_AXES];
    MapShape shape;
    ResolveRule rule;
} Maps;

INLINE int wrap_along(EnvelopeShape line, int at) {
    return at + (at < 0 ? line.period : at >= line.period ? -line.period : 0);
}

INLINE int2 moved(const Maps *maps, int2 point, int axis, int steps) {
    int at = wrap_along(maps->rule.along[axis], (axis == ALONG_RANGE ? point.x : point.y) + steps);
    return axis == ALONG_RANGE ? (int2)(at, point.y) : (int2)(point.x, at);
}

INLINE float power_along(const Maps *maps, uint map, int2 point, int axis, int steps) {
    point = moved(maps, point, axis, steps);
    bool inside = (uint)(axis == ALONG_RANGE ? point.x : point.y) < (uint)maps->rule.along[axis].length;
    return inside ? maps->power[offset_at(maps->shape, map, point.y, point.x)] : 0;
}

// The way up from a cell of a line, which is 0 at a peak. `power` is the cell's, and becomes that of the next.
INLINE int uphill(const Maps *maps, uint map, int2 point, int axis, float *power) {
    float before = power_along(maps, map, point, axis, -1), after = power_along(maps, map, point, axis, 1);
    int way = before >= *power ? -1 : after > *power;
    *power = way < 0 ? before : way > 0 ? after : *power;
    return way;
}

INLINE int fold_lag(int lag, int period) {
    return lag + (2 * lag > period ? -period : 2 * lag <= -period ? period : 0);
}

// As a share of the candidate's amplitude, or 0 if it counts for nothing.
INLINE float sidelobe_from(const Maps *maps, local Candidate *candidate, int axis, int lag, int2 source, float power) {
    EnvelopeShape line = maps->rule.along[axis];
    if ((int)abs(lag) > line.reach)
        return 0;
    int at = axis == ALONG_RANGE ? source.x : source.y;
    int table = at < line.first_varied ? 0 : 1 + (at - line.first_varied) / line.share;
    float share = sqrt(power / candidate->power) * maps->bounds[axis][table * (2 * line.reach + 1) + line.reach + lag];
    return share >= LEAST_SIDELOBE ? fmin(share, 1.0f) : 0;
}

// Climbs a column from a cell on a flank, and takes the peak there into account. `power` is that one step up.
INLINE void add_masked(const Maps *maps, local Candidate *candidate, int2 point, int way, float power) {
    for (int steps = 0; way && steps < LONGEST_FLANK; steps++) {
        point = moved(maps, point, ALONG_ROWS, way);
        way = uphill(maps, candidate->map, point, ALONG_ROWS, &power);
    }
    int lag = fold_lag(candidate->point.y - point.y, maps->rule.along[ALONG_ROWS].period);
    if (!way)
        atomic_max(&candidate->masked, as_uint(sidelobe_from(maps, candidate, ALONG_ROWS, lag, point, power)));
}

// Takes the cell `lag` before the candidate into account, if it is a stronger peak of their line, or on the flank of
// one.
INLINE void add_sidelobe(const Maps *maps, local Candidate *candidate, int axis, int lag, int2 source, float power) {
    EnvelopeShape line = maps->rule.along[axis];
    if (!(power > candidate->power) || (int)abs(lag) > line.reach || (candidate->leads && line.assumed))
        return;
    float share = sidelobe_from(maps, candidate, axis, lag, source, power);
    if (share == 0 && axis == ALONG_RANGE)
        return;
    int way = uphill(maps, candidate->map, source, axis, &power);
    if (!way) {
        atomic_max(&candidate->largest, as_uint(share));
        atomic_add(&candidate->squares, convert_uint_rte(share * share * ONE_SQUARED));
    } else if (axis == ALONG_ROWS) {
        add_masked(maps, candidate, source, way, power);
    }
}

// The first candidate that may share a line with a detection. Those in its column are less than a column's length from
// it in the table.
INLINE uint first_on_line(const Detections *all, uint i, int axis, Tile tile, local const Candidates *candidates) {
    int2 point = point_of(all->shape, all->rows[i].cell);
    bool is_close = i + all->shape.rows > tile.first && i < tile.last + all->shape.rows;
    return axis == ALONG_RANGE ? candidates->on_line[axis][(uint)point.y % LINES]
           : is_close          ? candidates->on_line[axis][(uint)point.x % LINES]
                               : 0;
}

INLINE void add_detection(const Maps *maps, Detection source, int axis, uint listed, local Candidates *candidates) {
    int2 point = point_of(maps->shape, source.cell);
    int period = maps->rule.along[axis].period;
    for (; listed; listed = candidates->items[listed - 1].next[axis]) {
        local Candidate *candidate = &candidates->items[listed - 1];
        int2 lag = candidate->point - point;
        bool in_line = axis == ALONG_RANGE ? lag.y == 0 && 2 * lag.x != -period : lag.x == 0;
        if (in_line && source.power > candidate->power && candidate->map == map_of(maps->shape, source.cell))
            add_sidelobe(maps, candidate, axis, axis == ALONG_RANGE ? lag.x : fold_lag(lag.y, period), point,
                         source.power);
    }
}

// Takes every `step`th detection from the `i`th on, for as long as their positions are from `low` to before `high`.
// Going a little too far does no harm.
INLINE void add_walk(const Maps *maps, const Detections *all, Tile tile, uint i, int step, uint low, uint high,
                     local Candidates *candidates) {
    for (; i < all->count && position(all, i) >= low && position(all, i) < high; i += AT_ONCE * step) {
        uint in_line = 0;
        UNROLL for (int k = 0; k < AT_ONCE; k++) {
            uint j = min(i + k * step, all->count - 1);
            uint listed = first_on_line(all, j, ALONG_RANGE, tile, candidates) |
                          first_on_line(all, j, ALONG_ROWS, tile, candidates);
            in_line |= (uint)((j == i + k * step) & (listed != 0)) << k;
        }
        for (; in_line; in_line &= in_line - 1) {
            uint j = i + popcount(~in_line & (in_line - 1)) * step;
            UNROLL for (int axis = 0; axis < MAP_AXES; axis++) {
                add_detection(maps, all->rows[j], axis, first_on_line(all, j, axis, tile, candidates), candidates);
            }
        }
    }
}

// Detections are sorted by column, so those within reach are a run of the table around the tile. Half of the walks go
// up from the tile's start, and half go down. Each work-item has one, but a group's only item has two.
INLINE void add_detections(const Maps *maps, const Detections *all, Tile tile, local Candidates *candidates) {
    enum { EACH_WAY = (GROUP + 1) / 2 };
    uint rows = maps->shape.rows, reach = maps->rule.along[ALONG_RANGE].reach;
    uint low = sub_sat(position(all, tile.first) / rows, reach) * rows;
    uint high = (position(all, tile.last) / rows + reach + 1) * rows;
    UNROLL for (int turn = 0; turn < 2 * EACH_WAY / GROUP; turn++) {
        int from_first = (int)get_local_id(0) + turn - EACH_WAY;
        add_walk(maps, all, tile, tile.first + from_first, from_first < 0 ? -EACH_WAY : EACH_WAY, low, high,
                 candidates);
    }
}

// The cells of a candidate's line that the detector ignores, or that lie across the row's ends.
INLINE void add_unwatched(const Maps *maps, local Candidate *candidate, int axis) {
    ResolveRule rule = maps->rule;
    EnvelopeShape line = rule.along[axis];
    int2 point = candidate->point;
    int own = axis == ALONG_RANGE ? point.x : point.y;
    if (!rule.has_unwatched[axis])
        return;
    for (int lag = -line.reach + (2 * line.reach == line.period) + get_local_id(0); lag <= line.reach; lag += GROUP) {
        int at = wrap_along(line, own - lag);
        bool unwatched = axis == ALONG_RANGE
                             ? at + lag != own || (at >= rule.ignored_first_column && at < rule.ignored_end_column)
                             : (int)abs(at + maps->shape.first_bin) <= rule.ignored_doppler_bins;
        int2 source = axis == ALONG_RANGE ? (int2)(at, point.y) : (int2)(point.x, at);
        if (unwatched)
            add_sidelobe(maps, candidate, axis, lag, source, power_along(maps, candidate->map, point, axis, -lag));
    }
}

INLINE bool is_rounding(ResolveRule rule, global const Zone *zones, uint count, float row_gain, float power) {
    float least = 0;
    UNROLL for (uint z = 0; z < MAX_ZONES; z++) {
        Zone zone = zones[min(z, count - 1)];
        least = fmax(least, fmax(ROUNDING_SHARE * zone.strongest, rule.least_noise_share * zone.noise * row_gain));
    }
    return power < least;
}

INLINE float sidelobe_clearance(Candidate candidate, float threshold) {
    float largest = as_float(candidate.largest);
    float others = (candidate.squares - convert_uint_rte(largest * largest * ONE_SQUARED)) / ONE_SQUARED;
    float sidelobes = fmax(largest + sqrt(others), as_float(candidate.masked));
    return fmax(1 - sidelobes - NOISE_MARGIN * sqrt(threshold / candidate.power), 0.0f);
}

INLINE void enlist(local Candidates *candidates, Candidate candidate) {
    uint c = atomic_inc(&candidates->count);
    candidate.next[ALONG_RANGE] = atomic_xchg(&candidates->on_line[ALONG_RANGE][candidate.point.y % LINES], c + 1);
    candidate.next[ALONG_ROWS] = atomic_xchg(&candidates->on_line[ALONG_ROWS][candidate.point.x % LINES], c + 1);
    candidates->items[c] = candidate;
}

// Gives each detection its clearance, and marks the groups that hold a target besides their peak.
KERNEL plots_resolve(global const TableHeader *table, MapShape shape, uint doppler_reach, global const float *power,
                     ResolveRule rule, global const float *range_bounds, global const float *row_bounds,
                     global const float *leakage, global const float *row_gains, global const Zone *zones,
                     uint map_zones, global uint *links, global Group *groups) {
    local float valleys[LONGEST_RESOLVE_TILE][8];
    local Candidates candidates;
    Maps maps = {power, {range_bounds, row_bounds}, shape, rule};
    Detections all = detections_in(table, shape, doppler_reach);
    uint item = get_local_id(0), tiles_at_once = get_num_groups(0);
    uint step = clamp(divide_up(all.count, tiles_at_once), (uint)SHORTEST_RESOLVE_TILE, (uint)LONGEST_RESOLVE_TILE);
    for (uint first = get_group_id(0) * step; first < all.count; first += tiles_at_once * step) {
        uint size = min(step, all.count - first);
        for (uint way = item; way < 8 * size; way += GROUP) {
            Detection peak = all.rows[first + way / 8];
            valleys[way / 8][way % 8] =
                valley_clearance(power + offset_at(shape, map_of(shape, peak.cell), 0, 0), shape, rule, peak, way % 8);
        }
        for (uint line = item; line < LINES; line += GROUP)
            candidates.on_line[ALONG_RANGE][line] = candidates.on_line[ALONG_ROWS][line] = 0;
        if (item == 0)
            candidates.count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint t = item; t < size; t += GROUP) {
            Detection peak = all.rows[first + t];
            Candidate candidate = {point_of(shape, peak.cell), map_of(shape, peak.cell), first + t, peak.power};
            bool rounding = is_rounding(rule, zones + candidate.map * map_zones, map_zones,
                                        row_gains[candidate.point.y], peak.power);
            candidate.leads =
                (parent_of(links, first + t) == first + t) & (run_of(&all, first + t).leader == first + t);
            float clearance = INFINITY;
            for (int direction = 0; direction < 8 && !candidate.leads; direction++)
                clearance = fmin(clearance, valleys[t][direction]);
            valleys[t][0] = clearance;
            if (clearance > 0 && !rounding)
                enlist(&candidates, candidate);
            else
                groups[first + t].clearance = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        uint count = candidates.count;
        if (count)
            add_detections(&maps, &all, (Tile){first, first + size - 1}, &candidates);
        for (uint c = 0; c < count; c++) {
            add_unwatched(&maps, &candidates.items[c], ALONG_RANGE);
            add_unwatched(&maps, &candidates.items[c], ALONG_ROWS);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint c = item; c < count; c += GROUP) {
            uint i = candidates.items[c].index;
            float clearance =
                fmin(valleys[i - first][0], sidelobe_clearance(candidates.items[c], all.rows[i].threshold));
            clearance = fmin(clearance, beam_clearance(&all, power, leakage, i));
            groups[i].clearance = clearance;
            if (clearance > 0 && !candidates.items[c].leads)
                atomic_or(&groups[find_root(links, run_of(&all, i).leader)].is_split, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
