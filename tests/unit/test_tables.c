// Tables that the product has never heard of, through all that serves tables.
#include "analysis/compare.h"
#include "config/replay.h"
#include "io/hdf5/hdf5.h"
#include "io/result/writer.h"
#include "io/table/csv.h"
#include "io/table/table_source.h"
#include "pipeline/model/table_input.h"
#include "run/file_guard.h"
#include "tests/unit/support.h"
#include "view/report/report.h"
#include "view/terminal.h"

#include <stdlib.h>
#include <unistd.h>

// The chain's input.
typedef struct {
    Cell cell;
    double time_s;
} Sighting;

static const Column sighting_columns[] = {
    {COLUMN(Cell, cpi, INT32), .if_absent = &absent_zero}, {COLUMN(Sighting, time_s, FLOAT64), "s"}, {0}};
static const TableType sighting_table = {
    "sightings", sizeof(Sighting), sighting_columns, {"cpi", "time_s"}, .input = &(const TableInput){0}};

// What it gives, which has neither a cell nor a CPI.
typedef struct {
    double bearing_deg;
    float height_m;
    int buoy, state;
} Buoy;

static const Column buoy_columns[] = {
    {COLUMN(Buoy, buoy, INT32), NULL, "its number", .shown = {4}},
    {COLUMN(Buoy, bearing_deg, FLOAT64), "deg", "from north", .shown = {11, 2}, .tolerance = {0.1, .period = 360}},
    {COLUMN(Buoy, height_m, FLOAT32), "m", "of its light", .shown = {8, 1}, .if_absent = &absent_nan,
     .tolerance = {.relative = 0.01}},
    {COLUMN(Buoy, state, INT32), .bits = (const char *const[]){"adrift", "unlit", NULL}},
    {0},
};
static const TableType buoy_table = {"buoys", sizeof(Buoy), buoy_columns, {"buoy"}};

static const Buoy buoys[] = {{359.98, 4, 2, 0}, {12.5, NAN, 5, 3}, {180.25, 2.5F, 9, 0}};

static Status plan_buoys(Stage *stage, Pool *memory, Error *failure) {
    (void)memory, (void)failure;
    stage->out[0]->capacity = COUNT(buoys);
    return OK;
}

static const Param no_params[] = {{0}};
static const StageType survey = {
    "survey",          "", no_params, .inputs = {{"sightings", .table = &sighting_table}}, .table = &buoy_table,
    .plan = plan_buoys};
static const StageType sift = {
    "sift", "", no_params, .inputs = {{"buoys", .table = &buoy_table}}, .table = &buoy_table, .plan = plan_buoys};
static const Registry registry = {(const StageType *const[]){&survey, &sift, NULL}, (const FusionRule[]){{{NULL}}}};

enum { SIGHTINGS, SURVEYED, SIFTED };

static void remove_file(void *path) {
    unlink(path);
}

static const char *file_with(const char *text) {
    const char *path, *folder = getenv("TMPDIR");
    MUST(pool_printf(&pool, &path, &error, "%s/table-XXXXXX", folder ? folder : "/tmp"));
    FILE *stream = fdopen(mkstemp((char *)path), "w");
    assert_non_null(stream);
    MUST(pool_hold(&pool, (char *)path, remove_file, &error));
    fputs(text, stream);
    fclose(stream);
    return path;
}

static const char *text_of(const char *path) {
    enum { MOST_BYTES = 1 << 18 };
    char *text = allocate(MOST_BYTES, 1);
    FILE *stream = fopen(path, "r");
    CHECK(stream && fread(text, 1, MOST_BYTES, stream) < MOST_BYTES, "cannot read %s", path);
    fclose(stream);
    return text;
}

static Chain open_chain(void) {
    Chain chain;
    cJSON *config;
    MUST(json_parse("{\"stages\": [{\"type\": \"survey\"}, {\"type\": \"sift\"}]}", &pool, &config, &error));
    const char *input = file_with("Time (s);CPI;note\n9;4;c\n2;1;b\n1;1;a\n");
    MUST(chain_open(config, "chain", (Origin){input}, &registry, &pool, &chain, &error));
    return chain;
}

static TableHeader *buffer_of(Rows rows) {
    TableHeader *header = allocate(1, sizeof *header + rows.count * sizeof(Buoy));
    header->found = header->count = (unsigned)rows.count;
    memcpy(TABLE_ROWS(header), rows.rows, rows.count * sizeof(Buoy));
    return header;
}

