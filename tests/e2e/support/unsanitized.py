"""The tests that are not run under the sanitizers, each with its reason. The stage `sanitized` samples the others.

A name is a file of tests/e2e, or FILE::TEST. All of these still run on the Release build.
"""
import zlib

ONE_IN = 4
UNSANITIZED = {
    "it cannot pass on a sanitizer build": [
        "test_draft_git_tools.py",  # the reader starts confined, where ASan cannot find its stack and warns
        "test_hardening.py",  # reads the programs as they are shipped
        "test_layering.py",  # the libraries call the sanitizers too
        "test_limits.py",  # ASan cannot start under a cap on address space
        "test_package.py",
        "test_structure.py",  # the judge calls the sanitizers too
    ],
    "it runs no gate": [
        "test_anchors.py",
        "test_audit.py::test_the_documented_shell_lines_check_a_log",
        "test_cli.py",
        "test_manual.py",
        "test_policy_commands.py::test_the_schema_and_the_parser_agree",
        "test_scripts.py",
        "test_stored_evidence.py",
        "test_support.py",
    ],
    "it is about the screen, the agent or a report, which the unit tests and the fuzzer run under sanitizers": [
        "test_apis.py",
        "test_characters.py",
        "test_compaction.py",
        "test_controls.py",
        "test_evidence.py",
        "test_header.py",
        "test_input.py",
        "test_plain.py",
        "test_screen.py",
        "test_themes.py",
    ],
    "its time goes to other people's programs, or to the kernel": [
        "test_aimock.py",
        "test_demo.py",
        "test_git_agreement.py",
        "test_kernel.py",
        "test_mcp_peers.py",
        "test_ordinary.py",
        "test_vite.py",
    ],
    "it repeats, many times over, a path that its neighbours take": [
        "test_crashes.py::test_a_dropped_connection_loses_nothing",
        "test_differential.py::test_a_wrong_program_is_caught",
        "test_draft_git.py::test_both_sides_commit_as_fast_as_they_can",
        "test_draft_model.py::test_a_model_that_forgets_the_persons_edits_is_caught",
        "test_draft_undo.py::test_a_compaction_that_is_cut_short_loses_nothing",
        "test_git_tools.py::test_each_comparison_shows_its_own_changes",
        "test_job_recovery.py::test_a_commit_is_recovered_once_however_often_that_is_cut_short",
        "test_landing.py::test_a_full_disk_at_any_step_leaves_all_or_nothing[from then on]",
        "test_landing.py::test_a_kill_at_any_step_leaves_all_or_nothing[swaps]",
        "test_landing.py::test_recovery_survives_the_same_faults",
        "test_landing_renames.py::test_what_is_put_in_a_renamed_folder_keeps_its_name_through_any_recovery",
    ],
}


def reason_to_leave_out(file, function, name):
    """`name` is the function's with its parameters."""
    spellings = {file, f"{file}::{function}", f"{file}::{name}"}
    return next((reason for reason, names in UNSANITIZED.items() if spellings & set(names)), None)


def is_sampled(file, name):
    """The same tests on every run, so that a failure can be repeated."""
    return zlib.crc32(f"{file}::{name}".encode()) % ONE_IN == 0
