#include "pipeline/engine/schedule.h"

#include "pipeline/base/size.h"

#include <stdio.h>

// Enough work to hide the cost of launches, yet small enough that reading, upload and compute overlap early.
#define BATCH_CELLS ((size_t)1 << 22)
#define GPU_BATCH_CELLS ((size_t)1 << 25) // beside which the 0.1 ms that a driver takes over each batch is small
// Left to the driver, the display and other programs.
#define SPARE_DEVICE_MEMORY 0.2

static Side side_of(const Stage *stage, const Request *request) {
    if (stage->type->ordered || !stage->on[SIDE_DEVICE])
        return SIDE_HOST;
    return stage->side == NO_CHOICE || request->one_side ? request->side : (Side)stage->side;
}

bool request_needs_device(const Plan *plan, const Request *request) {
    for (size_t s = request->first; s < request->end; s++)
        if (side_of(&plan->stages[s], request) == SIDE_DEVICE)
            return true;
    return false;
}

const Stage *step_last_stage(const Step *step) {
    return &step->stages[step->stage_count - 1];
}

Lane step_lane(const Step *step) {
    if (!step->value)
        return step->side == SIDE_HOST ? LANE_HOST : LANE_DEVICE;
    return step->kind == STEP_UPLOAD ? LANE_UPLOAD : LANE_DOWNLOAD;
}

Status step_name(const Step *step, Pool *pool, const char **name, Error *error) {
    if (step->value)
        return value_name(step->value, pool, name, error);
    *name = step->stages[0].name;
    for (size_t s = 1; s < step->stage_count; s++)
        TRY(pool_printf(pool, name, error, "%s + %s", *name, step->stages[s].name));
    return OK;
}

// How many stages from `first` on the rule covers, or 0 if they are not its kind.
static size_t rule_length(const FusionRule *rule, const Plan *plan, size_t first, const Request *request) {
    size_t count = 0;
    for (; count < MAX_FUSED && rule->types[count]; count++) {
        const Stage *stage = &plan->stages[first + count];
        if (first + count == request->end || stage->type != rule->types[count] || stage->function.name ||
            side_of(stage, request) != (rule->on_host ? SIDE_HOST : SIDE_DEVICE))
            return 0;
    }
    return count;
}

static Status rule_allowed(const FusionRule *rule, const Plan *plan, size_t first, size_t count, const Request *request,
                           Error *why_not) {
    const Stage *stages = &plan->stages[first];
    if (request->no_fuse)
        return FAIL(why_not, "fusion is turned off");
    TRY(rule->fits(stages, count, request->limits, why_not));
    for (size_t s = 0; s + 1 < count; s++) {
        if (stages[s].type == rule->keeps)
            continue;
        if (plan_reads(plan, first + count, request->end) & stage_outputs(&stages[s]))
            return FAIL(why_not, "a later stage reads \"%s\", which splits a fused group", stages[s].name);
        if (request->wanted & stage_outputs(&stages[s]))
            return FAIL(why_not, "the tap on \"%s\" splits a fused group", stages[s].name);
    }
    return OK;
}

static const Value *kept_cube(const FusionRule *rule, const Plan *plan, size_t first, size_t count,
                              const Request *request) {
    ValueSet needed = request->wanted | plan_reads(plan, first + count, request->end);
    for (const Stage *stage = plan->stages + first; stage < plan->stages + first + count; stage++)
        if (stage->type == rule->keeps && needed & value_bit(stage->out[0]))
            return stage->out[0];
    return NULL;
}

static Step choose_step(const Plan *plan, size_t first, const Request *request) {
    const Stage *stage = &plan->stages[first];
    Side side = side_of(stage, request);
    Step step = {STEP_RUN, .stages = stage, .stage_count = 1, .side = side, .implementation = stage->on[side]};
    for (const FusionRule *rule = plan->registry->rules; rule->implementation; rule++) {
        size_t count = rule_length(rule, plan, first, request);
        Error why_not;
        if (count == 0)
            continue;
        if (rule_allowed(rule, plan, first, count, request, &why_not) == OK) {
            step.stage_count = count;
            step.implementation = rule->implementation;
            step.kept = kept_cube(rule, plan, first, count, request);
            break;
        }
        snprintf(step.note, sizeof step.note, "%.199s", why_not.message);
    }
    return step;
}

