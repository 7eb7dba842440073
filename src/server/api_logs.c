/* api_logs.c: /api/v1/logs, a search of what all jobs have logged. */
#include "hub/logs.h"
#include "server/route.h"

static status search_logs(api_call *call, error *err)
{
    log_filter filter = {.environment = hub_environment(call->hub),
                         .recipe = api_query(call, "recipe"),
                         .level = api_query(call, "level"),
                         .part = map_text(call->query, "text"),
                         .before = map_int(call->query, "before", 0)};
    TRY(api_limit(call, &filter.limit, err));
    return logs_search(call->db, call->mem, filter, api_query(call, "since"),
                       api_query(call, "until"), &call->reply.json, err);
}

const route LOG_ROUTES[] = {
    {"GET", "/api/v1/logs", ROLE_VIEWER, "Search the logs of all jobs, newest first",
     .handle = search_logs,
     .query =
         (const field_spec[]){
             {.name = "text", .type = FIELD_TEXT, .help = "A part of the message."},
             {.name = "level",
              .type = FIELD_TEXT,
              .choices = (const char *const[]){"info", "warning", NULL},
              .help = "Only lines of this level."},
             {.name = "recipe", .type = FIELD_TEXT, .help = "Only this recipe's."},
             {.name = "since",
              .type = FIELD_TEXT,
              .help = "2h for two hours ago, a day or a time."},
             {.name = "until", .type = FIELD_TEXT, .help = "The same."},
             {.name = "before", .type = FIELD_INTEGER, .help = "The `next` of the page before."},
             API_LIMIT_FIELD,
             {0},
         }},
    {0},
};
