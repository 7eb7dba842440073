/* trial.h: runs one test of a recipe, batched and not, and says what did not go as expected. */
#pragma once

#include "engine/services.h"
#include "trial/test_file.h"

typedef struct trial_result {
    const char **problems; /* None if it passed. */
    size_t problem_count;
} trial_result;

/* Fails only if the test or its recipe is wrong. */
status trial_run(arena *mem, workspace_services *opened, const test_file *file,
                 const test_case *test, trial_result *out, error *err);
