/* `holdfast watch`: feeds a run's journal to a confined screen, and passes to the run only a probe or an answer. */
#pragma once

#include "core/base/error.h"
#include "core/proto/options.h"

/* Runs until the screen has ended. */
enum status relay_run(const struct options *options);
