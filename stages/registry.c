#include "stages/registry.h"

#include "stages/ddc/ddc.h"
#include "stages/integrate/integrate.h"
#include "stages/mtd/mtd.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/range_fft/range_fft.h"
#include "stages/sar_focus/sar_focus.h"
#include "stages/unpack/unpack.h"

// A line for each stage, in the order of the config reference. It names the descriptor NAME_stage.
#define EACH_STAGE(STAGE)                                                                                              \
    STAGE(ddc)                                                                                                         \
    STAGE(beamform)                                                                                                    \
    STAGE(pulse_compression)                                                                                           \
    STAGE(range_fft)                                                                                                   \
    STAGE(mti)                                                                                                         \
    STAGE(mtd)                                                                                                         \
    STAGE(stap)                                                                                                        \
    STAGE(square_law)                                                                                                  \
    STAGE(integrate)                                                                                                   \
    STAGE(cfar)                                                                                                        \
    STAGE(plots)                                                                                                       \
    STAGE(angle)                                                                                                       \
    STAGE(clutter_map)                                                                                                 \
    STAGE(binary_integration)                                                                                          \
    STAGE(reports)                                                                                                     \
    STAGE(track)                                                                                                       \
    STAGE(sar_focus)                                                                                                   \
    STAGE(tdoa_correlate)                                                                                              \
    STAGE(tdoa_locate)                                                                                                 \
    STAGE(function)

#define DECLARE(name) extern const StageType name##_stage;
#define LIST(name) &name##_stage,

EACH_STAGE(DECLARE)

static const StageType *const types[] = {EACH_STAGE(LIST) NULL};

static const FusionRule rules[] = {
    {{&unpack_stage, &ddc_stage}, ddc_fused_fits, &ddc_opencl},
    {{&pulse_compression_stage}, pulse_compression_fused_fits, &pulse_compression_fused},
    {{&unpack_stage, &range_fft_stage}, range_fft_fused_fits, &range_fft_fused},
    {{&range_fft_stage}, range_fft_fused_fits, &range_fft_fused},
    {{&mti_stage, &mtd_stage, &square_law_stage, &integrate_stage},
     mtd_integrated_fits,
     &mtd_integrated,
     .keeps = &mtd_stage},
    {{&mtd_stage, &square_law_stage, &integrate_stage}, mtd_integrated_fits, &mtd_integrated, .keeps = &mtd_stage},
    {{&mti_stage, &mtd_stage, &square_law_stage}, mtd_fused_fits, &mtd_fused},
    {{&mti_stage, &mtd_stage}, mtd_fused_fits, &mtd_fused},
    {{&mtd_stage, &square_law_stage}, mtd_fused_fits, &mtd_fused},
    {{&mtd_stage}, mtd_fused_fits, &mtd_fused},
    {{&mti_stage, &mtd_stage, &square_law_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&mti_stage, &mtd_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&mtd_stage, &square_law_stage}, mtd_takes_neighbours, &mtd_opencl},
    {{&square_law_stage, &integrate_stage}, integrate_fused_fits, &integrate_fused},
    {{&sar_focus_stage}, sar_focus_fused_fits, &sar_focus_fused},
    {{&mti_stage, &mtd_stage, &square_law_stage}, mtd_cpu_fused_fits, &mtd_cpu_fused, .on_host = true},
    {{&mtd_stage, &square_law_stage}, mtd_cpu_fused_fits, &mtd_cpu_fused, .on_host = true},
    {{&mti_stage, &mtd_stage}, mtd_cpu_fused_fits, &mtd_cpu_fused, .on_host = true},
    {{&mtd_stage}, mtd_cpu_fused_fits, &mtd_cpu_fused, .on_host = true},
    {{&pulse_compression_stage}, pulse_compression_cpu_fused_fits, &pulse_compression_cpu_fused, .on_host = true},
    {{NULL}, NULL, NULL},
};

const Registry stage_registry = {types, rules};
