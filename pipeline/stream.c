#include "pipeline/stream.h"

// What a block finds in its margins, its neighbour reports.
static void keep_own_rows(const Value *value, TableHeader *header) {
    size_t size = value->table->row_size;
    char *rows = TABLE_ROWS(header);
    unsigned kept = 0;
    for (size_t r = 0; r < header->count; r++)
        if (cube_owns(&value->cube, *(Cell *)(rows + r * size)))
            memmove(rows + kept++ * size, rows + r * size, size);
    header->found = header->count = kept;
}

void batch_label(const Batch *batch, const Schedule *schedule, const Source *source, size_t first) {
    for (size_t v = 0; v < schedule->plan->value_count; v++) {
        const Value *value = &schedule->plan->values[v];
        TableHeader *header = batch->data[v];
        if (!header || !value->table)
            continue;
        for (size_t r = 0; r < header->count; r++) {
            Cell *cell = (Cell *)((char *)TABLE_ROWS(header) + r * value->table->row_size);
            cell->cpi = numbering_number(source->cpis, first + (size_t)cell->cpi);
            cell->channel = numbering_number(cube_channels(&value->cube), (size_t)cell->channel);
        }
        if (value->cube.strip.in_blocks)
            keep_own_rows(value, header);
        if (value->producer->type->finish)
            value->producer->type->finish(value->producer, TABLE_ROWS(header), header->count);
    }
}

static Status feed(Executor *executor, const Value *input, Source *source, size_t *submitted, Error *error) {
    size_t cpis = min_size(executor_schedule(executor)->batch_cpis, source->cpis.count - *submitted);
    double start_s = clock_s();
    TRY(source_read(source, *submitted, cpis, executor_input(executor, input), error));
    timeline_add(executor_next_timeline(executor), "read", LANE_READ, start_s);
    *submitted += cpis;
    return executor_submit(executor, cpis, error);
}

static Status drain(Executor *executor, const Source *source, const Sink *sink, size_t *collected, Error *error) {
    Batch batch;
    size_t first = *collected;
    TRY_AT(executor_collect(executor, &batch, error), error, "%s, CPIs %d to %d: ", source->path,
           numbering_number(source->cpis, first), numbering_number(source->cpis, first + batch.cpis - 1));
    *collected += batch.cpis;
    double start_s = clock_s();
    batch_label(&batch, executor_schedule(executor), source, first);
    TRY(sink->write(sink->context, first, &batch, error));
    timeline_add(batch.timeline, "write", LANE_WRITE, start_s);
    return sink->done ? sink->done(sink->context, first, &batch, error) : OK;
}

Status stream_run(Executor *executor, const Value *input, Source *source, const Sink *sink, Error *error) {
    size_t submitted = 0, collected = 0;
    while (collected < source->cpis.count) {
        if (submitted < source->cpis.count && executor_in_flight(executor) < executor_schedule(executor)->slots)
            TRY(feed(executor, input, source, &submitted, error));
        else
            TRY(drain(executor, source, sink, &collected, error));
    }
    return OK;
}
