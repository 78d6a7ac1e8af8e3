#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "pipeline/model/noise.h"
#include "pipeline/model/ordered.h"

static const Option options[] = {CHAIN_OPTIONS, BACKEND_OPTIONS, SCHEDULE_OPTIONS, MEMORY_OPTION, {0}};

static void print_value(const Value *value) {
    const Cube *cube = &value->cube;
    if (value->table) {
        if (value->capacity)
            printf("up to %zu ", value->capacity);
        fputs(value->table->name, stdout);
    } else {
        printf("%zu channel x %zu %s x %zu %s, %s, %s", cube->channels, cube->rows.length, axis_name(&cube->rows),
               cube->columns.length, axis_name(&cube->columns), element_name(cube->element),
               size_text(cube_bytes(cube)).text);
    }
    putchar('\n');
}

static void print_axis(const Axis *axis) {
    printf("  %-20s %.8g to %.8g %s, in steps of %.6g\n", axis_name(axis), axis->origin,
           axis_position(axis, (double)(axis->length - 1)), axis->unit, axis->step);
}

static void print_correlation(const char *axis, Matrix correlation) {
    if (correlation.columns > 1)
        printf("  %-20s correlated, %.2f between neighbours, over %zu lags\n", axis, cabs(correlation.items[1]),
               correlation.columns - 1);
    else
        printf("  %-20s white\n", axis);
}

static void print_pairs(Matrix correlation) {
    double most = 0;
    for (size_t i = 0; i < correlation.rows * correlation.columns; i++)
        most = i % (correlation.columns + 1) ? fmax(most, cabs(correlation.items[i])) : most;
    if (most > 0)
        printf("  %-20s correlated, by up to %.2f\n", "between channels", most);
}

static void print_noise(const Chain *chain) {
    const RecordedNoise *noise = chain->modes->start->cube.noise.recorded;
    if (!noise)
        return;
    printf("\nNoise, %s:\n", chain->measured_noise ? "measured where the config does not give it" : "from the config");
    printf("  %-20s %s", "channel powers", noise->channel_powers.count > 1 ? "" : "equal");
    for (size_t c = 0; c < noise->channel_powers.count && noise->channel_powers.count > 1; c++)
        printf(c ? ", %.3g" : "%.3g", noise->channel_powers.items[c]);
    putchar('\n');
    print_pairs(noise->channel_correlation);
    print_correlation("along a row", noise->range_correlation);
    print_correlation("along the pulses", noise->pulse_correlation);
    if (noise->empty_samples)
        printf("  %-20s none in %zu sample%s\n", "at the end of a row", noise->empty_samples,
               plural(noise->empty_samples));
}

static void print_stages(const Chain *chain, const Mode *mode, const Request *request) {
    const Source *source = mode->source;
    if (chain->mode_count > 1)
        printf("%sMode %td, at %g Hz, of ", mode == chain->modes ? "" : "\n", mode - chain->modes,
               mode->plan->radar.prf_hz);
    printf("%s: %zu CPI%s, each ", source->path, source->cpis.count, plural(source->cpis.count));
    print_value(mode->start);
    if (mode == chain->modes)
        print_noise(chain);
    printf("\nStages, and their output for one CPI:\n");
    const Value *last = mode->start;
    for (const Stage *stage = &mode->plan->stages[request->first]; stage < &mode->plan->stages[request->end]; stage++) {
        printf("  %-20s %s\n  %-20s -> ", stage->name, stage->design, "");
        print_value(last = stage->out[0]);
    }
    if (mode->plan->values->table || (last->table && last->cube.rows.kind == AXIS_PAIR))
        return;
    printf("\nAxes at the end:\n");
    print_axis(&last->cube.rows);
    print_axis(&last->cube.columns);
}

static Status print_step(const Schedule *schedule, const Step *step, Pool *pool, Error *error) {
    const char *name;
    TRY(step_name(step, pool, &name, error));
    if (step->kind == STEP_ORDERED) {
        printf("  %-9s %-28s %s\n", "in order", name, step->stages->type->ordered->method);
        return OK;
    }
    if (step->kind != STEP_RUN) {
        printf("  %-9s %-28s %s%s\n", lane_name(step_lane(step)), name, step->value->table ? "up to " : "",
               size_text(value_bytes(step->value, schedule->batch_cpis)).text);
        return OK;
    }
    printf("  %-9s %-28s %s", step->side == SIDE_HOST ? "cpu" : "opencl", name, step->implementation->method);
    printf(*step->note ? " (%s)\n" : "\n", step->note);
    return OK;
}

static Status print_schedule(const Schedule *schedule, const Placement *placement, Pool *pool, Error *error) {
    printf("\nEach batch of %zu CPI%s, on %s%s:\n", schedule->batch_cpis, plural(schedule->batch_cpis),
           placement->request.limits ? "" : "the ", placement->name);
    for (size_t s = 0; s < schedule->step_count; s++)
        TRY(print_step(schedule, &schedule->steps[s], pool, error));
    printf("\nMemory, with %zu batch%s in flight: %s on the device, up to %s on the host\n", schedule->slots,
           schedule->slots > 1 ? "es" : "", size_text(schedule->bytes[SIDE_DEVICE]).text,
           size_text(schedule->bytes[SIDE_HOST]).text);
    return OK;
}

static Status plan(Call *call, Error *error) {
    Caller caller;
    Chain chain;
    Placement placement;
    Schedules schedules;
    TRY(setup_chain(call, &chain, error));
    TRY(setup_caller(&caller, error));
    TRY(caller_placement(&caller, &chain, call->pool, &placement, error));
    TRY(placement_schedule(chain.modes, chain.mode_count, &placement, placement.device_count, call->pool, &schedules,
                           error));
    for (size_t m = 0; m < chain.mode_count; m++) {
        print_stages(&chain, &chain.modes[m], &placement.request);
        TRY(print_schedule(schedules.items[m], &placement, call->pool, error));
    }
    fflush(stdout);
    for (size_t m = 0; m < chain.mode_count; m++)
        warnings_add_stages(command_warnings(), chain.modes[m].plan, &placement.request);
    warnings_add_input(command_warnings(), chain.whole);
    return OK;
}

const Command plan_command = {"plan",
                              "CHAIN.json INPUT...",
                              "Show the shapes, paths, transfers and memory of a run, without running it.",
                              2,
                              SIZE_MAX,
                              options,
                              plan};
