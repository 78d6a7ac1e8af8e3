#include "analysis/probe_inquiry.h"

#include "analysis/preview.h"
#include "analysis/probe_signs.h"
#include "stages/plots/truth.h"
#include "stages/track/track.h"

typedef struct {
    ProbeOptions asked; // with a Doppler in place of any range rate, once it has been checked
    ProbedChain probed;
    Request request;
    TrackQuestion tracked;
    Pool *pool;
} Inquiry;

static bool names_a_cell(const ProbeOptions *asked) {
    return !isnan(asked->range_bin) || !isnan(asked->doppler_bin) || !isnan(asked->azimuth_m);
}

static Status check_options(const ProbeOptions *asked, Error *error) {
    int rates = !isnan(asked->range_rate_mps) + !isnan(asked->doppler_hz) + !isnan(asked->doppler_bin);
    bool has_target = asked->target != UNSET, has_azimuth = !isnan(asked->azimuth_deg);
    if (has_target && (rates || names_a_cell(asked) || !isnan(asked->range_m) || has_azimuth))
        return FAIL(error, "--target takes its place and rate from the truth, so give neither");
    if (!has_target && !isnan(asked->range_m) == !isnan(asked->range_bin))
        return FAIL(error, "give either --range-m or --range-bin, or a simulation's --target");
    if (rates > 1)
        return FAIL(error, "give only one of --range-rate-mps, --doppler-hz and --doppler-bin");
    if ((asked->cpi != UNSET) + (asked->scan != UNSET) + !isnan(asked->time_s) > 1)
        return FAIL(error, "give only one of --cpi, --scan and --time-s");
    if (has_azimuth && (names_a_cell(asked) || asked->cpi != UNSET))
        return FAIL(error,
                    "--azimuth-deg finds the CPIs of a pass, so it goes with --range-m, and not with a CPI or a cell");
    if (asked->scan != UNSET && !has_target && !has_azimuth)
        return FAIL(error, "--scan needs --azimuth-deg, or a simulation's --target");
    return OK;
}

// A time on another clock than the recording's must not pass for its first or last CPI.
static Status check_time(const Chain *chain, double time_s, Error *error) {
    if (isnan(time_s))
        return OK;
    Cpi first = chain_cpi_near(chain, -INFINITY), last = chain_cpi_near(chain, INFINITY);
    double end_s = last.start_s + last.pulses / last.prf_hz;
    return time_s >= first.start_s && time_s <= end_s
               ? OK
               : FAIL(error, "--time-s %.15g: no CPI is at that time; they run from %.6f to %.6f s", time_s,
                      first.start_s, end_s);
}

static Status check_cell_question(Inquiry *self, Error *error) {
    ProbeOptions *asked = &self->asked;
    const Chain *chain = self->probed.chain;
    const Plan *plan = chain->modes->plan;
    if (plan->values[plan->value_count - 1].cube.rows.kind == AXIS_PAIR || plan->values[0].table)
        return FAIL(error,
                    "follows a target in range and Doppler, and does not apply to passive location or to a chain that "
                    "starts from a table; see the flags of its tables, and `plot`");
    TRY(check_options(asked, error));
    TRY(check_time(chain, asked->time_s, error));
    if (asked->target != UNSET && !chain->truth.count)
        return FAIL(error, "--target %zu: %s has no /truth, so it does not come from a simulated scene with targets",
                    asked->target, chain->whole->path);
    if (isnan(asked->range_rate_mps))
        return OK;
    asked->doppler_hz = radar_doppler_hz(&plan->radar, asked->range_rate_mps);
    return RADAR_REQUIRE(&plan->radar, carrier_hz, error);
}

// A table has no cells to follow, so only the tracker is asked: about a row, or about the report nearest to a place.
static Status check_track_question(Inquiry *self, Error *error) {
    const ProbeOptions *asked = &self->asked;
    const Plan *plan = self->probed.chain->modes->plan;
    bool has_place = !isnan(asked->range_m) || !isnan(asked->azimuth_deg) || !isnan(asked->time_s);
    if (!tracker_of(plan, (Request){0, plan->stage_count}))
        return FAIL(error, "--report follows a track, but the chain has no track stage");
    if (asked->target != UNSET || names_a_cell(asked) || asked->cpi != UNSET || asked->scan != UNSET ||
        (asked->report != UNSET ? has_place : isnan(asked->range_m + asked->azimuth_deg)))
        return FAIL(error,
                    "give either --report alone, or for a table --range-m and --azimuth-deg, and perhaps --time-s");
    self->tracked.time_s = asked->time_s;
    self->tracked.location = location_of(asked->range_m, asked->azimuth_deg);
    return OK;
}

