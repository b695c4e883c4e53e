/* Messages kept for a Python, which shows them where a notebook or pytest will. The hooks post
 * them and any thread takes them, with no lock.
 *
 * Under LD_AUDIT, Python loads a second instance of the module, perhaps of another release, and
 * that one reads the first one's inbox. If these types change, so must the name INBOX_LINK. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define INBOX_LINK cudaaudit_inbox_1

typedef struct Letter {
    struct Letter *next;
    size_t size;
    long thread;
    bool shown;      /* it is on stderr already */
    bool *say_again; /* for advice: set this if its load has failed, and a retry gets it too */
    char text[];
} Letter;

typedef struct {
    void (*notify)(void); /* NULL while no Python listens. Called for a letter not yet shown */
    int redirections;     /* how many loads are under way with a sys.stderr that is not fd 2 */
    int count;
    Letter *newest;
} Inbox;

/* The inbox of the instance that audits this process. */
Inbox *inbox(void);

/* Whether that is another instance. */
bool inbox_is_anothers(void);

/* From la_objopen. If the object is an instance of the module, gives it this one's inbox. */
void inbox_offer(const struct link_map *map);

/* Whether a message should be left to Python, even if descriptor 2 is as it was. */
bool inbox_is_preferred(void);

/* Does nothing while no Python listens. `say_again` is NULL except for advice. */
void inbox_post(const char *text, bool shown, bool *say_again);

/* All letters, oldest first. */
Letter *inbox_take(void);

/* Returns the next. */
Letter *letter_discard(Letter *letter);
