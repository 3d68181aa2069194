/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "core.h"

PYBIND11_MODULE(_core, module)
{
    bind_levels(module);
    bind_annotations(module);
    bind_devices(module);
    bind_extraction(module);
    bind_packets(module);
    bind_reading(module);
    bind_transform(module);
    refuse_pickling(module);
}
