core_sources += files(
    'arena.c',
    'json.c',
    'list.c',
    'map.c',
    'path.c',
    'quote.c',
    'spelling.c',
    'sys.c',
    'text.c',
    'version.c',
)
