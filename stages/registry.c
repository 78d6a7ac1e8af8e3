#include "stages/registry.h"

#include "stages/beamform/beamform.h"
#include "stages/cfar/cfar.h"
#include "stages/integrate/integrate.h"
#include "stages/mtd/mtd.h"
#include "stages/mti/mti.h"
#include "stages/plots/plots.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/range_fft/range_fft.h"
#include "stages/sar_focus/sar_focus.h"
#include "stages/square_law/square_law.h"
#include "stages/tdoa_correlate/tdoa_correlate.h"
#include "stages/tdoa_locate/tdoa_locate.h"

static const StageType *const types[] = {
    &beamform_stage,
    &pulse_compression_stage,
    &range_fft_stage,
    &mti_stage,
    &mtd_stage,
    &square_law_stage,
    &integrate_stage,
    &cfar_stage,
    &plots_stage,
    &sar_focus_stage,
    &tdoa_correlate_stage,
    &tdoa_locate_stage,
    NULL,
};

static const FusionRule rules[] = {
    {{&pulse_compression_stage}, pulse_compression_fused_fits, &pulse_compression_fused},
    {{&mti_stage, &mtd_stage, &square_law_stage}, mtd_fused_fits, &mtd_fused},
    {{&mti_stage, &mtd_stage}, mtd_fused_fits, &mtd_fused},
    {{&mtd_stage, &square_law_stage}, mtd_fused_fits, &mtd_fused},
    {{&mtd_stage}, mtd_fused_fits, &mtd_fused},
    {{&mti_stage, &mtd_stage, &square_law_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&mti_stage, &mtd_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&mtd_stage, &square_law_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&sar_focus_stage}, sar_focus_fused_fits, &sar_focus_fused},
    {{NULL}, NULL, NULL},
};

const Registry stage_registry = {types, rules};
