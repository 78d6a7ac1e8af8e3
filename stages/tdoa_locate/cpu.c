#include "stages/tdoa_locate/tdoa_locate.h"

// Nodes whose distances to the stations are worked out once, and then serve every CPI from cache.
enum { TILE = 256 };

typedef struct {
    size_t first, count; // of its nodes, in their region
    double distances_m[MAX_STATIONS][TILE];
} Tile;

typedef struct {
    double *least; // regions x CPIs: the least cost so far
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    return NEW(((State *)state)->least, REGIONS * setup->cpis, setup->pool, error);
}

static void measure_tile(const TdoaLocate *locate, size_t region, Tile *tile) {
    const Network *network = &locate->network;
    for (size_t n = 0; n < tile->count; n++) {
        MapPoint node = grid_point(&locate->grid, region, tile->first + n);
        for (size_t s = 0; s < network->count; s++)
            tile->distances_m[s][n] = network_distance_m(network, node, network->stations[s], NULL);
    }
}

WIDE_VECTORS static void search_tile(const TdoaLocate *locate, const Tile *tile, const Delay *delays, double *least,
                                     GridStart *start) {
    double costs[TILE] = {0}, total_weight = 0;
    for (const Delay *delay = delays; delay < delays + station_pairs(locate->network.count); delay++) {
        if (delay->flags)
            continue;
        const double *to_a = tile->distances_m[delay->station_a], *to_b = tile->distances_m[delay->station_b];
        double weight = delay_weight(locate, delay), path_m = delay->path_m;
        total_weight += weight;
        for (size_t n = 0; n < tile->count; n++) {
            double error_m = to_a[n] - to_b[n] - path_m;
            costs[n] += weight * error_m * error_m;
        }
    }
    for (size_t n = 0; n < tile->count; n++) {
        if (costs[n] < *least) {
            *least = costs[n];
            *start = (GridStart){(unsigned)(tile->first + n), total_weight ? (float)sqrt(costs[n] / total_weight) : 0};
        }
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const TdoaLocate *locate = job->stage->settings;
    const Delay *delays = TABLE_ROWS(job->in[0].host);
    TableHeader *header = job->out[0].host;
    Fix *fixes = TABLE_ROWS(header);
    size_t pairs = station_pairs(locate->network.count), nodes = locate->grid.columns * locate->grid.rows;
    *header = (TableHeader){(unsigned)job->cpis, (unsigned)job->cpis};
    for (size_t cpi = 0; cpi < job->cpis; cpi++)
        fixes[cpi] = (Fix){{(int)cpi}};
#pragma omp parallel for schedule(dynamic)
    for (size_t region = 0; region < REGIONS; region++) {
        double *least = ((State *)state)->least + region * job->cpis;
        Tile tile;
        for (size_t cpi = 0; cpi < job->cpis; cpi++)
            least[cpi] = INFINITY;
        for (tile.first = 0; tile.first < nodes; tile.first += TILE) {
            tile.count = min_size(TILE, nodes - tile.first);
            measure_tile(locate, region, &tile);
            for (size_t cpi = 0; cpi < job->cpis; cpi++)
                search_tile(locate, &tile, delays + cpi * pairs, &least[cpi], &fixes[cpi].starts[region]);
        }
    }
    return OK;
}

const Implementation tdoa_locate_cpu = {
    .method = "grid search over pairs", .state_size = sizeof(State), .prepare = prepare, .run = run};
