#include "ui/text/gaps.h"

const struct gap known_gaps[] = {
    /* Files. */
    {"git_history", "shell_files", NULL,
     "Git's history holds every tracked file, so a command can read a denied one with git show.",
     "Keep secrets out of git. holdfast trust names the denied files that git tracks now.",
     "Giving commands a filtered copy of the repository."},
    {"git_earlier_names", "shell_files", NULL,
     "The git tools show an earlier version of a denied file if it then had a readable name and different content.",
     "Deny its earlier names too.", "Following renames through all of history."},
    {"new_protected_paths", "shell_files", "direct",
     "In direct mode a command can create a denied, sealed or guarded path that did not exist, such as an "
     ".envrc. A new .git in a subfolder hides the policies above it from a later run that starts there.",
     "A scan after the command reports it. In plan mode the workspace is read-only.",
     "A policy whose sandbox.atLeast is transactions."},
    {"late_secrets", "shell_files", NULL,
     "A secret that another program saves or creates while a command runs is not masked for it.",
     "Masks are worked out again for each command.", "Running commands on a snapshot of the workspace."},
    {"outside_hard_links", "shell_files", NULL,
     "A hard link whose other name is outside the workspace is not detected.",
     "A command cannot make one. Names within the workspace share the strictest rule among them.",
     "Refusing every file with more links than the workspace accounts for."},
    {"case_insensitive_names", "shell_files", NULL,
     "On a file system that ignores case, a rule must spell a name as the disk does, and a denied name that does not "
     "exist yet can be created in another case.",
     "A name that exists is judged by its stored spelling, and built-in names match in any case.",
     "Matching rules by each volume's own comparison of names."},
    {"tracked_later", "shell_files", NULL,
     "A hidden file that the model adds to git's index counts as tracked in later runs.",
     "The change to the index is recorded. Deny what must never be read.",
     "Remembering across runs which files were hidden."},
    {"masking", "provider_http", NULL,
     "Masking misses a secret that is encoded or cut, and any that Holdfast does not hold.",
     "Commands get no variable that holds a key. Deny or hide the files that hold secrets.",
     "Nothing, while commands may transform what they read."},
    {"link_targets", "shell_files", NULL,
     "The target of a denied or hidden link, or of a sealed or guarded one deep in the tree, is judged by its own "
     "name.",
     "Name the target in the rule too.", "Extending a rule to whatever its links point at."},
    {"scan_attribution", "transactions", "direct",
     "In direct mode the scan after a command also reports what other programs changed meanwhile.",
     "It errs towards reporting more.", "A policy whose sandbox.atLeast is transactions."},
    {"conflict_clock", "transactions", NULL,
     "A save in place is noticed by the file's change time. Where a network file system caches times, or a file system "
     "counts in whole seconds, a second save just as a command starts can keep the time of the first.",
     "The diff is made against the file as it is when the command ends, and undo keeps that content.",
     "Running commands on a snapshot of the workspace."},
    {"unseen_holders", "transactions", NULL,
     "No kernel tells of a program on another machine, or in a virtual one, that is writing a file or has it mounted. "
     "Other users' programs are not seen on a network file system or outside Linux, nor are mounts in processes that "
     "/proc "
     "hides.",
     "A file that such a program has changed since the command began is a conflict, and taking a file from another "
     "user asks.",
     "Nothing, on a file system that does not track its writers."},
    {"unasked_times", "transactions", NULL,
     "In review, ask and auto a command can give an ordinary file a later modification time unasked, which can make a "
     "build repeat a step. Undo does not take that back.",
     "Nothing else about the file changes, and the audit log names it.", "Asking about every touch."},
    {"editor", "", NULL,
     "The editor that Ctrl-G starts runs unconfined and unrecorded. A script or setting of its own that loads files "
     "from the workspace runs what the model wrote there.",
     "Only the person starts it. It lies outside the workspace, starts in a private folder, and gets no provider key.",
     "Confining the editor."},
    {"undo_copies", "transactions", NULL,
     "The copies kept for undo are neither masked nor encrypted, so a secret that a change removed stays on disk until "
     "they are pruned.",
     "Only you can open the state folder, and the model cannot. Lower undo.days, or remove the undo folder.",
     "Encrypting the copies with a key from the system's key store."},
    {"power_loss", "transactions", NULL,
     "Landing is tested against a kill and a full disk at every step, but not against a loss of power.",
     "Each phase is synced before the journal records it.",
     "Replaying a landing's writes on a block device that is cut off at each one."},
    {"code_run_later", "transactions", NULL,
     "Source files and build output that the model wrote may later be run outside the sandbox.",
     "Changes to what runs by itself, such as hooks and CI workflows, always ask. Read the diff. Ignored output "
     "lands only in auto or where you pick it, and is then only counted.",
     "Running the project only in a sandbox."},

    /* Network. */
    {"endpoint_sees_reads", "provider_http", NULL, "Whatever the model may read is sent to the model endpoint.",
     "Deny or hide what must not leave, and limit endpoints with providers.allow.", "A model that you host."},
    {"company_proxy", "provider_http shell_network mcp", NULL,
     "Holdfast does not check the address behind a name that it reaches through a company proxy, HTTP or SOCKS.",
     "Host names are still judged. Have the proxy refuse private addresses.",
     "A proxy that connects to the address that Holdfast checked."},
    {"allowed_hosts", "shell_network mcp", NULL,
     "The proxy does not look inside a connection, so a command can send what it can read to an allowed host, or to "
     "another site that the same server fronts.",
     "Allow few hosts, or set network to endpoint-only. Each connection's byte counts are logged.",
     "Ending TLS in the proxy, and judging each request."},
    {"shared_proxy", "shell_network", NULL,
     "Commands that run at once share a loopback, so one can use the other's proxy and the hosts approved for it. The "
     "connection is then recorded as the other's.",
     "Policy judges every connection, and an approval ends with its command.", "A network namespace for each command."},

    /* Budgets. */
    {"budget_estimates", "provider_http", NULL,
     "maxTokens and maxCostUsd rest on the usage that the agent passes on, and the last answer can overshoot them. "
     "Prices are the user's or the provider's word. maxToolCalls counts "
     "calls, and a subverted agent could ask for several actions within one.",
     "Each request is charged at least a token for every four bytes sent, and each action is still judged.",
     "A spending limit at the provider, and one change or command for each call."},

    /* Commands. */
    {"command_text", "command_rules", NULL,
     "Rules on a command's text are advisory: an interpreter or a makefile gets round any of them.",
     "Protect files with paths and the network with network; the kernel upholds those.",
     "Nothing, while commands may run interpreters."},
    {"shared_kernel", "shell_network shell_files", NULL,
     "Commands share the host's kernel, so a flaw in it or in bubblewrap can defeat the sandbox.",
     "Keep both patched, or run Holdfast in a virtual machine.", "A virtual machine for each command."},
    {"resources", "shell_files", NULL,
     "A command's memory and disk space are not capped, nor is root's number of processes.",
     "Each command has a time limit, and its processes end with it.", "A control group and a disk quota for each run."},

    /* Jobs. */
    {"job_masks", "shell_files", NULL,
     "A running job can reach a protected path that appears or is replaced in a large ignored folder, or anywhere in "
     "direct mode, until the next inspection.",
     "Jobs are inspected about twice a second. One that is exposed is stopped, and the model gets none of its unread "
     "output. Stop jobs before you save a secret there.",
     "Showing jobs the workspace through a file system that applies the rules to each open."},
    {"mcp_workspace", "mcp", NULL,
     "A stdio MCP server runs what it loads from the workspace, which commands can change. What a writing server "
     "changes is not reviewed, cannot be undone, and is recorded only when it ends, along with what others changed.",
     "Its PATH has no folder of the workspace. Give it a cwd outside, and forbid writing with sandbox.atLeast.",
     "Pinning the files that a server loads, and running it on an overlay."},
    {"published_ports", "shell_network", NULL,
     "Every local program and user can reach a published port, any command can answer on it, and a page served there "
     "runs in your browser with your network.",
     "It listens on 127.0.0.1 alone, needs network: on, and each connection's byte counts are logged.",
     "Opening such pages in a confined browser."},

    /* MCP servers. */
    {"mcp_pin_scope", "mcp", NULL,
     "A pin covers a server's launch line and tool definitions, not its code, the values of its variables or what its "
     "tools do and answer.",
     "A stdio server is sandboxed, and each call asks unless you grant it. Name an exact version in the launch line.",
     "Pinning a digest of the server's program."},
    {"mcp_names", "mcp", NULL,
     "mcp.allow matches names, and a config or a repository can give a permitted name to any server.",
     "Approval shows the launch line and where it comes from. Limit remote servers with hosts.allow.",
     "A policy that names pins."},

    /* macOS. */
    {"macos_not_run", "shell_files", "macos",
     "The macOS code is compiled and its profile is tested as text, but it has never been run on a Mac.",
     "The live probes run before the first command, and one that fails blocks commands.",
     "Running the test suite on a Mac."},
    {"macos_survivors", "shell_files", "macos",
     "On macOS, a process that leaves its command's process group outlives the command and its time limit.",
     "It keeps that command's profile, so it has no network. It can still read and write what that command could, and "
     "no scan reports it.",
     "A virtual machine for each command."},
    {"macos_metadata", "shell_files", "macos",
     "On macOS, a command can learn that a path exists, and a masked file's size and times.",
     "The profile denies reading the content.", "A virtual machine for each command."},
    {"shown_sockets", "shell_network", NULL,
     "Where Landlock is older than version 9, a command can reach a Unix socket in a folder that it is shown.",
     "Only the workspace, system folders, toolchains and readablePaths are shown. Keep sockets out of them.",
     "A newer kernel."},
    {"shown_fifos", "shell_files", NULL,
     "A command can read a FIFO that it is shown, and write to one that lies below the workspace, the home folder or a "
     "temporary folder. Without Landlock it can write to any that it is shown.",
     "Keep FIFOs out of the workspace and readablePaths.", "Showing those folders through an overlay."},
    {"unreported_attempts", "shell_network", NULL,
     "Reports of direct connections are best effort: they miss datagrams sent without connecting, all after a "
     "command's first 32 addresses, and a program that hides its own.",
     "The empty network namespace refuses them, reported or not.", "Logging packets in the namespace."},
    {"bwrap_mounts", "shell_files", "direct",
     "Where only bwrap may create namespaces, or Linux is older than 5.12, a link that another program swaps in while "
     "a sandbox is set up is followed, a protected name that is a link can be replaced, and the host's later mounts "
     "appear inside.",
     "Commands run direct there, so review asks before each, and a scan reports what changed.",
     "Loading Holdfast's AppArmor profile, or a newer kernel."},
    {"reduced_tier", "shell_files", "reduced",
     "In the reduced sandbox a command sees the names of outside files and the command lines of other processes, can "
     "change the modes, times and attributes of your files and the priority of your processes, and outlives a "
     "holdfast-sandbox that is killed from outside.",
     "It runs only if your config names it. A policy forbids it with sandbox.atLeast.", "Allowing user namespaces."},

    /* Holdfast itself. */
    {"launcher_authority", "worker_isolation", NULL,
     "The launcher keeps nearly all of your rights, because every sandbox inherits its limits. It can also signal the "
     "gate.",
     "It has no key, and reads no output of a command.", "Building sandboxes in a service outside your account."},
    {"store_authority", "worker_isolation", NULL,
     "holdfast-store is not confined, because a key file or a policy may be anywhere. It parses your repository's "
     "policy and hashes the tools that MCP servers list, and the gate believes what it says of both.",
     "It runs only while the gate has a question for it, and takes only validated JSON from a server.",
     "Parsing each policy file in a process that can open nothing."},
    {"worker_jobs", "worker_isolation", NULL,
     "A hijacked worker can misuse what its job needs. The tree worker can read and write the whole workspace, denied "
     "files included. A net worker can connect to any host, and the one for the model holds the key.",
     "No worker has both the workspace and the network, and none can approve an action or sign a record.",
     "Giving a worker one descriptor for each permitted effect, and nothing else."},
    {"worker_metadata", "worker_isolation", NULL,
     "A worker that opens files or sockets can see the size and times of any file of yours, and one that writes files "
     "can change their modes and times. A net worker can read the files beside resolv.conf, which is usually all that "
     "you can read in /etc.",
     "Landlock keeps the content of your own files from them.", "A mount namespace for each worker."},
    {"worker_sockets", "worker_isolation", NULL,
     "Where Landlock is older than version 9, a sinks worker that delivers to a Unix socket can connect to any other.",
     "It reads only the audit logs and its collectors' answers. No other worker can reach your Unix sockets but the "
     "launcher.",
     "A newer kernel."},
    {"macos_workers", "worker_isolation", "macos",
     "On macOS the tree worker and the launcher are not confined, because Seatbelt could then not confine the programs "
     "that they start.",
     "Neither has a key.", "Starting those programs from a separate process."},
    {"ui_authority", "process_isolation", NULL, "A memory bug in the ui could answer approvals as the person can.",
     "The ui cannot open, connect or execute, and no answer beats a policy.",
     "Taking approvals on a device or in a process that draws no outside text."},
    {"same_user_approves", "process_isolation", NULL,
     "Any process of your user outside the sandbox can answer the requests of a run started with --wait-for-approver.",
     "No answer beats a policy, and the audit log names the process that answered.",
     "Approvals signed with a key that the user does not hold."},
    {"unmarked_paste", "process_isolation", NULL,
     "Where the terminal does not mark pastes, as in plain mode with TERM=dumb, a paste cannot be told from typing: "
     "each of its lines is sent, and one that reads y answers a waiting request.",
     "An answer still counts only if it is begun 0.4 s after the request appeared, and none beats a policy. Use "
     "--plain "
     "with a TERM that has bracketed paste.",
     "Asking for a word that differs with each request."},
    {"audit_rewrite", "audit", NULL,
     "The signing key is a file of yours, so anyone with your rights can rewrite logs and ledger and sign them again.",
     "The model and its commands cannot reach it. Keep each run's audit_head somewhere else.",
     "A key in hardware that signs no second history."},
    {"audit_tail", "audit", NULL,
     "Cutting the ledger's end together with the logs that it lists needs no key. Nor does changing what follows an "
     "unfinished run's last seal.",
     "verify calls such a run unfinished, unless it is gone altogether. Seals kept elsewhere show the cut.",
     "A counter in hardware that never goes back."},
    {"sink_delivery", "audit", NULL,
     "A sink gets a record only after it is written, and syslog and journald do not acknowledge it. Whoever has the "
     "signing key can rewrite what has not arrived, or prune a run that has.",
     "Make an OTLP sink required in the machine policy, and run report verify --anchors on what it kept.",
     "Waiting for the collector's receipt before each action."},
    {"probes_sample", "shell_network shell_files", NULL,
     "A probe shows that one attempt was refused. A bwrap written to deceive the probes could pass them.",
     "bwrap is never taken from a place that a sandbox can write.", "Verified system software."},
    {0},
};

cJSON *gaps_for_screen(void)
{
    cJSON *list = json_new_array();
    for (const struct gap *gap = known_gaps; gap->id; gap++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "text", gap->text);
        json_set_string(item, "mitigation", gap->mitigation);
        json_set_string(item, "only", gap->only);
        cJSON *boundaries = json_set(item, "boundaries", json_new_object());
        for (struct view rest = view_of(gap->boundaries), name; view_split(&rest, ' ', &name);) {
            AUTO_FREE char *boundary = view_copy(name);
            json_set_bool(boundaries, boundary, true);
        }
    }
    return list;
}
