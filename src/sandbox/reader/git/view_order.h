/* What `holdfast-sandbox view HELPERS TERMS REQUEST` is told. It starts holdfast-git, from the folder HELPERS, where a
 * draft is mounted. TERMS and REQUEST are tagged fields, and every path in them is absolute and holds no link. */
#pragma once

/* The tree worker sets these once, before it confines itself. Each is something that it may read from then on. */
enum view_term {
    VIEW_GIT_DIRECTORY = 'g',
    VIEW_ROOT = 'r',     /* each root of the workspace, in order */
    VIEW_LAYERS = 'l',   /* a further folder from within which something may be mounted */
    VIEW_READABLE = 'f', /* a file or folder that the reader needs */
    VIEW_PROGRAM = 'p',  /* git; empty if there is none */
    VIEW_HELPERS = 'h',  /* the installed programs; missing if a command could replace them */
};

/* These come with each question, from a worker that may have been subverted by then. */
enum view_request {
    VIEW_JOB = 'j',
    VIEW_COPIES = 'c', /* the folder of programs to use if the terms name none */
    VIEW_TARGET = 't', /* begins a read-only mount, at or within a root */
    VIEW_SOURCE = 's', /* a folder to show there, as it was before any mount; of several, the first lies on top */
};

/* After the standard three. The stage writes one of these bytes to it, and the words of a failure to mount. It ends the
 * reader when the other end is closed. */
enum { VIEW_DESCRIPTOR_OUTCOME = 3, VIEW_DESCRIPTOR_COUNT };
enum view_outcome { VIEW_ANSWERED = '0', VIEW_UNANSWERED = '1', VIEW_UNMOUNTED = '!' };
