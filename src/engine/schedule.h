/* schedule.h: the one thread that decides what a job does next. */
#pragma once

#include "engine/lane.h"

/* Runs until the root has ended or the job has paused, and no errand is out. */
void schedule_run(job *j);