// What the steps so far have left on each side.
typedef struct {
    ValueSet present[SIDES];
} Residency;

static void bring(Schedule *schedule, Residency *where, const Value *value, Side side) {
    ValueSet bit = value_bit(value);
    if (!((where->present[SIDE_HOST] | where->present[SIDE_DEVICE]) & bit)) {
        schedule->inputs |= bit;
        where->present[SIDE_HOST] |= bit;
    }
    if (where->present[side] & bit)
        return;
    schedule->steps[schedule->step_count++] = (Step){side == SIDE_DEVICE ? STEP_UPLOAD : STEP_DOWNLOAD, .value = value};
    schedule->transferred |= bit;
    where->present[side] |= bit;
}

// The outputs that a step makes: the main one, the parts too if any is wanted or read, and any that it keeps.
static ValueSet step_writes(const Schedule *schedule, const Step *step) {
    const Stage *last = step_last_stage(step);
    ValueSet main = value_bit(last->out[0]), all = stage_outputs(last);
    return ((schedule->outputs | schedule->read) & all & ~main ? all : main) | (step->kept ? value_bit(step->kept) : 0);
}

static ValueSet step_reads(const Step *step) {
    ValueSet reads = 0;
    for (size_t i = 0; step->kind == STEP_RUN && i < MAX_INPUTS && step->stages->in[i]; i++)
        reads |= value_bit(step->stages->in[i]);
    return reads;
}

static void bring_all(Schedule *schedule, Residency *where, ValueSet values, Side side) {
    for (size_t v = 0; v < schedule->plan->value_count; v++)
        if (values >> v & 1)
            bring(schedule, where, &schedule->plan->values[v], side);
}

// Outputs are downloaded last, since a queue pauses each time that it changes between kernels and transfers.
static void order_steps(Schedule *schedule, const Request *request) {
    Residency where = {0};
    for (size_t s = request->first; s < request->end;) {
        Step step = choose_step(schedule->plan, s, request);
        bring_all(schedule, &where, step_reads(&step), step.side);
        schedule->steps[schedule->step_count++] = step;
        where.present[step.side] |= step_writes(schedule, &step);
        s += step.stage_count;
    }
    bring_all(schedule, &where, schedule->outputs, SIDE_HOST);
}

// The part of a request that runs on batches, which must hand back what the ordered stages read, and what shows them an
// overflow.
static Request without_ordered(const Plan *plan, const Request *request) {
    Request part = *request;
    part.end = min_size(request->end, max_size(plan_first_ordered(plan), request->first));
    const Value *overflowing = plan_overflowing(plan);
    part.wanted |= plan_reads(plan, part.end, request->end);
    if (part.end < request->end && overflowing && plan_stages_before(plan, overflowing) > part.first)
        part.wanted |= value_bit(overflowing);
    for (size_t s = part.end; s < request->end; s++)
        part.wanted &= ~stage_outputs(&plan->stages[s]);
    return part;
}

static void give_block(Schedule *schedule, const Value *value, Side side, ValueSet alive) {
    ValueSet outward = schedule->transferred | schedule->inputs | schedule->outputs;
    bool is_outward = outward & value_bit(value), taken[SIDES * MAX_VALUES] = {0};
    for (size_t v = 0; v < MAX_VALUES; v++)
        if (alive >> v & 1 && schedule->block_of[side][v] != NO_BLOCK)
            taken[schedule->block_of[side][v]] = true;
    size_t b = 0;
    while (b < schedule->block_count &&
           (is_outward || taken[b] || schedule->blocks[b].is_outward || schedule->blocks[b].side != side))
        b++;
    schedule->block_count = max_size(schedule->block_count, b + 1);
    schedule->blocks[b] = (Block){side, max_size(schedule->blocks[b].bytes, value_bytes(value, 1)), is_outward};
    schedule->block_of[side][value->index] = (int)b;
}

