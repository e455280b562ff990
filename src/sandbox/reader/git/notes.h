/* What holdfast-git adds to git's answer in a job of the git tools. The first field of such an answer is git's text.
 * Each further field is a note: one of these bytes, and then a name if the note has one. */
#pragma once

enum git_note_kind {
    GIT_NOTE_FILTERED = 'f',         /* only a filter could tell whether this file has changed, or how */
    GIT_NOTE_UNREAD = 'n',           /* git calls this file modified, but could not open it */
    GIT_NOTE_DIRTY_SUBMODULE = 'd',  /* this submodule has changes of its own */
    GIT_NOTE_UNSURE_SUBMODULE = 'u', /* it may have, but could not be read or has such a file */
    GIT_NOTE_REPLACED = 'r',         /* the repository has replace refs, which were not applied */
    GIT_NOTE_UNAPPLIED = 'a',        /* this setting, or this file of git's, leads to a file that is out of reach */
    /* These come in place of an answer. */
    GIT_NOTE_NO_GIT = 'G',
    GIT_NOTE_NO_COMMIT = 'C',
    GIT_NOTE_SHARED_HISTORY = 'S', /* the nested repository is another work tree of the workspace's own */
};
