subdir('catalog')
subdir('config')

core_sources += files(
    'advice.c',
    'choose.c',
    'content.c',
    'copy_file.c',
    'decide.c',
    'imports.c',
    'inspector.c',
    'judge.c',
    'layout.c',
    'provenance.c',
    'reasons.c',
    'remedies.c',
    'resolver.c',
    'survey.c',
)
