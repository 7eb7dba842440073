/* command.c: what a running command can ask for: its workspace, its store, and Ctrl-C. */
#include "cli/command.h"

#include <signal.h>

status cli_services(invocation *call, workspace_services **out, error *err)
{
    if (!call->services)
        TRY(services_open(".", call->environment, &call->services, err));
    *out = call->services;
    return STATUS_OK;
}

status cli_workspace(invocation *call, workspace **out, error *err)
{
    workspace_services *opened;
    TRY(cli_services(call, &opened, err));
    *out = opened->workspace;
    return STATUS_OK;
}

status cli_store(invocation *call, store **out, error *err)
{
    workspace_services *opened;
    TRY(cli_services(call, &opened, err));
    return services_store(opened, out, err);
}

status cli_store_to_read(invocation *call, store **out, error *err)
{
    workspace_services *opened;
    TRY(cli_services(call, &opened, err));
    return services_store_to_read(opened, out, err);
}

static cancel interrupted;

static void on_interrupt(int number)
{
    if (atomic_exchange(&interrupted.requested, true)) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

const cancel *cli_catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}
