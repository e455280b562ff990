/* An overlay without privileges cannot rename a folder that existed before the command. This puts an equal folder in
 * its place, made in the upper layer, which it can rename. Only names and folders' modes are touched: no file is opened
 * for its content, and no link is followed. */
#pragma once

enum rebuilt {
    REBUILT_MOVABLE,
    REBUILT_HOLDS_MOUNT, /* such as a mask; nothing was touched */
    REBUILT_FAILED,      /* the folder holds what it held */
};

/* `name` is one component. Modes, times, symbolic links and hard links within the folder are kept. */
enum rebuilt rebuild_folder(int parent, const char *name);
