host_sources = files(
    'arena.c',
    'files.c',
    'list.c',
    'object.c',
    'path.c',
    'quote.c',
    'spelling.c',
    'symbols.c',
    'sys.c',
    'text.c',
)
