/* Brings the module's messages to sys.stderr, and its advice on a failed load to the exception.
 * Notebooks and pytest replace descriptor 2, so they would show neither. */
#pragma once

/* Wraps the functions by which this interpreter loads libraries. The caller holds the GIL. */
void listener_start(void);