// The one that was asked for, or else the first; for a simulated target, the beam that points nearest to it.
static int choose_channel(const Inquiry *self, const Truth *simulated) {
    const Cube *cube = &probed_value(self->probed.chain->modes->plan)->cube;
    Numbering channels = cube_channels(cube);
    size_t c = 0;
    while (simulated && c + 1 < channels.count && !truth_in_channel(cube, numbering_number(channels, c), simulated))
        c++;
    return self->asked.channel == UNSET ? numbering_number(channels, c) : (int)self->asked.channel;
}

static int choose_cpi(const Chain *chain, const ProbeOptions *asked) {
    if (!isnan(asked->time_s))
        return chain_cpi_near(chain, asked->time_s).number;
    return asked->cpi == UNSET ? numbering_number(chain->whole->cpis, 0) : (int)asked->cpi;
}

// Asks about a simulated target in the question's CPI. Of its passes, the nearest says where it is.
static Status ask_truth(const Inquiry *self, Question *question, Error *error) {
    const Chain *chain = self->probed.chain;
    const Plan *plan = chain_mode_of(chain, question->cpi)->plan;
    Cpi cpi = cpi_describe(chain->whole->listed, &plan->values[0].cube, &plan->radar, question->cpi);
    Rows rows = truth_has_passes(chain->truth) ? chain->truth
                                               : rows_of_cpis(chain->truth, &truth_table, question->cpi, question->cpi);
    Truth row;
    if (self->asked.scan != UNSET)
        return FAIL(error, "no beam turns past the targets, so choose a --cpi and not a --scan");
    if (!rows.count)
        return FAIL(error, "the truth has no CPI %d", question->cpi);
    TRY(pass_of_target(rows, self->asked.target, (Moment){UNSET, cpi.time_s}, &row, error));
    if (!truth_covers(&row, &plan->radar, cpi.number, cpi.time_s))
        return FAIL(error, "the beam points elsewhere in CPI %d; its nearest pass is at CPI %d, in scan %d", cpi.number,
                    row.cpi, row.scan);
    *question = question_of(&row, &cpi, choose_channel(self, &row));
    return OK;
}

static Status follow_in_cpi(Inquiry *self, ProbeAnswer *answer, Error *error) {
    const ProbeOptions *asked = &self->asked;
    const Chain *chain = self->probed.chain;
    Device *device = self->probed.device;
    Question question = {.cpi = choose_cpi(chain, asked),
                         .channel = choose_channel(self, NULL),
                         .range_m = asked->range_m,
                         .range_bin = asked->range_bin,
                         .doppler_hz = asked->doppler_hz,
                         .doppler_bin = asked->doppler_bin,
                         .azimuth_m = asked->azimuth_m,
                         .cpi_is_open = asked->cpi == UNSET && isnan(asked->time_s)};
    if (asked->target != UNSET)
        TRY_AT(ask_truth(self, &question, error), error, "--target %zu: ", asked->target);
    TRY(NEW(answer->cpi, 1, self->pool, error));
    Probe *found = answer->cpi;
    TRY(probe_chain(chain_mode_of(chain, question.cpi), self->request, device, &question, found, error));
    TRY(probe_ordered(chain->modes, chain->mode_count, self->request, device,
                      &(ProbedCpis){found, 1, .pool = self->pool}, error));
    try_other_signs(&self->probed, &question, found);
    if (found->fate == FATE_REPORTED && found->level_count) {
        self->tracked.time_s = found->cpi.time_s;
        self->tracked.location.range_m = axis_position(&found->map->columns, found->cell.range_bin);
    }
    return OK;
}

