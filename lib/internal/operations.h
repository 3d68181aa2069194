/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_OPERATIONS_H
#define GPUFFT_INTERNAL_OPERATIONS_H

#include <gpufft/elementwise.h>

/** How many inputs the operation takes, or 0 for any number. */
GPUFFT_API size_t gpufft_operation_inputs(gpufft_operation operation);

#endif
