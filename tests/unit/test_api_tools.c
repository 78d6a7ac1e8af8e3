// The public calls that answer in JSON, from a simulated scene to its score.
#include "api/radarchain.h"
#include "pipeline/base/json.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <unistd.h>

#define SCENE                                                                                                          \
    "{\"radar\": {\"carrier_hz\": 3e9, \"sample_rate_hz\": 2e6, \"prf_hz\": 1500, \"bandwidth_hz\": 1.6e6,"            \
    "\"pulse_width_s\": 8e-6}, \"cpis\": 2, \"pulses\": 8, \"samples\": 128, \"adc_bits\": 12, \"noise_power\": 100,"  \
    "\"targets\": [{\"range_m\": 4000, \"range_rate_mps\": -20, \"snr_db\": 10}]}"
#define CHAIN                                                                                                          \
    "{\"stages\": [{\"type\": \"pulse_compression\", \"window\": \"hamming\"}, {\"type\": \"mtd\"},"                   \
    "{\"type\": \"square_law\"}, {\"type\": \"cfar\", \"guard\": 3, \"train\": 16, \"calibration\": \"textbook\"},"    \
    "{\"type\": \"plots\"}]}"
#define ON_CPU "{\"backend\": \"cpu\""

static const cJSON *member(char *answer, const char *key) {
    cJSON *json;
    CHECK(answer, "%s", rc_error());
    MUST(json_parse(answer, &pool, &json, &error));
    rc_free(answer);
    return json_get(json, key);
}

static void expect_failure(const char *answer, const char *words) {
    CHECK(!answer && strstr(rc_error(), words), "%s", rc_error());
}

static rc_kept whole_table(const rc_chain *chain, const char *name) {
    const rc_column *column = rc_chain_column(chain, name, "cpi");
    return (rc_kept){name, (const char *)column->data - column->offset, column->rows * column->stride};
}

static void api_tools_take_a_scene_to_its_score(void **state) {
    (void)state;
    char name[] = "/tmp/radarchain-test-XXXXXX";
    const char *path = name;
    rc_input input = {&path, 1};
    close(mkstemp(name));
    assert_non_null(member(rc_simulate(SCENE, path, ON_CPU "}", NULL), "iq"));
    assert_non_null(json_get(member(rc_init(&input, NULL), "config"), "stages"));
    const cJSON *fate = member(rc_probe(CHAIN, &input, ON_CPU ", \"target\": 0}", NULL), "fate");
    assert_string_equal(fate->valuestring, "reported");

    rc_chain *chain = rc_chain_open(CHAIN, ON_CPU "}", &path, 1);
    CHECK(chain && rc_chain_run(chain, RC_ALL) == 0, "%s", rc_error());
    unlink(path);
    char *description = rc_chain_describe(chain);
    rc_kept kept[] = {whole_table(chain, "plots"), whole_table(chain, "detections"), whole_table(chain, "cpis"),
                      whole_table(chain, "truth")};
    rc_result result = {NULL, description, kept, COUNT(kept)};
    assert_int_equal(member(rc_score(&result, NULL), "detected")->valueint, 2);
    assert_true(cJSON_IsTrue(member(rc_compare_results(&result, &result, NULL), "passed")));
    kept[0].bytes--;
    expect_failure(rc_score(&result, NULL), "not whole rows");
    rc_free(description);
    rc_chain_destroy(chain);
}

static int cancel(void *context, size_t done, size_t total) {
    *(size_t *)context = total;
    return done > 0;
}

static void api_tools_sweep_and_name_faults(void **state) {
    (void)state;
    const char *options = ON_CPU ", \"snr_db\": [0, 30], \"trials\": 3}";
    size_t total = 0;
    const cJSON *rows = member(rc_sweep(CHAIN, SCENE, options, NULL), "rows");
    assert_true(json_get(rows->child, "pd")->valuedouble == 0 && json_get(rows->child->next, "pd")->valuedouble == 1);
    expect_failure(rc_sweep(CHAIN, SCENE, options, &(rc_watcher){cancel, &total}), "cancelled");
    assert_int_equal(total, 6);
    expect_failure(rc_sweep(CHAIN, NULL, options, NULL), "scene: is NULL");
    expect_failure(rc_simulate(SCENE, NULL, NULL, NULL), "the path is NULL");
    expect_failure(rc_init(&(rc_input){0}, NULL), "either paths or data");
    expect_failure(rc_compare(CHAIN, NULL, "{\"set\": \"a=1\"}", NULL), "options.set: expected a list");
    expect_failure(rc_score(&(rc_result){0}, NULL), "a description");
}

TESTS(TEST(api_tools_take_a_scene_to_its_score), TEST(api_tools_sweep_and_name_faults))
