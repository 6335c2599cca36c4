// The whole library API. docs/library.md is its manual.
#pragma once

#include "optimized/api/basics.h"
#include "optimized/api/burn_json.h"
#include "optimized/api/config.h"
#include "optimized/api/conv2d_transpose.h"
#include "optimized/api/device.h"
#include "optimized/api/fake_quant.h"
#include "optimized/api/observer.h"
#include "optimized/api/quantized_tensor.h"
#include "optimized/api/quantizer.h"
#include "optimized/api/scheme.h"
#include "optimized/api/strategy.h"
