audit_sources += files(
    'aside.c',
    'cure_notices.c',
    'cures.c',
    'dtv.c',
    'image.c',
    'own_command.c',
    'relax.c',
    'restart.c',
    'start.c',
    'tls_demand.c',
    'tls_early.c',
    'tls_room.c',
)
