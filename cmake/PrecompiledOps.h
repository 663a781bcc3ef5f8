// For the code that builds or matches ops of the paddle dialect.

#include "Precompiled.h"

#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
