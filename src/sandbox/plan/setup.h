/* What every sandbox of a run is built from. */
#pragma once

#include "core/proto/launch.h"
#include "core/proto/sandbox.h"