// A result with these values, of which `survey` gave all the buoys and `sift` gave `sifted`.
static const Result *stored(ValueSet values, Rows sifted) {
    Chain chain = open_chain();
    const char *path = file_with("");
    ResultContents contents = {chain.modes, 1, values, .device = "none"};
    Batch batch = {.cpis = 1, .cpi = &(Cpi){0}};
    ResultWriter *writer;
    OutputFile *file;
    Result *result;
    batch.data[SURVEYED] = buffer_of((Rows){buoys, COUNT(buoys)});
    batch.data[SIFTED] = buffer_of(sifted);
    MUST(json_print(chain.config, false, &pool, &contents.config, &error));
    {
        SCOPED Pool scratch = {0};
        MUST(result_writer_create(path, &contents, &scratch, &writer, &error));
        MUST(result_writer_write(writer, &batch, &error));
        MUST(result_writer_close(writer, "{}", "", "", &file, &error));
        MUST(output_commit(&file, 1, &error));
    }
    MUST(replay_open_result(path, &registry, &pool, &result, &error));
    return result;
}

static void expect_buoys(Rows rows, const Buoy *expected, size_t count) {
    assert_int_equal(rows.count, count);
    for (size_t r = 0; r < count; r++) {
        for (const Column *column = buoy_columns; column->name; column++) {
            double found = column_value(column, row_at(&buoy_table, rows, r)),
                   wanted = column_value(column, expected + r);
            CHECK(found == wanted || (isnan(found) && isnan(wanted)), "row %zu: %s is %g", r, column->name, found);
        }
    }
}

static void a_new_table_is_a_chains_input(void **state) {
    (void)state;
    Chain chain = open_chain();
    const Value *input = chain.modes->start;
    TableHeader *batch = allocate(1, value_bytes(input, 2));
    assert_ptr_equal(input->table, &sighting_table);
    assert_int_equal(input->capacity, 2);
    assert_int_equal(chain.whole->cpis.count, 2);
    assert_int_equal(numbering_number(chain.whole->cpis, 1), 4);
    MUST(source_read(chain.modes->source, 0, 2, batch, &error));
    assert_int_equal(batch->count, 3);
    assert_memory_equal(TABLE_ROWS(batch), ((Sighting[]){{{0}, 1}, {{0}, 2}, {{1}, 9}}), 3 * sizeof(Sighting));
}

static void the_last_table_of_a_type_is_stored_under_its_name(void **state) {
    (void)state;
    const Plan *plan = open_chain().modes->plan;
    assert_int_equal(plan_results(plan, 2), 1 << SIGHTINGS | 1 << SIFTED);
    assert_int_equal(plan_results(plan, 1), 1 << SIGHTINGS | 1 << SURVEYED);

    Rows rows;
    const Result *both = stored(1 << SURVEYED | 1 << SIFTED, (Rows){buoys + 1, 2});
    MUST(hdf5_read_table(both->file, "buoys", &buoy_table, &pool, &rows, &error));
    expect_buoys(rows, buoys + 1, 2);
    MUST(hdf5_read_table(both->file, "stages/survey", &buoy_table, &pool, &rows, &error));
    expect_buoys(rows, buoys, 3);
    MUST(result_table(both, &both->plan->values[SURVEYED], &pool, &rows, &error));
    expect_buoys(rows, buoys, 3);

    const Result *cut_short = stored(1 << SURVEYED, (Rows){buoys, 0});
    assert_false(result_has(cut_short, &cut_short->plan->values[SIFTED]));
    assert_ptr_equal(result_last_table(cut_short, &buoy_table), &cut_short->plan->values[SURVEYED]);
    MUST(table_read((TableFile){cut_short->path, cut_short->file}, &buoy_table, NULL, &pool, &rows, &error));
    expect_buoys(rows, buoys, 3);
}

static void a_new_table_is_stored_with_its_units(void **state) {
    (void)state;
    const Result *result = stored(1 << SIFTED, (Rows){buoys, 3});
    hid_t dataset;
    cJSON *attributes;
    MUST(hdf5_hold(H5Dopen2(result->file, "buoys", H5P_DEFAULT), &pool, &dataset, &error));
    MUST(hdf5_read_attributes(dataset, &pool, &attributes, &error));
    assert_string_equal(cJSON_GetStringValue(json_get(attributes, "bearing_deg_units")), "deg");
    assert_string_equal(cJSON_GetStringValue(json_get(attributes, "height_m_meaning")), "of its light");
    assert_null(json_get(attributes, "buoy_units"));
}

