#include "analysis/track_record.h"

#include "analysis/runner.h"
#include "pipeline/base/numeric.h"
#include "stages/reports/report_table.h"

#include <stdlib.h>

const Stage *tracker_of(const Plan *plan, Request request) {
    for (size_t s = request.end; s-- > request.first;)
        if (plan->stages[s].type == &track_stage)
            return &plan->stages[s];
    return NULL;
}

Location location_of(double range_m, double azimuth_deg) {
    return (Location){range_m, range_m * sin(azimuth_deg * RADIANS_PER_DEGREE),
                      range_m * cos(azimuth_deg * RADIANS_PER_DEGREE)};
}

static Sighting sighting_of(const Stage *stage, const void *row, int number) {
    const Plot *plot = row;
    const Report *report = row;
    if (track_takes_plots(stage))
        return (Sighting){number, plot->time_s, location_of(plot->range_m, NAN)};
    return (Sighting){track_reads_a_file(stage) ? report->row : number, report->time_s,
                      location_of(report->range_m, track_has_angles(stage) ? NAN : report->azimuth_deg)};
}

static Status link_rows(TrackRecord *record, Error *error) {
    SCOPED Pool scratch = {0};
    size_t *place_of; // of each input row among the sightings
    int last_row = 0;
    for (size_t s = 0; s < record->sighting_count; s++)
        last_row = record->sightings[s].row > last_row ? record->sightings[s].row : last_row;
    TRY(NEW(place_of, (size_t)last_row + 1, &scratch, error));
    for (size_t s = 0; s < record->sighting_count; s++)
        place_of[record->sightings[s].row] = s;
    for (size_t r = 0; r < record->row_count; r++)
        if (record->rows[r].report >= 0)
            record->sightings[place_of[record->rows[r].report]].use = &record->rows[r];
    return OK;
}

Status track_record_make(const Chain *chain, Request request, Device *device, Pool *pool, TrackRecord *record,
                         Error *error) {
    const Stage *stage = tracker_of(chain->modes->plan, request);
    GatheredTables gathered = {pool};
    Sink sink = gathering_sink(&gathered);
    request.wanted |= value_bit(stage->in[0]) | value_bit(stage->out[0]);
    TRY(run_recording(chain->modes, chain->mode_count, request, device, NULL, &sink, error));
    Rows taken = gathered_rows(&gathered, stage->in[0]);
    Vector given = gathered.tables[stage->out[0]->index];
    *record =
        (TrackRecord){stage, track_takes_plots(stage) ? "plot" : "report", NULL, taken.count, given.items, given.count};
    TRY(NEW(record->sightings, taken.count, pool, error));
    for (size_t r = 0; r < taken.count; r++)
        record->sightings[r] = sighting_of(stage, row_at(stage->in[0]->table, taken, r), (int)r);
    if (given.count)
        qsort(record->rows, record->row_count, sizeof *record->rows, track_row_compare);
    return link_rows(record, error);
}

TrackLife track_life(const TrackRecord *record, const TrackRow *any_row) {
    TrackLife life = {any_row, .best_score = -INFINITY};
    while (life.first > record->rows && life.first[-1].track == any_row->track)
        life.first--;
    life.last = life.last_update = life.first;
    for (const TrackRow *row = life.first; row < record->rows + record->row_count && row->track == any_row->track;
         row++) {
        life.last = row;
        life.confirmed = !life.confirmed && track_is_confirmed(row) ? row : life.confirmed;
        life.last_update = row->report >= 0 ? row : life.last_update;
        life.updates += row->report >= 0;
        life.best_score = fmax(life.best_score, row->score);
    }
    return life;
}
