/* The probe of self-confinement. For each role, a child makes the same attempts before and after it confines itself
 * with the function that the agent and the ui use. The child reads nothing from outside. */
#pragma once

#include "core/proto/sandbox.h"

roles_probe_function roles_probe;