static Status choose_pass(const Chain *chain, const ProbeOptions *asked, Truth *pass, Error *error) {
    Moment moment = {asked->scan, asked->time_s};
    if (asked->target != UNSET) {
        TRY_AT(pass_of_target(chain->truth, asked->target, moment, pass, error), error,
               "--target %zu: ", asked->target);
    } else {
        *pass = (Truth){.range_m = asked->range_m,
                        .doppler_hz = asked->doppler_hz,
                        .range_rate_mps = radar_range_rate_mps(&chain->radar, asked->doppler_hz),
                        .azimuth_deg = wrap_degrees(asked->azimuth_deg)};
        TRY_AT(pass_at_azimuth(chain, moment, pass, error), error, "--azimuth-deg %g: ", asked->azimuth_deg);
    }
    return OK;
}

static Status follow_in_pass(Inquiry *self, ProbeAnswer *answer, Error *error) {
    const Chain *chain = self->probed.chain;
    TRY(NEW(answer->pass, 1, self->pool, error));
    PassProbe *pass = answer->pass;
    TRY(choose_pass(chain, &self->asked, &pass->target, error));
    int channel = choose_channel(self, self->asked.target == UNSET ? NULL : &pass->target);
    TRY(probe_pass(chain, self->request, self->probed.device, channel, self->pool, pass, error));
    if (pass->cpis.count) {
        Probe *lead = &pass->cpis.probes[pass->cpis.lead];
        Question question = question_of(&pass->target, &lead->cpi, channel);
        try_other_signs(&self->probed, &question, lead);
    }
    pass_conclude(chain, self->request, pass);
    if (pass->report) {
        self->tracked.time_s = pass->report->time_s;
        self->tracked.location = location_of(pass->report->range_m, pass->report->azimuth_deg);
    }
    return OK;
}

static Status follow_track(const Inquiry *self, ProbeAnswer *answer, Error *error) {
    const TrackQuestion *question = &self->tracked;
    answer->tracker = tracker_of(answer->chain.modes->plan, self->request);
    if (!answer->tracker && question->row != UNSET)
        return FAIL(error, "--report follows a track, but the run stops before the track stage");
    if (!answer->tracker || (question->target == UNSET && question->row == UNSET && isnan(question->location.range_m)))
        return OK;
    TRY(NEW(answer->track, 1, self->pool, error));
    return probe_track(&answer->chain, self->request, self->probed.device, question, self->pool, answer->track, error);
}

Status probe_inquire(const Caller *caller, const cJSON *config, const ChainInput *input, const ProbeOptions *asked,
                     Pool *pool, ProbeAnswer *answer, Error *error) {
    Chain *chain = &answer->chain;
    Inquiry self = {*asked, {caller, input, chain}, {0}, {asked->target, asked->report, NAN, {NAN, NAN, NAN}}, pool};
    Placement placement;
    *answer = (ProbeAnswer){0};
    TRY(caller_open_chain(caller, config, input, pool, chain, error));
    bool only_track = asked->report != UNSET || chain->modes->plan->stages->type == &track_stage;
    TRY_AT((only_track ? check_track_question : check_cell_question)(&self, error), error, "probe: ");
    TRY(caller_placement(caller, chain, pool, &placement, error));
    TRY(placement_open_device(&placement, pool, &self.probed.device, error));
    self.request = placement.request;
    bool is_pass =
        !isnan(asked->azimuth_deg) || (asked->target != UNSET && asked->cpi == UNSET && truth_has_passes(chain->truth));
    if (!only_track)
        TRY_AT((is_pass ? follow_in_pass : follow_in_cpi)(&self, answer, error), error, "probe: ");
    TRY_AT(follow_track(&self, answer, error), error, "probe: ");
    warnings_add_input(caller->warnings, chain->whole);
    warnings_add(caller->warnings, preview_centroid_warning(chain).message);
    return OK;
}

Status probe_answer_json(const ProbeAnswer *answer, Pool *pool, cJSON **json, Error *error) {
    TRY(answer->pass ? pass_json(answer->pass, pool, json, error) : json_hold(cJSON_CreateObject(), pool, json, error));
    if (answer->cpi)
        probe_add_json(*json, answer->cpi);
    if (answer->track)
        track_account_add_json(*json, answer->track);
    return OK;
}
