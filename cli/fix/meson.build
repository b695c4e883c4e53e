cli_sources += files(
    'account.c',
    'backup.c',
    'child.c',
    'obstacles.c',
    'other_locks.c',
    'outcome.c',
    'pin_keeping.c',
    'plan.c',
    'preview.c',
    'restore.c',
    'territory.c',
    'tree.c',
)