static void give_blocks(Schedule *schedule, ValueSet values, Side side, ValueSet alive) {
    for (size_t v = 0; v < schedule->plan->value_count; v++)
        if (values >> v & 1)
            give_block(schedule, &schedule->plan->values[v], side, alive | values);
}

// A block is free again after its value's last reader.
static void place_values(Schedule *schedule) {
    for (size_t v = 0; v < MAX_VALUES; v++)
        schedule->block_of[SIDE_HOST][v] = schedule->block_of[SIDE_DEVICE][v] = NO_BLOCK;
    give_blocks(schedule, schedule->inputs, SIDE_HOST, 0);
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Step *step = &schedule->steps[s];
        ValueSet alive = 0;
        for (size_t later = s; later < schedule->step_count; later++)
            alive |= step_reads(&schedule->steps[later]);
        if (step->kind == STEP_RUN)
            give_blocks(schedule, step_writes(schedule, step), step->side, alive);
        else
            give_blocks(schedule, value_bit(step->value), step->kind == STEP_UPLOAD ? SIDE_DEVICE : SIDE_HOST, alive);
    }
}

typedef struct {
    size_t cpi_bytes[SIDES];
    size_t coefficient_bytes; // on the device, whatever the batch
    size_t largest_bytes;     // of the pieces that one CPI has on the device
} Footprint;

static void add_piece(Footprint *footprint, Side side, size_t bytes, size_t copies) {
    footprint->cpi_bytes[side] += bytes * copies;
    if (side == SIDE_DEVICE)
        footprint->largest_bytes = max_size(footprint->largest_bytes, bytes);
}

static void add_footprint(Footprint *footprint, const Schedule *schedule, const DeviceLimits *limits) {
    for (const Block *block = schedule->blocks; block < schedule->blocks + schedule->block_count; block++)
        add_piece(footprint, block->side, block->bytes, block_per_slot(block) ? schedule->slots : 1);
    for (const Step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (step->kind == STEP_RUN && step->implementation->scratch_bytes)
            add_piece(footprint, SIDE_DEVICE, step->implementation->scratch_bytes(step->stages), schedule->slots);
        if (step->kind == STEP_RUN && step->implementation->coefficient_bytes)
            footprint->coefficient_bytes +=
                schedule->slots * step->implementation->coefficient_bytes(step->stages, limits);
    }
}

static Footprint footprint_of(const Schedule *schedule, const DeviceLimits *limits) {
    Footprint footprint = {0};
    add_footprint(&footprint, schedule, limits);
    return footprint;
}

// The side whose memory limits a batch.
static Side tight_side(const Footprint *footprint) {
    return footprint->largest_bytes ? SIDE_DEVICE : SIDE_HOST;
}

static size_t cpis_within(const Footprint *footprint, size_t bytes) {
    size_t left = bytes - min_size(bytes, footprint->coefficient_bytes);
    return left / max_size(footprint->cpi_bytes[tight_side(footprint)], 1);
}

static size_t cpis_that_fit(Footprint footprint, const Request *request) {
    size_t shares = max_size(request->modes, 1);
    size_t cpis = cpis_within(&footprint, request->memory_cap ? request->memory_cap / shares : SIZE_MAX);
    if (tight_side(&footprint) == SIDE_HOST)
        return cpis;
    size_t usable = (size_t)((double)request->limits->memory_bytes * (1 - SPARE_DEVICE_MEMORY));
    cpis = min_size(cpis, cpis_within(&footprint, usable / shares));
    return min_size(cpis, request->limits->buffer_bytes / footprint.largest_bytes);
}