static void a_new_table_goes_to_csv_and_back(void **state) {
    (void)state;
    const char *path = file_with("");
    OutputFile *file;
    Rows rows;
    MUST(csv_create(path, &buoy_table, &pool, &file, &error));
    MUST(csv_append(file, &open_chain().modes->plan->values[SIFTED], (Cpis){0}, (Rows){buoys, 3}, &error));
    MUST(output_commit(&file, 1, &error));
    assert_string_equal(text_of(path), "buoy,bearing_deg,height_m,state\n2,359.98,4,0\n5,12.5,nan,3\n9,180.25,2.5,0\n");
    MUST(table_read((TableFile){path, -1}, &buoy_table, NULL, &pool, &rows, &error));
    expect_buoys(rows, buoys, 3);

    FileGuard guard = {&pool, .force_hint = "", .registry = &registry};
    const char *own = file_with("state,bearing_deg,buoy\n3,12.5,5\n1,7,4\n");
    MUST(guard_check_csv(&guard, path, &buoy_table, &error));
    assert_int_equal(guard_check_csv(&guard, own, &buoy_table, &error), FAILED);
    MUST(table_read((TableFile){own, -1}, &buoy_table, NULL, &pool, &rows, &error));
    expect_buoys(rows, (Buoy[]){{7, NAN, 4, 1}, buoys[1]}, 2);

    const char *wrong = file_with("buoy,bearing_deg,state\n1,7,0\n2.5,7,0\n");
    assert_int_equal(table_read((TableFile){wrong, -1}, &buoy_table, NULL, &pool, &rows, &error), FAILED);
    CHECK(strstr(error.message, "line 3: buoy: expected a whole number, not 2.5"), "%s", error.message);
}

static void a_new_table_is_compared_by_its_key_and_tolerances(void **state) {
    (void)state;
    const struct {
        Buoy first;
        const char *row, *why;
        size_t mismatched;
    } cases[] = {
        {{0.05, 4.03F, 2, 0}},
        {{0.1, 4, 2, 0}, "buoy 2", "bearing_deg differs", 1},
        {{359.98, 4.05F, 2, 0}, "buoy 2", "height_m differs", 1},
        {{359.98, NAN, 2, 0}, "buoy 2", "height_m differs", 1},
        {{359.98, 4, 2, 1}, "buoy 2", "state differs", 1},
        {{359.98, 4, 1, 0}, "buoy 1", "has no counterpart", 2},
    };
    const Result *reference = stored(1 << SURVEYED | 1 << SIFTED, (Rows){buoys, 3});
    for (size_t c = 0; c < COUNT(cases); c++) {
        const Result *tested =
            stored(1 << SURVEYED | 1 << SIFTED, (Rows){(Buoy[]){cases[c].first, buoys[1], buoys[2]}, 3});
        Comparison comparison;
        Error row;
        MUST(compare_results((const Result *[]){tested, reference}, (Tolerances){0}, &pool, &comparison, &error));
        assert_int_equal(comparison.check_count, 2);
        const Check *check = &comparison.checks[1];
        assert_ptr_equal(comparison_culprit(&comparison), cases[c].why ? check : NULL);
        assert_int_equal(check->accumulated.mismatched, cases[c].mismatched);
        if (!cases[c].why)
            continue;
        finding_describe(&comparison, check, check->accumulated.findings, &row);
        assert_string_equal(row.message, cases[c].row);
        assert_string_equal(check->accumulated.findings->why, cases[c].why);
    }
}

static void a_new_table_is_shown_in_the_terminal(void **state) {
    (void)state;
    const Mode *modes = open_chain().modes;
    const Value *value = &modes->plan->values[SIFTED];
    const char *path = file_with("");
    Listing listing = terminal_listing(modes, 1, value);
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    terminal_print(stream, modes, value, &listing, (Rows){buoys, 2}, 3, (Rows){0});
    fclose(stream);
    assert_string_equal(text_of(path), "buoy bearing_deg height_m\n"
                                       "   2      359.98      4.0\n"
                                       "   5       12.50        -  adrift; unlit\n"
                                       "... and 1 more buoys\n");
}

static void a_new_table_is_in_the_report(void **state) {
    (void)state;
    const char *path = file_with("");
    OutputFile *file;
    MUST(output_create(path, &pool, &file, &error));
    MUST(report_write(stored(1 << SIFTED, (Rows){buoys, 1}), NULL, NULL, file, &error));
    MUST(output_commit(&file, 1, &error));
    const char *page = text_of(path);
    const char *expected[] = {
        "\"buoys\":{\"columns\":[\"buoy\",\"bearing_deg\",\"height_m\",\"state\"]",
        "\"units\":{\"bearing_deg\":\"deg\",\"height_m\":\"m\"}", "\"bits\":{\"state\":[\"adrift\",\"unlit\"]}",
        "id=\"table-buoys\">AAAAAAAAAEBI4XoUrn92QAAAAAAAABBAAAAAAAAAAAAA<", // 2, 359.98, 4 and 0 as float64
    };
    for (size_t e = 0; e < COUNT(expected); e++)
        CHECK(strstr(page, expected[e]), "the page lacks %s", expected[e]);
}

TESTS(TEST(a_new_table_is_a_chains_input), TEST(the_last_table_of_a_type_is_stored_under_its_name),
      TEST(a_new_table_is_stored_with_its_units), TEST(a_new_table_goes_to_csv_and_back),
      TEST(a_new_table_is_compared_by_its_key_and_tolerances), TEST(a_new_table_is_shown_in_the_terminal),
      TEST(a_new_table_is_in_the_report))
