#include "analysis/score_json.h"

static void add_direction(cJSON *object, const char *key, Errors errors, Errors bounds) {
    if (!errors.count)
        return;
    errors_add_json(object, key, errors);
    cJSON_AddNumberToObject(json_get(object, key), "bound", errors_rms(bounds));
}

static void add_target(cJSON *object, const TargetScore *target) {
    cJSON_AddNumberToObject(object, "trials", (double)target->trials);
    cJSON_AddNumberToObject(object, "detected", (double)target->detected);
    cJSON_AddNumberToObject(object, "pd", score_pd(target));
    errors_add_json(object, "range_error_m", target->range_m);
    errors_add_json(object, "range_error_cells", target->range_cells);
    errors_add_json(object, "range_rate_error_mps", target->range_rate_mps);
    errors_add_json(object, "range_rate_error_cells", target->range_rate_cells);
    add_direction(object, "angle_error_deg", target->angle_deg, target->angle_bound_deg);
    add_direction(object, "elevation_error_deg", target->elevation_deg, target->elevation_bound_deg);
}

static void add_plots(cJSON *json, const Score *score, const Result *result) {
    cJSON_AddNumberToObject(json, "maps", (double)score->maps);
    cJSON_AddNumberToObject(json, "false_plots", (double)score->false_plots);
    cJSON_AddNumberToObject(json, "extra_plots", (double)score->extra_plots);
    add_target(json, &score->all);
    cJSON *targets = cJSON_AddArrayToObject(json, "targets"), *modes = cJSON_AddArrayToObject(json, "modes");
    for (size_t t = 0; t < score->target_count; t++)
        add_target(json_append_object(targets), &score->targets[t]);
    for (size_t m = 0; m < result->shapes.count; m++) {
        cJSON *mode = json_append_object(modes);
        cJSON_AddNumberToObject(mode, "prf_hz", result->modes[m].plan->radar.prf_hz);
        cJSON_AddNumberToObject(mode, "pulses", result->shapes.items[m].pulses);
        add_target(mode, &score->modes[m]);
    }
}

static void add_looks(cJSON *object, const LookScore *score) {
    cJSON_AddNumberToObject(object, "looks", (double)score->looks);
    cJSON_AddNumberToObject(object, "detected", (double)score->detected);
    cJSON_AddNumberToObject(object, "pd", look_pd(score));
    errors_add_json(object, "range_error_m", score->range_m);
    errors_add_json(object, "azimuth_error_deg", score->azimuth_deg);
    errors_add_json(object, "range_rate_error_mps", score->rate_mps);
    cJSON_AddNumberToObject(object, "rate_right", share_of_rates(score, score->rates_right));
    cJSON_AddNumberToObject(object, "rate_wrong", share_of_rates(score, score->rates_wrong));
    cJSON_AddNumberToObject(object, "rate_not_unfolded", share_not_unfolded(score));
}

static void add_reports(cJSON *json, const ReportScore *score) {
    cJSON_AddNumberToObject(json, score->has_passes ? "scans" : "dwells", score->periods);
    cJSON_AddNumberToObject(json, "false_reports", (double)score->false_reports);
    cJSON_AddNumberToObject(json, "extra_reports", (double)score->extra_reports);
    cJSON_AddNumberToObject(json, score->has_passes ? "false_per_scan" : "false_per_dwell",
                            (double)score->false_reports / score->periods);
    cJSON_AddNumberToObject(json, "rangeless_reports", (double)score->rangeless_reports);
    cJSON_AddNumberToObject(json, "unsampled_misses", (double)score->unsampled_misses);
    add_looks(json, &score->all);
    cJSON *targets = cJSON_AddArrayToObject(json, "targets");
    for (const LookScore *target = score->targets; target < score->targets + score->target_count; target++) {
        cJSON *entry = json_append_object(targets);
        add_looks(entry, target);
        cJSON *missed = cJSON_AddArrayToObject(entry, score->has_passes ? "missed_scans" : "missed_cpis");
        for (size_t m = 0; m < target->missed.count; m++)
            cJSON_AddItemToArray(missed, cJSON_CreateNumber(((const int *)target->missed.items)[m]));
    }
}

static void add_tracked(cJSON *json, const TrackedTarget *target) {
    cJSON_AddNumberToObject(json, "tracked", (double)target->tracked);
    cJSON_AddNumberToObject(json, "missed", (double)(target->scans - target->tracked));
    cJSON_AddNumberToObject(json, "rms_error_m", tracked_rms_m(target));
    cJSON_AddNumberToObject(json, "breaks", (double)target->breaks);
    cJSON_AddNumberToObject(json, "swaps", (double)target->swaps);
}

static void add_tracks(cJSON *json, const TrackScore *score) {
    cJSON *tracks = cJSON_AddObjectToObject(json, "tracks");
    cJSON_AddNumberToObject(tracks, "gospa_m", score->gospa_m);
    cJSON_AddNumberToObject(tracks, "cutoff_m", score->cutoff_m);
    cJSON_AddNumberToObject(tracks, "scans", (double)score->scans);
    cJSON_AddNumberToObject(tracks, "missed_per_scan", tracks_missed_per_scan(score));
    cJSON_AddNumberToObject(tracks, "false_per_scan", (double)score->false_scans / (double)score->scans);
    cJSON_AddNumberToObject(tracks, "confirmed_tracks", (double)score->tracks);
    cJSON_AddNumberToObject(tracks, "false_tracks", (double)score->strays);
    cJSON_AddNumberToObject(tracks, "missed_targets", (double)targets_never_tracked(score));
    add_tracked(tracks, &score->all);
    cJSON *targets = cJSON_AddArrayToObject(tracks, "targets");
    for (size_t t = 0; t < score->target_count; t++)
        add_tracked(json_append_object(targets), &score->targets[t]);
}

Status score_json(const ResultScore *score, Pool *pool, cJSON **json, Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, json, error));
    if (score->plots)
        add_plots(*json, score->plots, score->result);
    if (score->reports)
        add_reports(*json, score->reports);
    if (score->tracks)
        add_tracks(*json, score->tracks);
    return OK;
}
