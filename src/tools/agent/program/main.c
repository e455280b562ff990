/* holdfast-agent: the turn loop of one conversation. It has its channel to the gate, and nothing else. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "tools/agent/agent.h"
#include "tools/builtin/mcp_source.h"
#include "tools/builtin/registry.h"
#include "tools/providers/formats.h"

#include <unistd.h>

int main(void)
{
    const struct agent_parts parts = {
        .tools = tool_registry, .formats = wire_formats, .mcp = &mcp_tool_source, .confine = confine_self};
    struct channel channel = {.fd = child_enter()};
    agent_serve(&channel, &parts);
    _exit(STATUS_DONE);
}