static Status refuse_cpi(Footprint footprint, Request request, Error *error) {
    Side side = tight_side(&footprint);
    size_t cap = request.memory_cap, needed = footprint.cpi_bytes[side] + footprint.coefficient_bytes;
    request.memory_cap = 0;
    // Rounded up, so that it will do as a cap.
    error_set(error, "one CPI%s needs %zu MiB of %s memory, but ", request.modes > 1 ? " of each mode" : "",
              divide_up(needed * max_size(request.modes, 1), MIB), side == SIDE_DEVICE ? "device" : "host");
    if (cpis_that_fit(footprint, &request))
        error_append(error, "the cap is %s; raise it, or use a smaller input.pulses_per_cpi or fewer taps",
                     size_text(cap).text);
    else
        error_append(error,
                     "the device has %zu MiB, in buffers of at most %zu MiB; use a smaller input.pulses_per_cpi, "
                     "fewer taps, or the cpu back end",
                     request.limits->memory_bytes / MIB, request.limits->buffer_bytes / MIB);
    return FAILED;
}

static size_t unbounded_batch(const Plan *plan, const Request *request) {
    size_t cells = plan_largest_cube(plan);
    // Ordered stages take a CPI at a time, so a batch gains nothing.
    if (plan->values->table && plan_first_ordered(plan) == 0)
        return min_size(max_size(request->batch_cpis, 1), request->cpis);
    size_t ample = request->limits && request->limits->is_gpu ? GPU_BATCH_CELLS : BATCH_CELLS;
    size_t cpis = request->batch_cpis ? request->batch_cpis : max_size(ample / max_size(request->modes, 1) / cells, 1);
    return min_size(min_size(cpis, request->cpis), MAX_BATCH_CELLS / cells);
}

static Status size_batches(Schedule *schedule, const Request *request, Error *error) {
    size_t cpis = unbounded_batch(schedule->plan, request);

    // Batches overlap if there are several and memory allows. Two let reading run beside a device, and a GPU gains from
    // more while they fit whole.
    schedule->slots = !schedule->transferred || request->no_overlap ? 1 : request->limits->is_gpu ? MAX_SLOTS : 2;
    for (; schedule->slots > 1; schedule->slots--) {
        size_t fitting = min_size(cpis, cpis_that_fit(footprint_of(schedule, request->limits), request));
        if (fitting >= (schedule->slots > 2 ? cpis : 1) && fitting * (schedule->slots - 1) < request->cpis)
            break;
    }
    Footprint footprint = footprint_of(schedule, request->limits);
    schedule->batch_cpis = min_size(cpis, cpis_that_fit(footprint, request));
    for (Side side = 0; side < SIDES; side++)
        schedule->bytes[side] = footprint.cpi_bytes[side] * schedule->batch_cpis;
    schedule->bytes[SIDE_DEVICE] += footprint.coefficient_bytes;
    return schedule->batch_cpis ? OK : refuse_cpi(footprint, *request, error);
}

static Status lay_out(const Plan *plan, const Request *request, Pool *pool, Schedule **schedule, Error *error) {
    Request part = without_ordered(plan, request);
    TRY(NEW(*schedule, 1, pool, error));
    (*schedule)->outputs = part.wanted;
    (*schedule)->ordered_count = request->end - part.end;
    (*schedule)->plan = plan;
    (*schedule)->wanted = request->wanted;
    (*schedule)->read = plan_reads(plan, request->first, request->end);
    (*schedule)->slots = 1;
    order_steps(*schedule, &part);
    place_values(*schedule);
    for (size_t s = part.end; s < request->end; s++)
        (*schedule)->steps[(*schedule)->step_count++] = (Step){STEP_ORDERED, NULL, &plan->stages[s], 1, SIDE_HOST};
    return OK;
}

Status schedule_create(const Plan *plan, const Request *request, Pool *pool, Schedule **schedule, Error *error) {
    TRY(lay_out(plan, request, pool, schedule, error));
    return size_batches(*schedule, request, error);
}

Status schedule_batch_together(const Plan *plan, const Request *requests, size_t count, size_t *cpis, Error *error) {
    SCOPED Pool scratch = {0};
    Footprint footprint = {0};
    for (const Request *request = requests; request < requests + count; request++) {
        Schedule *schedule;
        TRY(lay_out(plan, request, &scratch, &schedule, error));
        add_footprint(&footprint, schedule, request->limits);
    }
    *cpis = min_size(unbounded_batch(plan, requests), cpis_that_fit(footprint, requests));
    return *cpis ? OK : refuse_cpi(footprint, *requests, error);
}
