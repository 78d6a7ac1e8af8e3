// The order statistics of independent exponential cells.
#include "stages/cfar/cfar.h"

// pfa is the product over i < rank of (N - i) / (N - i + scale). Its negative logarithm is concave and rising in the
// scale, so Newton's method from 0 climbs to the root without overshooting.
double os_scale(size_t cells, size_t rank, double pfa) {
    for (double scale = 0;;) {
        double shortfall = -log(pfa), slope = 0;
        for (size_t i = 0; i < rank; i++) {
            shortfall -= log1p(scale / (double)(cells - i));
            slope += 1 / ((double)(cells - i) + scale);
        }
        if (shortfall / slope <= 1e-13 * scale)
            return scale;
        scale += shortfall / slope;
    }
}

double os_mean(size_t cells, size_t rank) {
    double mean = 0;
    for (size_t i = 0; i < rank; i++)
        mean += 1 / (double)(cells - i);
    return mean;
}
