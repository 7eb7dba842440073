/* watch.c: the engine's observer on a terminal. */
#include "cli/watch.h"

#include "base/limits.h"
#include "cli/report.h"
#include "format/json.h"
#include "value/map.h"

/* A job that ends sooner than this is better off without a flicker. */
#define BAR_DELAY_US (200 * MILLISECOND_US)

enum {
    BAR_COLUMNS = 24,
    KEPT_WRITES_MAX = 1000,
    WRITE_SHOWN_BYTES = 64 * KIB,
};

static void clear_bar(watch *self)
{
    if (self->bar_is_shown)
        (void)fputs("\r\033[K", stderr);
    self->bar_is_shown = false;
}

static const char *draw_bar(arena *mem, double done)
{
    const char *bar = "";
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar = string_format(mem, "%s%s", bar, i < (int)(done * BAR_COLUMNS) ? "█" : "░");
    return string_format(mem, "%s %3d%%  ", bar, (int)(done * 100));
}

static const char *describe_time(watch *self, const job_progress *now, int64_t elapsed_us)
{
    if (now->read >= now->read_total || now->read <= self->first_read || elapsed_us < SECOND_US)
        return show_duration(&self->scratch, elapsed_us);
    double left = (double)(now->read_total - now->read) / (double)(now->read - self->first_read);
    return string_format(&self->scratch, "%s left",
                         show_duration(&self->scratch, (int64_t)(left * (double)elapsed_us)));
}

static void show_bar(watch *self, const job_progress *now, int64_t elapsed_us)
{
    arena *mem = &self->scratch;
    arena_reset(mem);
    double done = now->read < now->read_total ? (double)now->read / (double)now->read_total : 1;
    int64_t failed = now->records[OUTCOME_FAILED] + now->records[OUTCOME_IN_DOUBT];
    const char *line = string_format(
        mem, "%s%s%s, %s, %s", now->read_total ? draw_bar(mem, done) : "",
        show_counted(mem, summary_total(now->records), "record"),
        failed ? string_format(mem, " (%s failed)", show_count(mem, failed)) : "",
        show_counted(mem, now->cost.calls, "call"), describe_time(self, now, elapsed_us));

    /* A line that wrapped could not be overwritten. */
    (void)fprintf(stderr, "\r%s\033[K",
                  show_line(mem, text_of(line), terminal_columns(stderr) - 1));
    self->bar_is_shown = true;
}

static void on_progress(job_observer *observer, const job_progress *now)
{
    watch *self = (watch *)observer;
    if (!self->has_progress)
        self->first_read = now->read;
    self->has_progress = true;

    if (cancel_requested(self->stop) && !self->said_stopping) {
        self->said_stopping = true;
        clear_bar(self);
        print(stderr,
              "Pausing once the batches on the wire are back. Ctrl-C again ends at once.\n");
    }
    int64_t elapsed_us = clock_steady_us() - self->started_us;
    if (elapsed_us >= BAR_DELAY_US && is_terminal(stderr))
        show_bar(self, now, elapsed_us);
}

static void on_log(job_observer *observer, const log_row *line)
{
    watch *self = (watch *)observer;
    clear_bar(self);
    arena_reset(&self->scratch);
    print_styled(stderr, strcmp(line->level, "warning") == 0 ? STYLE_WARNING : STYLE_PLAIN, "%s\n",
                 report_log_line(&self->scratch, line));
}

static void on_would_write(job_observer *observer, const step *at, value inputs)
{
    watch *self = (watch *)observer;
    self->write_count++;
    if (!self->call->json) {
        clear_bar(self);
        arena_reset(&self->scratch);
        print(stdout, "line %u: would %s %s\n", (unsigned)at->place.line, at->name,
              json_excerpt(&self->scratch, inputs, WRITE_SHOWN_BYTES));
    } else if (self->kept_write_count < KEPT_WRITES_MAX) {
        arena *mem = self->call->mem;
        arena_push(mem, self->writes, self->kept_write_count,
                   MAP_OF(mem, {"line", value_int(mem, at->place.line)},
                          {"action", value_string(at->name)}, {"inputs", value_copy(mem, inputs)}));
    }
}

void watch_start(watch *self, const invocation *call, const cancel *stop)
{
    *self = (watch){
        .observer = {.progress = on_progress, .log = on_log, .would_write = on_would_write},
        .call = call,
        .stop = stop,
        .started_us = clock_steady_us(),
    };
}

void watch_end(watch *self)
{
    clear_bar(self);
    arena_free(&self->scratch);
}
