#include "view/picture/chart.h"

#include "pipeline/base/numeric.h"

enum { MESH_PIXELS = 4, ELLIPSE_SIDES = 72 };
#define ROOM 1.2 // a panel's span over that of what it includes
// A panel is drawn as if it were no nearer to a pole than this, where degrees of longitude have no length.
#define HIGHEST_LATITUDE_DEG 87

Chart chart_create(const Canvas *canvas, Box box, const Stations *network, bool in_degrees, MapPoint origin) {
    return (Chart){
        canvas, box, network, in_degrees, origin, .low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
}

static MapPoint on_axes(const Chart *chart, const double place[2]) {
    const double *centre = chart->network->centre;
    return chart->in_degrees ? (MapPoint){fold(place[1] - centre[1], 360), place[0] - centre[0]}
                             : stations_point(chart->network, place);
}

static MapPoint axes_at(const Chart *chart, double x, double y) {
    return (MapPoint){chart->middle.x + (x - chart->box.left - chart->box.width / 2.0) * chart->per_pixel.x,
                      chart->middle.y - (y - chart->box.top - chart->box.height / 2.0) * chart->per_pixel.y};
}

static MapPoint point_at(const Chart *chart, double x, double y) {
    const double *centre = chart->network->centre;
    MapPoint at = axes_at(chart, x, y);
    return chart->in_degrees ? stations_point(chart->network, (double[]){centre[0] + at.y, centre[1] + at.x}) : at;
}

void chart_include(Chart *chart, const double place[2]) {
    MapPoint at = on_axes(chart, place);
    if (!isfinite(at.x + at.y))
        return;
    chart->low = (MapPoint){fmin(chart->low.x, at.x), fmin(chart->low.y, at.y)};
    chart->high = (MapPoint){fmax(chart->high.x, at.x), fmax(chart->high.y, at.y)};
}

// The lengths of a degree of longitude and of latitude.
static MapPoint degree_m(const Stations *network, double latitude_deg) {
    double step = 1e-3, at[] = {fmin(fabs(latitude_deg), HIGHEST_LATITUDE_DEG), 0};
    return (MapPoint){stations_distance_m(network, at, (double[]){at[0], step}) / step,
                      stations_distance_m(network, at, (double[]){at[0] + step, 0}) / step};
}

void chart_fit(Chart *chart, double least_span_m) {
    MapPoint low = chart->low, high = chart->high;
    chart->middle = (MapPoint){(low.x + high.x) / 2, (low.y + high.y) / 2};
    MapPoint unit_m =
        chart->in_degrees ? degree_m(chart->network, chart->network->centre[0] + chart->middle.y) : (MapPoint){1, 1};
    double pixel_m = ROOM * fmax(fmax((high.x - low.x) * unit_m.x, least_span_m) / chart->box.width,
                                 fmax((high.y - low.y) * unit_m.y, least_span_m) / chart->box.height);
    chart->per_pixel = (MapPoint){pixel_m / unit_m.x, pixel_m / unit_m.y};
}

void chart_zoom(Chart *chart, Limits x, Limits y) {
    Box box = chart->box;
    MapPoint low = axes_at(chart, box.left, box.top + box.height), high = axes_at(chart, box.left + box.width, box.top);
    MapPoint origin = chart->origin;
    Limits across = {low.x, high.x}, up = {low.y, high.y};
    limits_zoom((Limits){x.from - origin.x, x.to - origin.x}, (Limits){y.from - origin.y, y.to - origin.y}, &across,
                &up);
    chart->middle = (MapPoint){(across.from + across.to) / 2, (up.from + up.to) / 2};
    chart->per_pixel = (MapPoint){(across.to - across.from) / box.width, (up.to - up.from) / box.height};
}

bool chart_pixel(const Chart *chart, const double place[2], MapPoint *pixel) {
    Box box = chart->box;
    MapPoint at = on_axes(chart, place);
    double right = (at.x - chart->middle.x) / chart->per_pixel.x, up = (at.y - chart->middle.y) / chart->per_pixel.y;
    *pixel = (MapPoint){box.left + box.width / 2.0 + right, box.top + box.height / 2.0 - up};
    return fabs(right) <= box.width / 2.0 && fabs(up) <= box.height / 2.0;
}

void chart_rulers(const Chart *chart, const char *from) {
    Box box = chart->box;
    MapPoint low = axes_at(chart, box.left, box.top + box.height), high = axes_at(chart, box.left + box.width, box.top);
    bool km = !chart->in_degrees && high.x - low.x >= 5000;
    double factor = km ? 1e-3 : 1;
    const char *unit = chart->in_degrees ? "°" : km ? "km" : "m";
    Ruler across = {(chart->origin.x + low.x) * factor, (chart->origin.x + high.x) * factor};
    Ruler up = {(chart->origin.y + low.y) * factor, (chart->origin.y + high.y) * factor};
    snprintf(across.label, sizeof across.label, "%s%s (%s)", chart->in_degrees ? "Longitude" : "East", from, unit);
    snprintf(up.label, sizeof up.label, "%s%s (%s)", chart->in_degrees ? "Latitude" : "North", from, unit);
    canvas_ruler(chart->canvas, box, BORDER_BOTTOM, &across, true);
    canvas_ruler(chart->canvas, box, BORDER_LEFT, &up, true);
    canvas_outline(chart->canvas, box);
}

// Marching squares: joins the places on a square's sides at which `errors`, given clockwise, pass through zero.
static void cross_square(cairo_t *cairo, double left, double top, const double errors[4]) {
    static const MapPoint corners[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
    int crossings = 0;
    for (int side = 0; side < 4; side++) {
        double from = errors[side], to = errors[(side + 1) % 4];
        if (!isfinite(from + to) || (from < 0) == (to < 0))
            continue;
        double share = from / (from - to);
        MapPoint a = corners[side], b = corners[side + 1];
        (crossings++ % 2 ? cairo_line_to : cairo_move_to)(cairo, left + MESH_PIXELS * (a.x + share * (b.x - a.x)),
                                                          top + MESH_PIXELS * (a.y + share * (b.y - a.y)));
    }
}

// What estimates of the distances lack at the panel's middle. That changes by far less than a pixel across the panel.
static void find_corrections(const Chart *chart, double corrections_m[MAX_STATIONS]) {
    Box box = chart->box;
    MapPoint middle = point_at(chart, box.left + box.width / 2.0, box.top + box.height / 2.0), slopes[MAX_STATIONS];
    double estimates_m[MAX_STATIONS];
    stations_measure(chart->network, middle, corrections_m, slopes);
    stations_estimate(chart->network, middle, estimates_m);
    for (size_t s = 0; s < chart->network->count; s++)
        corrections_m[s] -= estimates_m[s];
}

Status chart_trace_hyperbolas(const Chart *chart, Rows delays, Error *error) {
    SCOPED Pool scratch = {0};
    const Stations *network = chart->network;
    size_t across = divide_up((size_t)chart->box.width, MESH_PIXELS) + 1;
    double(*distances_m)[MAX_STATIONS]; // at the nodes of two rows of the mesh, which take turns
    double corrections_m[MAX_STATIONS];
    TRY(NEW(distances_m, 2 * across, &scratch, error));
    find_corrections(chart, corrections_m);
    for (int row = 0; (row - 1) * MESH_PIXELS < chart->box.height; row++) {
        size_t lower = row % 2 ? across : 0, upper = across - lower;
        double y = chart->box.top + row * MESH_PIXELS;
        for (size_t c = 0; c < across; c++) {
            double x = chart->box.left + (double)c * MESH_PIXELS;
            stations_estimate(network, point_at(chart, x, y), distances_m[lower + c]);
            for (size_t s = 0; s < network->count; s++)
                distances_m[lower + c][s] += corrections_m[s];
            for (size_t d = 0; row > 0 && c > 0 && d < delays.count; d++) {
                const Delay *delay = (const Delay *)delays.rows + d;
                size_t corners[] = {upper + c - 1, upper + c, lower + c, lower + c - 1};
                double errors[4];
                if ((size_t)delay->station_a >= network->count || (size_t)delay->station_b >= network->count)
                    return FAIL(error, "/delays names a station that the file's config lacks");
                for (int i = 0; i < 4; i++)
                    errors[i] = distances_m[corners[i]][delay->station_a] - distances_m[corners[i]][delay->station_b] -
                                delay->delay_s * SPEED_OF_LIGHT_MPS;
                cross_square(chart->canvas->cairo, x - MESH_PIXELS, y - MESH_PIXELS, errors);
            }
        }
    }
    return OK;
}

void chart_trace_ellipse(const Chart *chart, const Fix *fix) {
    double complex major_axis = I * phasor(-fix->bearing_deg / 360);
    cairo_new_sub_path(chart->canvas->cairo);
    for (int side = 0; side <= ELLIPSE_SIDES && isfinite(fix->major_m); side++) {
        double complex turn = phasor((double)side / ELLIPSE_SIDES);
        double complex offset = major_axis * (fix->major_m * creal(turn) + I * fix->minor_m * cimag(turn));
        double place[2];
        MapPoint pixel;
        stations_travel(chart->network, fix->place, creal(offset), cimag(offset), place);
        chart_pixel(chart, place, &pixel);
        pixel = canvas_drawable(pixel);
        cairo_line_to(chart->canvas->cairo, pixel.x, pixel.y);
    }
}
